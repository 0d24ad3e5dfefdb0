"""Renames of products, norms and distances."""

from typing import Any

from .call import Arguments, Call, Rename, by_name, called


def _einsum(args: list[Any], kwargs: Arguments) -> Call:
    """The table puts the operands first, and `torch.einsum` the equation."""
    if not isinstance(args[0], str):
        return Call("einsum", [args[1], args[0]], kwargs)
    equation, *operands = args
    listed = operands[0] if isinstance(operands[0], list | tuple) else operands
    return Call("einsum", [equation, listed], kwargs)


def _tensordot(args: list[Any], kwargs: Arguments) -> Call:
    dims = by_name("dims", args[2:], kwargs).get("dims")
    if isinstance(dims, list | tuple):
        return Call("tensordot_dims", [*args[:2], *dims], {})
    return Call("tensordot", args, kwargs)


def _pairwise_distance(args: list[Any], kwargs: Arguments) -> Call:
    return Call("pairwise_distance", args[:2], by_name("p eps keepdim", args[2:], kwargs))


RENAMES: dict[str, Rename] = {
    "einsum": _einsum,
    "linalg.cross": called("cross"),
    "linalg.vector_norm": called("vector_norm"),
    "pairwise_distance": _pairwise_distance,
    "tensordot": _tensordot,
}
