"""Writes a folder for `make release-check`: MiniLM, and what transformers computes with it."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import hub
import torch
from transformers import AutoModel, AutoTokenizer

TEXTS = ["The quick brown fox jumps over the lazy dog.", "Ćwierć wieku później, 東京 was awake 🙂"]


@torch.no_grad()
def main(folder: Path) -> None:
    shutil.copytree(hub.download(hub.MINILM), folder, dirs_exist_ok=True)
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    inputs = tokenizer(TEXTS, padding=True, return_tensors="pt")
    hidden = AutoModel.from_pretrained(folder)(**inputs).last_hidden_state
    # The mean and then the norm, as its modules.json says.
    vectors = torch.nn.functional.normalize((hidden * inputs.attention_mask[..., None]).sum(1))
    (folder / "expected.json").write_text(json.dumps({"texts": TEXTS, "vectors": vectors.tolist()}))


main(Path(sys.argv[1]))
