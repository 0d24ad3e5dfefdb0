"""ONNX models in Wick, from Python."""

from ctypes import byref, c_int64, c_uint64
from pathlib import Path
from typing import Any

import abi
import numpy as np
import torch
from abi import Handle
from abi_models import Named, entries, invoke, made
from numpy.typing import NDArray
from onnx import TensorProto, helper
from tasks_abi import take_texts

BFLOAT16 = helper.tensor_dtype_to_np_dtype(TensorProto.BFLOAT16)


def tensor_of(values: NDArray[Any]) -> torch.Tensor:
    """A contiguous copy."""
    copy = np.array(values, order="C")
    if copy.dtype == BFLOAT16:
        return torch.from_numpy(copy.view("int16")).view(torch.bfloat16)
    return torch.from_numpy(copy)


def array_of(x: torch.Tensor) -> NDArray[Any]:
    return x.view(torch.int16).numpy().view(BFLOAT16) if x.dtype == torch.bfloat16 else x.numpy()


class Model:
    """Call its methods inside an `abi.scope`."""

    def __init__(self, file: Path | bytes, optimize: bool = True) -> None:
        options = Named(optimize=optimize)
        if isinstance(file, Path):
            self.handle = made("onnx_load", bytes(file), options)
        else:
            self.handle = made("onnx_load_bytes", file, c_int64(len(file)), abi.List(), options)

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

    def labels(self, name: str) -> list[str]:
        flag, found = c_int64(), abi.List()
        invoke(
            "onnx_value_kind", self.handle, name.encode(), byref(flag), byref(flag), byref(found)
        )
        return take_texts(found)

    def parameters(self) -> dict[str, Handle]:
        return entries(made("module_named_parameters", self.handle))
