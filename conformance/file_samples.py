"""What people put into checkpoints and NumPy files."""

import argparse
import collections
import os
import random
import types
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from abi import DTYPES


def every_dtype_and_layout() -> dict[str, torch.Tensor]:
    whole, cube = torch.arange(10.0), torch.randn(2, 3, 4, 5)
    tensors = {str(dtype): (9 * torch.rand(2, 3)).to(dtype) for dtype in DTYPES}
    return tensors | {
        "whole": whole,
        "tail": whole[5:],
        "every third": whole[1::3],
        "tied": whole,
        "transposed": cube[0, 1].t(),
        "channels last": cube.to(memory_format=torch.channels_last),
        "expanded": torch.randn(3, 1).expand(2, 3, 4),
        "number": torch.tensor(float("nan")),
        "empty": torch.empty(0, 3),
        "é 名前/🙂": torch.tensor([-0.0, float("inf")]),
    }


def special_tensors() -> dict[str, torch.Tensor]:
    """Those that only torch.save tells from plain ones."""
    z = torch.randn(4, dtype=torch.complex64)
    marked, marked_parameter = torch.ones(2), torch.nn.Parameter(torch.ones(3))
    marked.__dict__["note"] = marked_parameter.__dict__["note"] = "an attribute"
    return {
        "z": z,
        "conjugated": z.conj()[1:],
        "conjugated half": z.to(torch.complex32).conj(),
        "negated": z.clone().conj().imag,
        "parameter": torch.nn.Parameter(torch.randn(2)),
        "buffer": torch.nn.Buffer(torch.randn(2)),
        "marked": marked,
        "marked parameter": marked_parameter,
    }


def every_float8() -> dict[str, torch.Tensor]:
    codes = torch.arange(256, dtype=torch.uint8).view(16, 16)
    formats = ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")
    return {name: codes.clone().view(getattr(torch, f"float8_{name}")) for name in formats}


def training_checkpoint() -> dict[str, Any]:
    model = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 3), torch.nn.BatchNorm2d(2))
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, [3, 7])
    model(torch.randn(2, 1, 5, 5)).square().sum().backward()
    optimizer.step()
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "schedule": schedule.state_dict(),
        "scaler": torch.amp.GradScaler("cpu").state_dict(),
        "epoch": 3,
        "rng": (torch.get_rng_state(), random.getstate()),
        "history": [{"loss": torch.tensor(0.5)}, [[torch.ones(1)], 2]],
    }


def dotted(value: object, prefix: str = "") -> Iterator[tuple[str, torch.Tensor]]:
    if isinstance(value, torch.Tensor):
        yield prefix[:-1], value
    elif isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from dotted(item, f"{prefix}{key}.")


