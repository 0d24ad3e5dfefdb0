"""Runs the docs' snippets again, now with the models and the pictures that some of them need."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import hub
from pictures_files import scene

ROOT = Path(__file__).resolve().parents[1]


def main(folder: Path) -> int:
    for name in (hub.RESNET, hub.VIT, hub.MINILM, hub.GPT2, hub.SMOLLM):
        hub.download(name)
    scene(320, 240).save(folder / "photo.jpg")
    for seed in range(8):
        subfolder = folder / "photos" / ("cats", "dogs")[seed % 2]
        subfolder.mkdir(parents=True, exist_ok=True)
        scene(96, 80, seed).save(subfolder / f"{seed}.jpg")
    export = (ROOT / "docs/onnx.md").read_text().split("```python\n")[1].split("```")[0]
    subprocess.run(
        (ROOT / "tools/with_onnxruntime.sh", "python", "-c", export), cwd=folder, check=True
    )
    tests = ("python3", "-m", "unittest", "discover", "-k", "docs", "--start-directory")
    commands = ((*tests, "tests/install"), ("tools/with_go.sh", *tests, "tests/go"))
    environment = {**os.environ, "WICK_SNIPPET_FILES": str(folder)}
    return max(subprocess.call(command, env=environment) for command in commands)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
