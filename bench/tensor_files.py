"""Just enough of safetensors for the benchmark, so that a GPU's machine needs only PyTorch."""

import ctypes
import json
from pathlib import Path

import torch
from rows import Tensors

DTYPES = {"F32": torch.float32, "I64": torch.int64}


def save_file(tensors: Tensors, path: Path) -> None:
    names = {dtype: name for name, dtype in DTYPES.items()}
    header, data = {}, bytearray()
    for name, tensor in sorted(tensors.items(), key=lambda item: -item[1].element_size()):
        packed = tensor.contiguous()
        span = [len(data), len(data) + packed.nbytes]
        header[name] = {"dtype": names[packed.dtype], "shape": packed.shape, "data_offsets": span}
        data += ctypes.string_at(packed.data_ptr(), packed.nbytes)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)


def load_file(path: Path) -> Tensors:
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    tensors = {}
    for name, entry in json.loads(content[8:start]).items():
        begin, end = entry["data_offsets"]
        values = bytearray(content[start + begin : start + end])
        flat = torch.frombuffer(values, dtype=DTYPES[entry["dtype"]])
        # The copy has PyTorch's own alignment, without which it would be slower.
        tensors[name] = flat.view(entry["shape"]).clone()
    return tensors
