"""Checks what each part of the project may include.

A folder of src/ or models/ includes only the folders before it. The models library also takes a few
private headers of the core, the program takes none, and a public header includes no other library.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = (
    *("base", "kernel", "cpu", "tensor", "autograd", "ops", "io", "profiler"),
    *("table", "distributions", "nn", "optim", "data", "training", "distributed", "capi"),
)
# The lowest layer that may include each public header. The rest are for all.
PUBLIC_FROM = {
    "tensor": "tensor",
    "autograd": "autograd",
    "anomaly": "autograd",
    "derivatives": "ops",
    "ops": "ops",
    "operators": "ops",
    "spellings": "ops",
    "quantization": "ops",
    "from_values": "ops",
    "state_dict": "io",
    "io": "io",
    "file": "io",
    "json": "io",
    "table": "table",
    "profiler": "profiler",
    "distributions": "distributions",
    "nn": "nn",
    "optim": "optim",
    "schedules": "optim",
    "grad_scaler": "optim",
    "data": "data",
    "checkpoint": "training",
    "distributed": "distributed",
    "wick": "capi",
    "models": "models",
    "audio": "models",
    "vision": "models",
    "onnx": "models",
    "tensorboard": "models",
}
MODELS_LAYERS = (
    *("hub", "transformer", "onnx", "tokenizer", "audio", "families", "vision"),
    *("serving", "tasks", "tensorboard", "capi"),
)
# What these declare is inline or marked WICK_FOR_MODELS. models/capi may also include src/capi.
CORE_FOR_MODELS = {
    "base/dtypes.hpp",
    "base/fail.hpp",
    "base/os/file.hpp",
    "base/os/folder.hpp",
    "base/os/home_folder.hpp",
    "base/os/listing.hpp",
    "base/os/process.hpp",
    "base/os/shared_file.hpp",
    "base/sizes.hpp",
    "base/text.hpp",
    "base/thread_state.hpp",
    "io/file_kinds.hpp",
    "io/filling.hpp",
    "io/float8.hpp",
    "io/gguf/file.hpp",
    "io/lazy_tensor.hpp",
    "io/source.hpp",
    "nn/lora_plan.hpp",
    "nn/tensor_versions.hpp",
    "ops/affine.hpp",
    "ops/folded_norm.hpp",
    "ops/forest.hpp",
    "ops/paged_attention.hpp",
    "ops/wide_blocks.hpp",
}
INCLUDE = re.compile(r'^#\s*include\s*([<"])([^>"]+)', re.MULTILINE)
SYSTEM_HEADER = re.compile(r"sys/|(unistd|fcntl|pthread|sched|dlfcn|link|windows)\.h")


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


def _is_private(bracket: str, header: str) -> bool:
    """Angle brackets can reach a private header too, if its folder is on the include path."""
    folder, slash, _ = header.partition("/")
    return bracket == '"' or (slash == "/" and folder in {*LAYERS, "models", "src", ".."})


def _models_faults(path: Path, text: str) -> Iterator[str]:
    layer = path.parts[1]
    if layer not in MODELS_LAYERS:
        yield f"models/{layer} is no layer"
        return
    folders = [f"models/{lower}/" for lower in MODELS_LAYERS[: MODELS_LAYERS.index(layer) + 1]]
    if layer == "capi":
        folders.append("capi/")
    for bracket, header in INCLUDE.findall(text):
        below = header.startswith(tuple(folders)) and ".." not in header
        if _is_private(bracket, header) and not (below or header in CORE_FOR_MODELS):
            yield f"models/{layer} cannot include {header}"


def _program_faults(folder: Path, text: str) -> Iterator[str]:
    for bracket, header in INCLUDE.findall(text):
        own = ".." not in header and (folder / header).is_file()
        if _is_private(bracket, header) and not own:
            yield f"the program cannot include {header}, which is not public"


def _public_faults(text: str) -> Iterator[str]:
    for bracket, header in INCLUDE.findall(text):
        if bracket == '"' or not (header.startswith("wick/") or header.isidentifier()):
            yield f"a public header cannot include {header}"


def faults(root: Path) -> Iterator[str]:
    patterns = ("src/*/**/*.?pp", "models/*/**/*.?pp", "cli/**/*.?pp", "include/**/*.hpp")
    for file in sorted(file for pattern in patterns for file in root.glob(pattern)):
        path, text = file.relative_to(root), file.read_text()
        match path.parts[0]:
            case "src":
                found = _source_faults(path, text)
            case "models":
                found = _models_faults(path, text)
            case "cli":
                found = _program_faults(root / "cli", text)
            case _:
                found = _public_faults(text)
        yield from (f"{path}: {fault}" for fault in found)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(__file__).resolve().parents[1])) or None)
