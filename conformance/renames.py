"""From PyTorch's names and arguments to Wick's. Nothing here computes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from abi import Handle, Unsupported, ops, to_torch

Arguments = dict[str, Any]
# From the arguments by position and by name, to an op of Wick's and the same two for it.
Rename = Callable[[list[Any], Arguments], tuple[str, list[Any], Arguments]]

ENUMS = {
    "Reduction": ("none", "mean", "sum"),
    "Approximate": ("none", "tanh"),
    "RoundingMode": (None, "trunc", "floor"),
}
# PyTorch's name for a parameter, and those that Wick may have for it.
PARAMETERS = {
    "input": ("x", "a", "self"),
    "other": ("other", "b"),
    "size": ("shape",),
    "fill_value": ("value",),
    "dims": ("dims", "dim"),
    "axis": ("dim",),
}
# Arguments that Wick lacks, with the values at which they change nothing.
NEUTRAL: dict[str, tuple[object, ...]] = {
    "layout": (torch.strided,),
    "memory_format": (torch.preserve_format,),
    "pin_memory": (False,),
    "inplace": (False,),
    "sparse_grad": (False,),
    "return_indices": (False,),
}


def _by_count(*names: str) -> Rename:
    """For overloads that differ in their number of arguments, from one."""
    return lambda args, kwargs: (names[min(len(args), len(names)) - 1], args, kwargs)


def _extreme(name: str) -> Rename:
    def rename(args: list[Any], kwargs: Arguments) -> tuple[str, list[Any], Arguments]:
        if len(args) > 1 and isinstance(args[1], Handle):
            return f"{name}imum", args, kwargs
        return f"{name}_dim" if len(args) > 1 or "dim" in kwargs else name, args, kwargs

    return rename


def _clamp(args: list[Any], kwargs: Arguments) -> tuple[str, list[Any], Arguments]:
    bounds = dict(zip(("min", "max"), args[1:], strict=False)) | kwargs
    bounds = {name: bound for name, bound in bounds.items() if bound is not None}
    return f"clamp_{next(iter(bounds))}" if len(bounds) == 1 else "clamp", args[:1], bounds


def _spread(name: str) -> Rename:
    """Older forms of `var` and `std` take `unbiased` where the newer take `correction`."""

    def rename(args: list[Any], kwargs: Arguments) -> tuple[str, list[Any], Arguments]:
        if len(args) == 2 and isinstance(args[1], bool):
            args, kwargs = args[:1], kwargs | {"unbiased": args[1]}
        kwargs = dict(zip(("dim", "unbiased", "keepdim"), args[1:], strict=False)) | kwargs
        if "unbiased" in kwargs:
            kwargs["correction"] = int(kwargs.pop("unbiased"))
        return name, args[:1], kwargs

    return rename


def _sizes(name: str, leading: int) -> Rename:
    """For sizes that PyTorch also takes one by one."""
    return lambda args, kwargs: (
        name,
        [*args[:leading], args[leading:]] if len(args) > leading + 1 else args,
        kwargs,
    )


RENAMES: dict[str, Rename] = {
    "arange": _by_count("arange", "arange_start", "arange_step"),
    "eye": _by_count("eye", "eye_m"),
    "max": _extreme("max"),
    "min": _extreme("min"),
    "clamp": _clamp,
    "var": _spread("var"),
    "std": _spread("std"),
    **{name: _sizes(name, 1) for name in ("view", "reshape", "expand", "permute")},
    "where": lambda args, kwargs: ("where", [args[1], args[0], *args[2:]], kwargs),
    "randint": lambda args, kwargs: ("randint", [0, *args][-3:], kwargs),
    "randint_like": lambda args, kwargs: ("randint_like", [args[0], *[0, *args[1:]][-2:]], kwargs),
    "split": lambda args, kwargs: (
        "split" if isinstance(args[1], int) else "split_with_sizes",
        args,
        kwargs,
    ),
}
SPELLINGS = {"logsigmoid": "log_sigmoid"}
# Wick's op of this name takes its arguments in another way, and has no rename yet.
NOT_BRIDGED = {"to"}


def plain_name(name: str) -> str:
    short = name.removeprefix("nn.functional.")
    return SPELLINGS.get(short, short)


def has_op(name: str) -> bool:
    return plain_name(name) in ops() and name not in NOT_BRIDGED


def translate(
    name: str, args: Sequence[Any], kwargs: Arguments, in_place: bool = False
) -> tuple[str, Arguments]:
    """Wick's op, and all its arguments by name."""
    op = plain_name(name)
    given, named = list(args), dict(kwargs)
    if op in RENAMES:
        op, given, named = RENAMES[op](given, named)
    if in_place or named.get("inplace"):
        op, named = f"{op.removesuffix('_')}_", {k: v for k, v in named.items() if k != "inplace"}
    if op not in ops():
        raise Unsupported(f"Wick has no {op}")
    types = {parameter.name: parameter.type for parameter in ops()[op]}
    if len(given) > len(types):
        raise Unsupported(f"Wick's {op} takes {len(types)} arguments")

    arguments = dict(zip(types, given, strict=False))
    for key, value in named.items():
        own = next((n for n in (key, *PARAMETERS.get(key, ())) if n in types), None)
        if own is not None:
            arguments[own] = value
        elif value is not None and value not in NEUTRAL.get(key, ()):
            raise Unsupported(f"Wick's {op} has no {key}")
    for key, value in arguments.items():
        if types[key] in ENUMS:
            values = ENUMS[types[key]]
            arguments[key] = values.index(value) if value in values else len(values)
        elif isinstance(value, Handle) and types[key] in ("Scalar", "int64_t"):
            number = to_torch(value)
            arguments[key] = number.item() if number.dim() == 0 else value
        elif key == "device" and value is not None:
            arguments[key] = torch.device(value)
    return op, arguments
