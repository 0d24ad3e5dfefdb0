"""Just enough of safetensors for the benchmark, so that a GPU's machine needs only PyTorch."""

import ctypes
import json
from pathlib import Path

import torch

Tensors = dict[str, torch.Tensor]
DTYPES = {
    "F32": torch.float32,
    "F64": torch.float64,
    "F16": torch.float16,
    "BF16": torch.bfloat16,
    "C64": torch.complex64,
    "I64": torch.int64,
    "U8": torch.uint8,
    "BOOL": torch.bool,
}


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
    tensors = {}
    with path.open("rb") as file:
        start = 8 + int.from_bytes(file.read(8), "little")
        header = json.loads(file.read(start - 8))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            # In PyTorch's own memory, whose alignment makes it quicker.
            tensors[name] = x = torch.empty(entry["shape"], dtype=DTYPES[entry["dtype"]])
            file.seek(start + entry["data_offsets"][0])
            file.readinto((ctypes.c_char * x.nbytes).from_address(x.data_ptr()))
    return tensors
