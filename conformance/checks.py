"""The comparisons of Wick with PyTorch on one sample. Each raises if they differ."""

from collections.abc import Sequence
from typing import Any

import abi
import bridge
import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

# op_db's entries and samples, which have no types of their own.
Entry = Any
Sample = Any

# The C++ tests check the distributions of these.
UNSET_OR_RANDOM = (
    "empty",
    "new_empty",
    "rand",
    "nn.functional.dropout",
    "bernoulli",
    "exponential",
    "cauchy",
    "geometric",
    "log_normal",
    "multinomial",
    "uniform",
)
# PyTorch does not say which of several equal values these choose, unless told to be stable.
FREE_AMONG_TIES = ("topk", "kthvalue", "mode", "sort", "argsort")
# Samples with one of these arguments change their inputs.
CHANGING = {"max_norm", "running_mean"}


class NoReference(Exception):
    """PyTorch itself refuses the sample, so there is nothing to compare with."""


def arguments_of(sample: Sample) -> tuple[Any, ...]:
    return (sample.input, *sample.args)


def _is_drawn(entry: Entry, sample: Sample) -> bool:
    """Then only the shape and the dtype can be compared."""
    drops = sample.kwargs.get("dropout_p", 0) > 0
    drops |= entry.name.endswith(("alpha_dropout", "rrelu")) and sample.kwargs.get(
        "training", False
    )
    return bool(entry.name.startswith(UNSET_OR_RANDOM) or entry.name == "normal" or drops)


def _name_of(entry: Entry) -> str:
    """The one variant that is another op."""
    return str(entry.full_name if entry.full_name == "normal.in_place" else entry.name)


