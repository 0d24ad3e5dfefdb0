"""The GGUF files of the language model rows. They take minutes to make, so they are cached."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import torch
from harness import DEFAULT_ENVIRONMENT
from pretrained import download
from tensor_files import save_file

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
FOLDER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "wick/bench-gguf"
# TinyLlama's sizes. With SmolLM2's vocabulary and a tied head, that is 1.07 billion weights.
WIDTH, HIDDEN, LAYERS, HEADS, KV_HEADS = 2048, 5632, 22, 32, 4


@cache
def llama_peer() -> tuple[str, ...]:
    """The command of llama_peer.py. The first call may build llama.cpp."""
    script = Path(__file__).parents[1] / "tools/llama_cpp_folder.sh"
    folder = subprocess.check_output([script], text=True).strip()
    peer = Path(__file__).with_name("llama_peer.py")
    return "env", f"PYTHONPATH={folder}", sys.executable, str(peer)


def smollm2_folder() -> Path:
    return download(SMOLLM2, "*.json", "model.safetensors")


def write_random_llama(folder: Path) -> None:
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(smollm2_folder() / name, folder / name)
    config = json.loads((smollm2_folder() / "config.json").read_text()) | {
        "hidden_size": WIDTH,
        "intermediate_size": HIDDEN,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KV_HEADS,
    }
    (folder / "config.json").write_text(json.dumps(config))
    keys = WIDTH // HEADS * KV_HEADS
    shapes = {"embed_tokens": (config["vocab_size"], WIDTH)}
    norms = ["norm"]
    for layer in (f"layers.{i}" for i in range(LAYERS)):
        for name, rows in (("q", WIDTH), ("k", keys), ("v", keys), ("o", WIDTH)):
            shapes[f"{layer}.self_attn.{name}_proj"] = (rows, WIDTH)
        for name in ("gate", "up"):
            shapes[f"{layer}.mlp.{name}_proj"] = (HIDDEN, WIDTH)
        shapes[f"{layer}.mlp.down_proj"] = (WIDTH, HIDDEN)
        norms += [f"{layer}.input_layernorm", f"{layer}.post_attention_layernorm"]
    torch.manual_seed(0)
    weights = {name: (0.02 * torch.randn(shape)).bfloat16() for name, shape in shapes.items()}
    weights |= {name: torch.ones(WIDTH, dtype=torch.bfloat16) for name in norms}
    named = {f"model.{name}.weight": weight for name, weight in weights.items()}
    save_file(named, folder / "model.safetensors")


def gguf_file(model: str, kind: str, build: Path) -> Path:
    """Wick converts the model to bfloat16, and llama.cpp quantizes that file."""
    file = FOLDER / f"{model}-{kind}.gguf"
    if file.exists():
        return file
    FOLDER.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        made = Path(scratch) / file.name
        command: list[str | Path]
        if kind != "bf16":
            command = [*llama_peer(), "quantize", gguf_file(model, "bf16", build), made, kind]
        elif model == "smollm2":
            command = [build / "bin/wick", "convert", smollm2_folder(), made]
        else:
            write_random_llama(Path(scratch))
            command = [build / "bin/wick", "convert", scratch, made]
        done = subprocess.run(
            command, capture_output=True, text=True, env=DEFAULT_ENVIRONMENT, check=False
        )
        if done.returncode != 0:
            sys.exit(done.stderr)
        return made.rename(file)
