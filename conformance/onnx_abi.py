"""ONNX models in Wick, from Python."""

from ctypes import byref, c_uint64
from pathlib import Path

import abi
import torch
from abi import Handle
from abi_models import Named, entries, invoke, made


class Model:
    """Call its methods inside an `abi.scope`."""

    def __init__(self, path: Path, optimize: bool = True) -> None:
        self.handle = made("onnx_load", bytes(path), Named(optimize=optimize))

    def __del__(self) -> None:
        abi.LIBRARY.wick_free(getattr(self, "handle", c_uint64()))

    def run(self, inputs: dict[str, torch.Tensor]) -> dict[str, Handle]:
        state, outputs = made("state_dict_new"), c_uint64()
        try:
            for name, x in inputs.items():
                invoke("state_dict_set", state, name.encode(), c_uint64(abi.from_torch(x).number))
            invoke("onnx_run", self.handle, state, byref(outputs))
        finally:
            invoke("free", state)
        return entries(outputs)

    def parameters(self) -> dict[str, Handle]:
        return entries(made("module_named_parameters", self.handle))
