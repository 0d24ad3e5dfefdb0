"""Every sample that is excused, and why. A rule is asked only about one that has not passed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bridge
import torch
from checks import Entry, Sample, arguments_of, values
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only


@dataclass(frozen=True)
class Case:
    entry: Entry
    check: str
    dtype: torch.dtype
    sample: Sample
    message: str

    @property
    def compares_values(self) -> bool:
        return self.check in ("values", "noncontiguous", "in_place") and "not close" in self.message


@dataclass(frozen=True)
class Rule:
    """`names` are those of `op_db` without their prefix, or "*" for all."""

    names: str
    reason: str
    applies: Callable[[Case], bool]


def _says(*parts: str) -> Callable[[Case], bool]:
    return lambda case: any(part in case.message for part in parts)


def _takes_a_number(case: Case) -> bool:
    return case.check == "refusal" and not all(map(torch.is_tensor, arguments_of(case.sample)))


def _agrees_in_double(case: Case, kept: Callable[..., Any]) -> bool:
    """Whether Wick agrees with what PyTorch gives for the same inputs in float64 or complex128."""

    def widen(x: Tensor) -> Tensor:
        inexact = x.is_floating_point() or x.is_complex()
        return x.to(torch.promote_types(x.dtype, torch.float64)) if inexact else x

    args, kwargs = arguments_of(case.sample), case.sample.kwargs
    wide_args, wide_kwargs = tree_map_only(Tensor, widen, (args, kwargs))
    if "dtype" in kwargs:
        wide_kwargs["dtype"] = torch.promote_types(kwargs["dtype"], torch.float64)
    exact = case.entry(*wide_args, **wide_kwargs)
    ours = bridge.call(case.entry.name, *args, **kwargs)
    rtol, atol = torch.testing._comparison.default_tolerances(ours.dtype)
    rounded = widen(exact.to(ours.dtype))
    close = torch.isclose(widen(ours), rounded, rtol, atol, equal_nan=True)
    return bool((close | ~kept(rounded, *filter(torch.is_tensor, tree_leaves(wide_args)))).all())


def _is_more_exact(case: Case) -> bool:
    narrow = case.dtype in (torch.half, torch.bfloat16, torch.chalf, torch.cfloat)
    return (
        narrow and case.compares_values and _agrees_in_double(case, lambda *_: torch.tensor(True))
    )


def _rounds_a_float32_result(case: Case) -> bool:
    """Whether Wick's half floats are its float32 result, rounded, and that one is PyTorch's."""
    if case.dtype not in (torch.half, torch.bfloat16) or not case.compares_values:
        return False
    wide = case.sample.transform(lambda x: x.float() if torch.is_tensor(x) else x)
    try:
        values(case.entry, wide)
    except AssertionError:
        return False
    ours, unrounded = (
        bridge.call(case.entry.name, *arguments_of(sample), **sample.kwargs)
        for sample in (case.sample, wide)
    )
    return torch.equal(ours, unrounded.to(case.dtype))


def _differs_only_beyond_the_finite(case: Case) -> bool:
    def finite(*tensors: Tensor) -> Tensor:
        return torch.stack(torch.broadcast_tensors(*map(torch.isfinite, tensors))).all(0)  # type: ignore[no-untyped-call]

    return case.dtype.is_complex and case.compares_values and _agrees_in_double(case, finite)


# Where Wick differs on purpose. These count as skipped.
DIFFERENCES = [
    Rule(
        "*", "PyTorch rounds on the way, and Wick agrees with its result in double", _is_more_exact
    ),
    Rule(
        "*",
        "a complex infinity or NaN goes in or comes out, where PyTorch's own kernels disagree",
        _differs_only_beyond_the_finite,
    ),
    Rule("*", "Wick takes a number wherever it can take a 0-d tensor", _takes_a_number),
    Rule("*", "DLPack cannot pass a tensor that is lazily conjugated", _says("lazily conjugated")),
    Rule(
        "grid_sample",
        "PyTorch finds the pixels in half floats, and Wick agrees with its result in float32",
        _rounds_a_float32_result,
    ),
    Rule("conj", "conj copies", _says("only one side gives a view")),
    Rule("batch_norm", "an input needs channels, even if it is empty", _says("...], not [0]")),
]

# What is not built yet. These count as failed, but do not fail the run.
GAPS: list[Rule] = []


def excuse(case: Case, rules: list[Rule]) -> str | None:
    names = {"*", case.entry.name.removeprefix("nn.functional.")}
    return next((r.reason for r in rules if names & set(r.names.split()) and r.applies(case)), None)
