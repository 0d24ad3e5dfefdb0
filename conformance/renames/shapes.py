"""Renames of the ops that create, view, copy and join."""

from typing import Any

import torch
from abi import Handle, to_torch

from .call import Arguments, Call, Rename, by_name, called


def _by_count(*names: str) -> Rename:
    """For overloads that differ in their number of arguments, from one."""
    return lambda args, kwargs: Call(names[min(len(args), len(names)) - 1], args, kwargs)


def _sizes(name: str) -> Rename:
    """For sizes that PyTorch also takes one by one."""
    return lambda args, kwargs: Call(name, [args[0], args[1:]] if len(args) > 2 else args, kwargs)


def _split(args: list[Any], kwargs: Arguments) -> Call:
    return Call("split" if isinstance(args[1], int) else "split_with_sizes", args, kwargs)


def _listed(name: str) -> Rename:
    """For tensors that PyTorch also takes one by one."""
    return lambda args, kwargs: Call(name, [args] if isinstance(args[0], Handle) else args, kwargs)


def _squeeze(args: list[Any], kwargs: Arguments) -> Call:
    return Call("squeeze_dim" if len(args) > 1 or kwargs else "squeeze", args, kwargs)


def _tensor_split(args: list[Any], kwargs: Arguments) -> Call:
    x, cuts, *rest = args
    cuts = to_torch(cuts).tolist() if isinstance(cuts, Handle) else cuts
    op = "tensor_split" if isinstance(cuts, int) else "tensor_split_indices"
    return Call(op, [x, cuts, *rest], kwargs)


def _sections(name: str) -> Rename:
    return lambda args, kwargs: Call(
        name if isinstance(args[1], int) else f"{name}_indices", args, kwargs
    )


def _at_least(name: str) -> Rename:
    """PyTorch takes one tensor, several, or a list of them."""

    def rename(args: list[Any], kwargs: Arguments) -> Call:
        if len(args) == 1 and isinstance(args[0], Handle):
            return Call(name, args, kwargs)
        return _listed(f"{name}_list")(args, kwargs)

    return rename


def _to(args: list[Any], kwargs: Arguments) -> Call:
    x, *rest = args
    if rest and isinstance(rest[0], Handle):
        model = to_torch(rest[0])
        rest[:1] = [model.device, model.dtype]
    elif rest and isinstance(rest[0], torch.dtype):
        rest.insert(0, None)
    named = by_name("device dtype non_blocking copy", rest, kwargs)
    named = {key: value for key, value in named.items() if value is not None}
    if "dtype" not in named:
        return Call("to", [x], {"device": "cpu"} | named)
    return Call("to_device_dtype" if "device" in named else "to_dtype", [x], named)


RENAMES: dict[str, Rename] = {
    "arange": _by_count("arange", "arange_start", "arange_step"),
    "eye": _by_count("eye", "eye_m"),
    **{name: _sizes(name) for name in ("view", "reshape", "expand", "permute", "repeat", "tile")},
    **{name: _listed(name) for name in ("block_diag", "broadcast_tensors", "meshgrid")},
    **{name: _sections(name) for name in ("hsplit", "vsplit", "dsplit")},
    **{f"atleast_{rank}d": _at_least(f"atleast_{rank}d") for rank in (1, 2, 3)},
    "cartesian_prod": _listed("cartesian_prod"),
    "sum_to_size": _sizes("sum_to_size"),
    "nn.functional.unfold": called("im2col"),
    "squeeze": _squeeze,
    "tensor_split": _tensor_split,
    "to": _to,
    "split": _split,
}
