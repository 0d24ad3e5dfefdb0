"""The models library's functions for pictures, from Python."""

import ctypes
from ctypes import byref, c_char_p, c_int64, c_uint64
from pathlib import Path

import abi
import torch
from abi_models import Named, invoke, made


def tensor_of(name: str, *arguments: object) -> torch.Tensor:
    """Calls a function that makes a tensor, and may take some."""
    with abi.scope():
        lent = [
            c_uint64(abi.from_torch(a).number) if isinstance(a, torch.Tensor) else a
            for a in arguments
        ]
        return abi.to_torch(abi.Handle(made(name, *lent).value))


def decode(file: bytes, **options: object) -> torch.Tensor:
    return tensor_of("decode_image", file, c_int64(len(file)), Named(**options))


def encode_png(image: torch.Tensor) -> bytes:
    start, count = ctypes.c_void_p(), c_int64()
    with abi.scope():
        invoke("encode_png", c_uint64(abi.from_torch(image).number), byref(start), byref(count))
    file = ctypes.string_at(start, count.value)
    abi.LIBRARY.wick_buffer_free(start)
    return file


def transform(name: str, image: torch.Tensor, **arguments: object) -> torch.Tensor:
    return tensor_of("transform_image", name.encode(), image, Named(**arguments))


def preprocess(model: Path, image: torch.Tensor) -> torch.Tensor:
    # A wick_preprocessing, which starts with its size.
    steps = (c_int64 * 18)(18 * 8)
    invoke("preprocessing_from_pretrained", bytes(model), steps)
    return tensor_of("preprocessing_apply", steps, image)


class Network:
    def __init__(self, family: str, folder: Path, **options: object) -> None:
        self.module = made(f"{family}_from_pretrained", bytes(folder), Named(**options))

    def __del__(self) -> None:
        invoke("free", self.module)

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        return tensor_of("module_forward", self.module, x)

    def gradients(
        self, x: torch.Tensor, upstream: torch.Tensor, names: list[str]
    ) -> list[torch.Tensor]:
        """Of these parameters, in training mode."""
        invoke("module_train", self.module, c_int64(1))
        with abi.scope():
            y = made("module_forward", self.module, c_uint64(abi.from_torch(x).number))
            weights = [
                abi.Handle(made("module_get_parameter", self.module, c_char_p(n.encode())).value)
                for n in names
            ]
            found = abi.grad([abi.Handle(y.value)], weights, [abi.from_torch(upstream)], False)
            return [abi.to_torch(gradient) for gradient in found if gradient]
