"""Builds and runs Wick's layer for PyTorch's class and arguments. It computes nothing."""

import ctypes
import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int64, c_uint64
from typing import Any

import abi
import torch
from abi import LIBRARY, Handle, List, Value, invoke, pack, take_handles
from torch import Tensor, nn

_OBJECT, _DEFAULT = 6, -(2**63)
# The recurrent networks take *args, so their signatures say nothing.
_RECURRENT = ["input_size", "hidden_size", "num_layers", "bias", "batch_first", "dropout"]


class Module:
    """A module of Wick's. Its tensors must be used inside an `abi.scope`."""

    def __init__(self, cls: type, args: Any, kwargs: dict[str, Any]) -> None:
        arguments = _constructor_arguments(cls, args, kwargs)
        # In Wick, the call asks for indices.
        self.call_options = (
            {"return_indices": True} if arguments.pop("return_indices", False) else {}
        )
        self.handle = c_uint64()
        with _values((), arguments) as values:
            invoke("module_new", cls.__name__.encode(), values, byref(self.handle))

    def __del__(self) -> None:
        LIBRARY.wick_free(getattr(self, "handle", c_uint64()))

    def to(self, dtype: torch.dtype) -> None:
        invoke("module_to", self.handle, c_int64(_DEFAULT), c_int64(abi.DTYPES[dtype]))

    def train(self, training: bool) -> None:
        invoke("module_train", self.handle, c_int64(training))

    def tensors(self, listing: str) -> dict[str, Handle]:
        """`listing` is "state_dict" or "named_parameters"."""
        state, count, name, tensor = c_uint64(), c_int64(), c_char_p(), c_uint64()
        invoke(f"module_{listing}", self.handle, byref(state))
        invoke("state_dict_count", state, byref(count))
        found = {}
        for position in range(count.value):
            invoke("state_dict_entry", state, c_int64(position), byref(name), byref(tensor))
            found[(name.value or b"").decode()] = Handle(tensor.value)
            LIBRARY.wick_buffer_free(name)
        invoke("free", state)
        return found

    def load(self, tensors: dict[str, Tensor]) -> None:
        state = c_uint64()
        invoke("state_dict_new", byref(state))
        try:
            for name, tensor in tensors.items():
                invoke(
                    "state_dict_set", state, name.encode(), c_uint64(abi.from_torch(tensor).number)
                )
            invoke("module_load_state_dict", self.handle, state, List(), None, None)
        finally:
            invoke("free", state)

    def __call__(self, theirs: type, args: Any, kwargs: dict[str, Any]) -> list[Handle]:
        """The arguments are those of `theirs.forward`, with handles for tensors."""
        required, options = _forward_arguments(theirs, args, kwargs)
        results = List()
        with _values(required, options | self.call_options) as values:
            invoke("module_call", self.handle, values, byref(results))
        return [y for y in take_handles(results.items, results.count) if y is not None]


def has_layer(cls: type) -> bool:
    try:
        invoke("module_new", cls.__name__.encode(), List(), byref(handle := c_uint64()))
        invoke("free", handle)
    except abi.WickError as error:
        return "there is no layer" not in str(error)
    return True


@contextmanager
def _values(args: Any, kwargs: dict[str, Any]) -> Iterator[List]:
    kept: list[object] = []
    packed = [
        Value(kind=_OBJECT, integer=given.handle.value)
        if isinstance(given, Module)
        else pack(given, kept)
        for given in (*args, *kwargs.values())
    ]
    values = (Value * len(packed))(*packed)
    for position, name in enumerate(kwargs, len(args)):
        values[position].name = name.encode()
    yield List(ctypes.addressof(values), len(values))


def _by_name(function: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    names = list(inspect.signature(function).parameters)[1:]
    return dict(zip(names, args, strict=False)) | kwargs


def _rebuilt(layer: Any) -> Module:
    """A module that is the argument of another. Its weights come later, with that one's."""
    if isinstance(layer, nn.LayerNorm):
        return Module(nn.LayerNorm, (layer.normalized_shape, layer.eps), {})
    attention = layer.self_attn
    sizes = (attention.embed_dim, attention.num_heads, layer.linear1.out_features)
    rest = (
        layer.dropout.p,
        layer.activation,
        layer.norm1.eps,
        attention.batch_first,
        layer.norm_first,
    )
    return Module(type(layer), (*sizes, *rest), {"bias": layer.linear1.bias is not None})


def _constructor_arguments(cls: Any, args: Any, kwargs: dict[str, Any]) -> dict[str, Any]:
    if issubclass(cls, nn.RNNBase):
        names = [*_RECURRENT[:3], "nonlinearity", *_RECURRENT[3:]] if cls is nn.RNN else _RECURRENT
        given = dict(zip(names, args, strict=False)) | kwargs
    else:
        given = _by_name(cls.__init__, args, kwargs)
    arguments: dict[str, Any] = {}
    for name, value in given.items():
        match name, value:
            case ("inplace" | "device" | "enable_nested_tensor", _) | ("padding", "valid"):
                pass
            case "ignore_index" | "options", None:
                pass
            case "options", _:
                arguments["batch_chunk_size"] = value.batch_chunk_size
            case "padding", "same":
                arguments["same_padding"] = True
            case "reduction", "batchmean":
                arguments[name] = "batch_mean"
            case "momentum", None:
                arguments["cumulative"] = True
            case "output_size", list() | tuple():
                arguments[name] = [-1 if size is None else size for size in value]
            case "activation", _ if callable(value):
                arguments[name] = value.__name__
            case _, Tensor():
                arguments[name] = abi.from_torch(value)
            case _, nn.Module():
                arguments[name] = _rebuilt(value)
            case _:
                arguments[name] = value
    return arguments


def _forward_arguments(
    cls: Any, args: Any, kwargs: dict[str, Any]
) -> tuple[list[Any], dict[str, Any]]:
    options = _by_name(cls.forward, args, kwargs)
    parameters = list(inspect.signature(cls.forward).parameters.values())[1:]
    required = [options.pop(p.name) for p in parameters if p.default is p.empty]
    if cls is nn.CTCLoss:
        required[2:] = [
            x if isinstance(x, Handle) else abi.from_torch(torch.tensor(x)) for x in required[2:]
        ]
    if (state := options.pop("hx", None)) is not None:
        names = ("h_0", "c_0") if issubclass(cls, nn.RNNBase) else ("h", "c")
        options |= zip(names, state if isinstance(state, tuple | list) else [state], strict=False)
    return required, options
