"""Runs Wick's op for an `op_db` name and PyTorch's arguments. It marshals, and computes nothing."""

from collections.abc import Sequence
from typing import Any

import abi
import torch
from abi import Handle
from invariants import RECIPES
from renames import translate
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only


def _call_by_handles(name: str, args: Any, kwargs: Any, in_place: bool = False) -> object:
    op, arguments, reshape = translate(name, args, kwargs, in_place)
    result = abi.call(op, arguments)
    return reshape(args[0] if result is None else result)


def _step_of_recipe(name: str, *args: Any, **kwargs: Any) -> object:
    if name == "size":
        return abi.to_torch(args[0]).size(-1)
    return _call_by_handles(name, args, kwargs)


def _run(name: str, args: Any, kwargs: Any, in_place: bool, leaves: list[Handle] | None) -> object:
    """With `leaves`, the tensors that require a gradient do so in Wick too, and are listed."""

    def convert(x: Tensor) -> Handle:
        wrap = abi.from_torch_with_storage if name == "as_strided" else abi.from_torch
        handle = wrap(x, leaves is not None and x.requires_grad)
        if leaves is not None and x.requires_grad:
            leaves.append(handle)
        return handle

    args, kwargs = tree_map_only(Tensor, convert, (args, kwargs))
    if name == "zero_" and not in_place:
        # The table's entry of that name works on a clone.
        args = [abi.call("clone", {"x": args[0]})]
    if name in RECIPES:
        return RECIPES[name](_step_of_recipe, *args, **kwargs)
    return _call_by_handles(name, args, kwargs, in_place)


def call(name: str, *args: Any, **kwargs: Any) -> Any:
    """Tensors pass in both directions with no copy. An error of Wick's raises `abi.WickError`."""
    with abi.scope():
        return tree_map_only(Handle, abi.to_torch, _run(name, args, kwargs, False, None))


def call_in_place(name: str, *args: Any, **kwargs: Any) -> None:
    """The op's form that changes its first argument."""
    with abi.scope():
        changed = tree_leaves(_run(name, args, kwargs, True, None))[0]
        # The two sides share the elements but not the layout, which some ops change.
        x, y = args[0], abi.to_torch(changed)
        if (x.shape, x.stride(), x.data_ptr()) != (y.shape, y.stride(), y.data_ptr()):
            moved = (y.data_ptr() - x.data_ptr()) // x.element_size() if y.numel() else 0
            x.as_strided_(y.shape, y.stride(), x.storage_offset() + moved)


def _differentiate(
    outputs: Sequence[object], upstream: Sequence[Tensor | None], leaves: list[Handle], again: bool
) -> list[Handle | None]:
    pairs = [
        (y, abi.from_torch(u))
        for y, u in zip(outputs, upstream, strict=True)
        if u is not None and isinstance(y, Handle) and abi.requires_grad(y)
    ]
    if not pairs:
        return [None] * len(leaves)
    return abi.grad([y for y, _ in pairs], leaves, [u for _, u in pairs], again)


def gradients_of_order(
    name: str, upstreams: Sequence[Sequence[Tensor | None]], args: Any, kwargs: Any
) -> list[Tensor | None]:
    """Differentiates once for each list of upstream gradients: the op, then those gradients."""
    leaves: list[Handle] = []
    with abi.scope(), torch.no_grad():
        results = tree_leaves(_run(name, args, kwargs, False, leaves))
        for order, upstream in enumerate(upstreams, 1):
            results = _differentiate(results, upstream, leaves, order < len(upstreams))
        return [abi.to_torch(result) if result else None for result in results]


def gradients(name: str, upstream: Any, *args: Any, **kwargs: Any) -> list[Tensor | None]:
    """For each argument that requires a gradient, in order. `upstream` is shaped as the result."""
    return gradients_of_order(name, [tree_leaves(upstream)], args, kwargs)
