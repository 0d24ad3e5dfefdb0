"""Renames of the ops that draw, reduce, scan, sort and index."""

from typing import Any

import torch
from abi import Handle, Unsupported, from_torch

from .call import Arguments, Call, Rename, by_name, called


def _extreme(name: str) -> Rename:
    def rename(args: list[Any], kwargs: Arguments) -> Call:
        if len(args) > 1 and isinstance(args[1], Handle):
            return Call(f"{name}imum", args, kwargs)
        return Call(f"{name}_dim" if len(args) > 1 or "dim" in kwargs else name, args, kwargs)

    return rename


def _spread(name: str) -> Rename:
    """Older forms of `var` and `std` take `unbiased` where the newer take `correction`."""

    def rename(args: list[Any], kwargs: Arguments) -> Call:
        if len(args) == 2 and isinstance(args[1], bool):
            args, kwargs = args[:1], kwargs | {"unbiased": args[1]}
        kwargs = by_name("dim unbiased keepdim", args[1:], kwargs)
        if "unbiased" in kwargs:
            kwargs["correction"] = int(kwargs.pop("unbiased"))
        return Call(name, args[:1], kwargs)

    return rename


def _randint_like(args: list[Any], kwargs: Arguments) -> Call:
    return Call("randint_like", [args[0], *[0, *args[1:]][-2:]], kwargs)


def _median(name: str) -> Rename:
    return lambda args, kwargs: Call(
        f"{name}_dim" if len(args) > 1 or "dim" in kwargs else name, args, kwargs
    )


def _histogram(args: list[Any], kwargs: Arguments) -> Call:
    has_edges = len(args) > 1 and isinstance(args[1], Handle)
    return Call("histogram_edges" if has_edges else "histogram", args, kwargs)


def _unique(name: str) -> Rename:
    """Wick's is always sorted, and leaves undefined what was not asked for."""

    def given(members: list[Handle | None]) -> object:
        present = [member for member in members if member is not None]
        return present if len(present) > 1 else present[0]

    return lambda args, kwargs: Call(
        name, args, {key: value for key, value in kwargs.items() if key != "sorted"}, given
    )


def _searchsorted(args: list[Any], kwargs: Arguments) -> Call:
    if (side := kwargs.pop("side", None)) is not None:
        if side not in ("left", "right") or (side == "left" and kwargs.get("right")):
            raise Unsupported("Wick has one option for the side")
        kwargs["right"] = side == "right"
    return Call("searchsorted", args, kwargs)


def _scatter(args: list[Any], kwargs: Arguments) -> Call:
    if (how := kwargs.pop("reduce", None)) is None:
        return Call("scatter", args, kwargs)
    return Call("scatter_reduce", [*args, {"add": "sum", "multiply": "prod"}.get(how, how)], kwargs)


def _getitem(args: list[Any], kwargs: Arguments) -> Call:
    """Python's lists of positions are tensors in Wick."""
    entries = args[1] if isinstance(args[1], tuple) else (args[1],)
    indices = [from_torch(torch.tensor(e)) if isinstance(e, list) else e for e in entries]
    return Call("index", [args[0], indices], kwargs)


def _normal(args: list[Any], kwargs: Arguments) -> Call:
    return Call("normal_sized" if len(args) > 2 else "normal", args, kwargs)


RENAMES: dict[str, Rename] = {
    "max": _extreme("max"),
    "min": _extreme("min"),
    **{name: _median(name) for name in ("median", "nanmedian")},
    "histogram": _histogram,
    **{name: _spread(name) for name in ("var", "std", "var_mean", "std_mean")},
    **{name: _unique(name) for name in ("unique", "unique_consecutive")},
    "searchsorted": _searchsorted,
    "nonzero": lambda args, kwargs: Call(
        "nonzero_as_tuple" if kwargs.get("as_tuple") else "nonzero", args, {}
    ),
    "scatter": _scatter,
    "__getitem__": _getitem,
    "normal": _normal,
    "normal.in_place": called("normal_"),
    "uniform": called("uniform_"),
    "exponential": called("exponential_"),
    "randint": lambda args, kwargs: Call("randint", [0, *args][-3:], kwargs),
    "randint_like": _randint_like,
}
