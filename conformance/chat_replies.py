"""Compares a greedy conversation through `wick chat` with the same one in transformers."""

import json
import os
import subprocess
import sys
from pathlib import Path

import hub
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

PROGRAM = Path(os.environ.get("WICK_BUILD", "build"), "bin/wick")
SYSTEM = "Answer in one short sentence."
LINES = ("What is the capital of France?", "And of Italy?", "Say café in German, naïvely.")
MOST_TOKENS = 20


def main() -> int:
    folder = hub.download(hub.SMOLLM)
    flags = ("--system", SYSTEM, "--dtype", "float32", "--max-tokens", str(MOST_TOKENS), "--json")
    output = subprocess.check_output(
        (PROGRAM, "chat", folder, *flags), input="\n".join(LINES), encoding="utf-8"
    )
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    messages = [{"role": "system", "content": SYSTEM}]
    failures = earlier_tokens = 0
    for line, ours in zip(LINES, map(json.loads, output.splitlines()), strict=True):
        messages.append({"role": "user", "content": line})
        prompt = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_dict=True, return_tensors="pt"
        )
        ids = prompt["input_ids"][0].tolist()
        new = model.generate(**prompt, max_new_tokens=MOST_TOKENS, do_sample=False)[0, len(ids) :]
        text = tokenizer.decode(new, skip_special_tokens=True)
        messages.append({"role": "assistant", "content": text})
        counts = ours["counts"]
        # A reply that was cut never had its last token computed.
        agrees = (ours["prompt_ids"], ours["text"]) == (ids, text)
        failures += not (agrees and counts["cached"] >= earlier_tokens - 1)
        earlier_tokens = counts["prompt"] + counts["generated"]
        print(f"{'same' if agrees else f'transformers has {text!r}'}: {ours['text']!r}, {counts}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