def plain_values() -> tuple[dict[str, object], dict[str, str]]:
    """Values, and the metadata that they should give."""
    rows: dict[str, tuple[object, str]] = {
        "none": (None, "null"),
        "flag": (True, "true"),
        "integers": ((0, 255, 256, -1, 2**31, -(2**63)), f"[0, 255, 256, -1, {2**31}, {-(2**63)}]"),
        "long": ([2**63, -(2**127)], f"[{2**63}, {-(2**127)}]"),
        "floats": ([1.0, 1e-8, 0.1, float("-inf")], "[1.0, 1e-08, 0.1, -Infinity]"),
        "text": ("naïve 🙂\n", "naïve 🙂\n"),
        "long text": ("x" * 70_000, "x" * 70_000),
        "nested": ([["a", 'b"'], []], '[["a", "b\\""], []]'),
        "empty": ({}, "{}"),
        "set": ({4}, "[4]"),
        "frozen": (frozenset({5}), "[5]"),
        "deque": (collections.deque([1, 2], 5), "[1, 2]"),
        "bytes": ([b"", b"\0\xff", bytearray(b"a")], '["", "00ff", "61"]'),
        "complex": (1 + 2j, "complex(1.0, 2.0)"),
        "range": (range(3), "range(0, 3, 1)"),
        "path": (Path("/data/runs"), "/data/runs"),
        "size": (torch.Size([2, 3]), "[2, 3]"),
        "devices": ([torch.device("cpu"), torch.device("cuda:1")], '["cpu", "cuda:1"]'),
        "dtype": (torch.bfloat16, "torch.bfloat16"),
        "layout": (torch.strided, "torch.strided"),
        "class": (torch.nn.GELU, "torch.nn.modules.activation.GELU"),
        "numpy floats": ([np.float64(0.1), np.float32(0.1), np.float16(0.5)], "[0.1, 0.1, 0.5]"),
        "numpy integers": ([np.int8(-128), np.uint64(2**64 - 1)], f"[-128, {2**64 - 1}]"),
        "numpy others": ([np.True_, np.str_("aé名🙂"), np.str_("")], '[true, "aé名🙂", ""]'),
        "numpy dtype": (np.dtype("f4"), "<f4"),
    }
    nested = {
        "args": argparse.Namespace(lr=0.01, inner=types.SimpleNamespace(name="a")),
        "counts": collections.Counter({3: 1}),
        "lists": collections.defaultdict(list, {(1, 2): [3]}),
    }
    flattened = {"args.lr": "0.01", "args.inner.name": "a", "counts.3": "1", "lists.[1, 2]": "[3]"}
    values = {name: value for name, (value, _) in rows.items()}
    return values | nested, {name: text for name, (_, text) in rows.items()} | flattened


def arrays() -> dict[str, Any]:
    cube = np.random.default_rng(0).uniform(0, 100, (2, 3, 4))
    codes = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]
    typed = {
        order + code: (cube + 1j * cube[::-1]).astype(order + code)
        for code in codes
        for order in "<>"
    }
    return typed | {
        "fortran": np.asfortranarray(cube),
        "permuted": cube.transpose(1, 0, 2),
        "strided": cube[:, ::2, ::-1],
        "number": np.array(2.5),
        "empty": np.zeros((0, 3), "f4"),
        "é/名前.npy": np.arange(300_000, dtype="i4"),
    }


def as_tensors(named: Mapping[str, Any]) -> dict[str, torch.Tensor]:
    def native(array: Any) -> Any:
        dtype = array.dtype.newbyteorder("=")
        return array.astype(dtype, order="C", copy=False)

    return {name: torch.from_numpy(native(array)) for name, array in named.items()}


class MakesFolder:
    """Unpickling it would run code."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return os.mkdir, (str(self.path),)


class Subclass(torch.Tensor):
    pass


def quantized() -> dict[str, torch.Tensor]:
    x = torch.randn(3, 4)
    scales, points = torch.rand(4) / 8 + 0.01, torch.arange(4)
    tensors = {
        str(dtype): torch.quantize_per_tensor(x, 0.03, 3, dtype)
        for dtype in (torch.qint8, torch.quint8, torch.qint32)
    }
    return tensors | {
        "view": tensors["torch.qint8"][1:].t(),
        "columns": torch.quantize_per_channel(x, scales, points, 1, torch.qint8),
        "rows": torch.quantize_per_channel(x.t(), scales, points / 2, 0, torch.quint8),
    }


def unloadable() -> dict[str, tuple[object, str]]:
    """Values, and a phrase of the message about each."""
    ones = torch.ones(2)
    return {
        "subclass": (ones.as_subclass(Subclass), "subclass"),
        "sparse": (ones.to_sparse(), "to_dense()"),
        "nibbles": (torch.quantize_per_tensor(ones, 0.1, 0, torch.quint4x2), "dequantize()"),
        "lazy": (torch.nn.LazyLinear(2), "lazy layer"),
        "meta": (ones.to("meta"), "meta device"),
        "bits": (torch.zeros(2, dtype=torch.uint8).view(torch.bits8), "bits8"),
        "packed": (torch.ao.nn.quantized.Linear(2, 2), "packed weights"),  # type: ignore[no-untyped-call]
    }