def _reference(function: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return function(*args, **kwargs)
    except Exception as error:
        raise NoReference from error


def _copies(sample: Sample) -> tuple[Any, Any]:
    copied = tree_map_only(Tensor, torch.clone, (arguments_of(sample), sample.kwargs))
    return copied[0], copied[1]


def _tolerances(entry: Entry, dtype: torch.dtype) -> dict[str, Any]:
    """PyTorch's default for the dtype, or the entry's own where that is wider."""
    rtol, atol = torch.testing._comparison.default_tolerances(dtype)
    for decorator in entry.decorators:
        if getattr(decorator, "device_type", None) not in (None, "cpu"):
            continue
        for inner in getattr(decorator, "decorators", [decorator]):
            own = getattr(inner, "d", {}).get(dtype, 0)
            rtol, atol = max(rtol, getattr(own, "rtol", 0)), max(atol, getattr(own, "atol", own))
    return {"rtol": rtol, "atol": atol}


def _assert_same(entry: Entry, sample: Sample, ours: Any, theirs: Any) -> None:
    for actual, expected in zip(tree_leaves(ours), tree_leaves(theirs), strict=True):
        if not isinstance(expected, Tensor):
            assert actual == expected, f"{actual} is not {expected}"
        elif _is_drawn(entry, sample):
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        else:
            tolerances = _tolerances(entry, expected.dtype)
            torch.testing.assert_close(
                actual, expected.resolve_conj().to_dense(), equal_nan=True, **tolerances
            )


def _aliases(results: Any, args: Any) -> list[bool]:
    def lies_in(y: Tensor, x: Tensor) -> bool:
        storage = x.untyped_storage()
        return y.numel() > 0 and 0 <= y.data_ptr() - storage.data_ptr() < storage.nbytes()

    inputs = [x for x in tree_leaves(args) if isinstance(x, Tensor)]
    return [any(lies_in(y, x) for x in inputs) for y in tree_leaves(results) if torch.is_tensor(y)]


def _with_ties_as(entry: Entry, sample: Sample, ours: Any, theirs: Any) -> Any:
    """PyTorch's result with Wick's indices, if those are distinct and lead to the same values."""
    *chosen, expected = tree_leaves(theirs)
    x, actual = sample.input, tree_leaves(ours)[-1]
    if actual.shape != expected.shape or x.dim() == 0 or sample.kwargs.get("stable"):
        return theirs
    given = sample.args[1:] if entry.name in ("topk", "kthvalue") else sample.args
    dim = given[0] if given else sample.kwargs.get("dim", -1)
    a, b = (i if i.dim() == x.dim() else i.unsqueeze(dim) for i in (actual, expected))
    distinct = (a.sort(dim).values.diff(dim=dim) > 0).all()
    level = torch.isclose(x.gather(dim, a), x.gather(dim, b), 0, 0, equal_nan=True).all()
    return [*chosen, actual] if distinct and level else theirs


def values(entry: Entry, sample: Sample) -> None:
    """Each result's elements, dtype and shape, and whether it is a view of an input."""
    if sample.kwargs.get("inplace"):
        raise NoReference
    changes = bool(CHANGING & sample.kwargs.keys())
    (args, kwargs), (their_args, their_kwargs) = (
        _copies(sample) if changes else (arguments_of(sample), sample.kwargs) for _ in range(2)
    )
    theirs = _reference(entry, *their_args, **their_kwargs)
    ours = bridge.call(_name_of(entry), *args, **kwargs)
    if entry.name in FREE_AMONG_TIES:
        theirs = _with_ties_as(entry, sample, ours, theirs)
    _assert_same(entry, sample, ours, theirs)
    if changes:
        _assert_same(entry, sample, (args, kwargs), (their_args, their_kwargs))
    assert _aliases(ours, args) == _aliases(theirs, their_args), "only one side gives a view"


def special(entry: Entry, sample: Sample) -> None:
    """`values`, with the signs of zeros. An integer division by zero must be an error in both."""
    try:
        values(entry, sample)
    except NoReference as error:
        if "ZeroDivisionError" not in str(error.__cause__):
            raise
        refusal(entry, sample)
        return
    args, kwargs = arguments_of(sample), sample.kwargs
    both = bridge.call(entry.name, *args, **kwargs), entry(*args, **kwargs)
    ours, theirs = (tree_leaves(results)[0] for results in both)
    if ours.is_floating_point():
        flipped = (ours == 0) & (theirs == 0) & (ours.signbit() != theirs.signbit())
        assert not flipped.any(), "a zero has the other sign"


def noncontiguous(entry: Entry, sample: Sample) -> None:
    values(entry, sample.noncontiguous())


def in_place(entry: Entry, sample: Sample) -> None:
    if entry.inplace_variant is None or sample.broadcasts_input:
        raise NoReference
    (theirs, their_options), (ours, our_options) = _copies(sample), _copies(sample)
    _reference(entry.inplace_variant, *theirs, **their_options)
    bridge.call_in_place(_name_of(entry), *ours, **our_options)
    _assert_same(entry, sample, ours[0], theirs[0])


def overlapping(entry: Entry, sample: Sample) -> None:
    """In place, with each input of the target's shape a shifted view of the target's own memory."""
    if entry.inplace_variant is None or sample.broadcasts_input or _is_drawn(entry, sample):
        raise NoReference
    x = sample.input
    memory = torch.cat([x.flatten(), x.flatten()[:1]])
    target, shifted = memory[1:].view(x.shape), memory[:-1].view(x.shape)
    args, kwargs = tree_map_only(
        Tensor,
        lambda y: shifted if (y.shape, y.dtype) == (x.shape, x.dtype) else y,
        (sample.args, sample.kwargs),
    )
    if x.numel() < 2 or not any(y is shifted for y in tree_leaves((args, kwargs))):
        raise NoReference
    apart, apart_kwargs = tree_map_only(Tensor, torch.clone, ((target, *args), kwargs))
    _reference(entry.inplace_variant, *apart, **apart_kwargs)
    bridge.call_in_place(_name_of(entry), target, *args, **kwargs)
    _assert_same(entry, sample, target, apart[0])


def _upstream_for(outputs: Sequence[Any]) -> list[Tensor | None]:
    return [
        torch.randn(y.shape, dtype=y.dtype) if torch.is_tensor(y) and y.requires_grad else None
        for y in outputs
    ]


def _differentiate(outputs: Any, upstream: Any, leaves: list[Tensor]) -> list[Tensor | None]:
    pairs = [(y, u) for y, u in zip(outputs, upstream, strict=True) if u is not None]
    if not pairs:
        raise NoReference
    ys, us = zip(*pairs, strict=True)
    return list(_reference(torch.autograd.grad, ys, leaves, us, None, True, allow_unused=True))


def _gradients(entry: Entry, sample: Sample, order: int) -> None:
    if _is_drawn(entry, sample) or sample.kwargs.get("inplace"):
        raise NoReference
    # Each place gets a leaf of its own, as it does in Wick.
    args, kwargs = tree_map_only(
        Tensor,
        lambda x: x.detach().requires_grad_(x.requires_grad),
        (arguments_of(sample), sample.kwargs),
    )
    leaves = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.requires_grad]
    theirs = tree_leaves(_reference(entry, *args, **kwargs))
    upstreams = []
    for _ in range(order):
        upstreams.append(_upstream_for(theirs))
        theirs = _differentiate(theirs, upstreams[-1], leaves)
    ours = bridge.gradients_of_order(entry.name, upstreams, args, kwargs)
    for leaf, actual, expected in zip(leaves, ours, theirs, strict=True):
        # No gradient is a gradient of zero.
        pair = [torch.zeros_like(leaf) if g is None else g.detach() for g in (actual, expected)]
        _assert_same(entry, sample, *pair)


def first_gradients(entry: Entry, sample: Sample) -> None:
    _gradients(entry, sample, 1)


def second_gradients(entry: Entry, sample: Sample) -> None:
    _gradients(entry, sample, 2)


def refusal(entry: Entry, sample: Sample) -> None:
    try:
        bridge.call(_name_of(entry), *arguments_of(sample), **sample.kwargs)
    except (abi.WickError, abi.Unsupported):
        # What cannot even be put to Wick is refused too.
        return
    raise AssertionError("Wick accepts what PyTorch refuses")
