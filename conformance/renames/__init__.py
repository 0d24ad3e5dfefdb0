"""From PyTorch's names and arguments to Wick's. Nothing here computes."""

from collections.abc import Sequence
from typing import Any

import torch
from abi import Handle, NewAxis, Unsupported, ops, to_torch

from . import elementwise, layers, linalg, losses, products, selection, shapes, signals, special
from .call import Arguments, Rename, Reshape, called

FAMILIES = (elementwise, layers, linalg, losses, products, selection, shapes, signals, special)
RENAMES: dict[str, Rename] = {name: r for family in FAMILIES for name, r in family.RENAMES.items()}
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
MEMORY_FORMATS = {
    torch.preserve_format: "preserve",
    torch.contiguous_format: "contiguous",
    torch.channels_last: "channels_last",
    torch.channels_last_3d: "channels_last3d",
}


def _short(name: str) -> str:
    return name.removeprefix("nn.functional.")


def _rename_of(name: str) -> Rename | None:
    return RENAMES.get(name) or RENAMES.get(_short(name))


def has_op(name: str) -> bool:
    return name not in linalg.DEPRECATED and (_rename_of(name) is not None or _short(name) in ops())


def _marshal(value: Any, type_name: str) -> Any:
    if isinstance(value, Handle) and type_name in ("Scalar", "int64_t", "double"):
        number = to_torch(value)
        return number.item() if number.dim() == 0 else value
    if value is not None and "Device" in type_name:
        return torch.device(value)
    if isinstance(value, torch.memory_format):
        return MEMORY_FORMATS[value]
    if isinstance(value, str) and type_name != "string_view":
        # The library knows each enum's values by name, and its names have no hyphens.
        return value.replace("-", "_")
    if type_name == "vector<Index>":
        return [NewAxis() if index is None else index for index in value]
    return value


def translate(
    name: str, args: Sequence[Any], kwargs: Arguments, in_place: bool = False
) -> tuple[str, Arguments, Reshape]:
    """Wick's op, all its arguments by name, and what makes its result PyTorch's."""
    op, given, named, reshape = (_rename_of(name) or called(_short(name)))(list(args), dict(kwargs))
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
    return op, {key: _marshal(value, types[key]) for key, value in arguments.items()}, reshape
