"""Runs the docs' snippets again, now with the models and the files that some of them need."""

import os
import shutil
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import hub
import numpy as np
import torch
from pictures_files import scene

ROOT = Path(__file__).resolve().parents[1]
TASK_MODELS = (
    "cross-encoder/ms-marco-MiniLM-L6-v2",
    "distilbert/distilbert-base-cased-distilled-squad",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "dslim/bert-base-NER",
    "facebook/dinov2-small",
    "google/flan-t5-small",
    "openai/whisper-tiny",
)


def write_files(folder: Path) -> None:
    for name in ("photo.jpg", "cat.jpg"):
        scene(320, 240).save(folder / name)
    for seed in range(8):
        subfolder = folder / "photos" / ("cats", "dogs")[seed % 2]
        subfolder.mkdir(parents=True, exist_ok=True)
        scene(96, 80, seed).save(subfolder / f"{seed}.jpg")
    with wave.open(str(folder / "speech.wav"), "wb") as sound:
        sound.setparams((1, 2, 44100, 0, "NONE", ""))
        sound.writeframes((8000 * np.sin(np.arange(44100) / 16)).astype("<i2").tobytes())
    for page, environment in (("onnx", "onnxruntime"), ("classical", "scikit_learn")):
        export = (ROOT / f"docs/{page}.md").read_text().split("```python\n")[1].split("```")[0]
        command = (str(ROOT / f"tools/with_{environment}.sh"), "python", "-c", export)
        subprocess.run(command, cwd=folder, check=True)
    shutil.copy(folder / "net.onnx", folder / "exported.onnx")
    np.savez(folder / "inputs.npz", x=np.ones((5, 4), np.float32))
    weights = torch.nn.Linear(3, 2).state_dict(prefix="model.")
    torch.save(weights, folder / "checkpoint.pt")
    torch.save({"state_dict": weights, "epoch": 3}, folder / "last.ckpt")
    rows = "".join(f"{area},{3 * area + area % 7}\n" for area in range(40, 240))
    (folder / "houses.csv").write_text("area,price\n" + rows)
    kinds = (("I was charged {} times", "billing"), ("My parcel is {} days late", "shipping"))
    tickets = "".join(f"{text.format(n)},{team}\n" for n in range(2, 12) for text, team in kinds)
    (folder / "tickets.csv").write_text("message,team\n" + tickets)
    (folder / "new.csv").write_text("id,message\n7,Where is my parcel?\n")
    (folder / "lines.txt").write_text("A cat sat\nA dog ran\n")


def main(folder: Path) -> int:
    for name in (hub.RESNET, hub.VIT, hub.MINILM, hub.GPT2, hub.SMOLLM, *TASK_MODELS):
        hub.download(name)
    hub.download_onnx_folder(hub.MINILM_ONNX)
    write_files(folder)
    tests = ("python3", "-m", "unittest", "discover", "-k", "docs", "--start-directory")
    commands = ((*tests, "tests/install"), ("tools/with_go.sh", *tests, "tests/go"))
    environment = {**os.environ, "WICK_SNIPPET_FILES": str(folder), "HF_HUB_OFFLINE": "1"}
    return max(subprocess.call(command, env=environment) for command in commands)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
