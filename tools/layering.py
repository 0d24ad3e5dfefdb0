"""Checks that each folder of src/ includes only those before it, and public headers no library."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    *("base", "kernel", "cpu", "tensor", "autograd", "ops", "profiler", "io"),
    *("table", "nn", "optim", "data", "training", "distributed", "capi"),
)
# The lowest layer that may include each public header. The rest are for all.
PUBLIC_FROM = {
    "tensor": "tensor",
    "autograd": "autograd",
    "ops": "ops",
    "operators": "ops",
    "from_values": "ops",
    "state_dict": "io",
    "io": "io",
    "table": "table",
    "profiler": "profiler",
    "nn": "nn",
    "optim": "optim",
    "schedules": "optim",
    "grad_scaler": "optim",
    "data": "data",
    "checkpoint": "training",
    "distributed": "distributed",
    "wick": "capi",
}
INCLUDE = re.compile(r'^#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
SYSTEM_HEADER = re.compile(r"sys/|(unistd|fcntl|pthread|sched|dlfcn|link)\.h")


def _source_faults(path: Path, text: str) -> Iterator[str]:
    layer = path.parts[1]
    if layer not in LAYERS:
        yield f"{layer} is no layer"
        return
    for bracket, header in INCLUDE.findall(text):
        parts = header.partition(".")[0].split("/")
        public = PUBLIC_FROM.get(parts[1]) if parts[0] == "wick" else None
        needed = parts[0] if bracket == '"' else public or LAYERS[0]
        if needed not in LAYERS[: LAYERS.index(layer) + 1]:
            yield f"{layer} cannot include {header}"
        if SYSTEM_HEADER.match(header) and path.parts[1:3] != ("base", "os"):
            yield f"only base/os can include {header}"
    if layer == "ops" and re.search(r"storage(->|\.)data\b|data_ptr", text):
        yield "an op cannot touch a data pointer"


def _public_faults(text: str) -> Iterator[str]:
    for bracket, header in INCLUDE.findall(text):
        if bracket == '"' or not (header.startswith("wick/") or header.isidentifier()):
            yield f"a public header cannot include {header}"


def faults(root: Path) -> Iterator[str]:
    for file in sorted([*root.glob("src/*/**/*.?pp"), *root.glob("include/**/*.hpp")]):
        path, text = file.relative_to(root), file.read_text()
        found = _source_faults(path, text) if path.parts[0] == "src" else _public_faults(text)
        yield from (f"{path}: {fault}" for fault in found)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
