"""Renames of the ops that draw, reduce, scan, sort and index."""

from typing import Any

from abi import Handle

from .call import Arguments, Call, Rename, by_name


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


RENAMES: dict[str, Rename] = {
    "max": _extreme("max"),
    "min": _extreme("min"),
    "var": _spread("var"),
    "std": _spread("std"),
    "randint": lambda args, kwargs: Call("randint", [0, *args][-3:], kwargs),
    "randint_like": _randint_like,
}
