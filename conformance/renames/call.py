"""What the tables of renames are written in."""

from collections.abc import Callable
from typing import Any, NamedTuple

Arguments = dict[str, Any]
Reshape = Callable[[Any], Any]


class Call(NamedTuple):
    """An op of Wick's, with its arguments by position and by name."""

    op: str
    args: list[Any]
    kwargs: Arguments
    # From Wick's result, in which a struct is a list of handles, to the members that PyTorch gives.
    reshape: Reshape = lambda result: result


# From PyTorch's arguments by position and by name. A table's key is a name of `op_db`, which may
# leave out "nn.functional.".
Rename = Callable[[list[Any], Arguments], Call]


def called(op: str) -> Rename:
    """For an op that differs only in its name."""
    return lambda args, kwargs: Call(op, args, kwargs)


def by_name(names: str, args: list[Any], kwargs: Arguments) -> Arguments:
    """All the arguments by name, given those of PyTorch's parameters in order."""
    return dict(zip(names.split(), args, strict=False)) | kwargs
