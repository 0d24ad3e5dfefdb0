"""Renames of the ops that create, view, copy and join."""

from typing import Any

from .call import Arguments, Call, Rename


def _by_count(*names: str) -> Rename:
    """For overloads that differ in their number of arguments, from one."""
    return lambda args, kwargs: Call(names[min(len(args), len(names)) - 1], args, kwargs)


def _sizes(name: str) -> Rename:
    """For sizes that PyTorch also takes one by one."""
    return lambda args, kwargs: Call(name, [args[0], args[1:]] if len(args) > 2 else args, kwargs)


def _split(args: list[Any], kwargs: Arguments) -> Call:
    return Call("split" if isinstance(args[1], int) else "split_with_sizes", args, kwargs)


RENAMES: dict[str, Rename] = {
    "arange": _by_count("arange", "arange_start", "arange_step"),
    "eye": _by_count("eye", "eye_m"),
    **{name: _sizes(name) for name in ("view", "reshape", "expand", "permute")},
    "split": _split,
}
