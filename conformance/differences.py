"""Every sample that is excused, and why. A rule is asked only about one that has not passed."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import bridge
import checks
import torch
from checks import Entry, Sample, arguments_of
from exact_values import EXACT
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
        forward = self.check in ("values", "special", "noncontiguous", "in_place")
        return forward and ("not close" in self.message or "not equal" in self.message)


@dataclass(frozen=True)
class Rule:
    """`names` are those of `op_db` without their prefix, or "*" for all."""

    names: str
    reason: str
    applies: Callable[[Case], bool]
    # Whether it follows from the design. Only such a rule may excuse much of an entry.
    designed: bool = False


def _says(*parts: str) -> Callable[[Case], bool]:
    return lambda case: any(part in case.message for part in parts)


def _takes_a_number(case: Case) -> bool:
    return case.check == "refusal" and not all(map(torch.is_tensor, arguments_of(case.sample)))


def _widen(x: Tensor) -> Tensor:
    inexact = x.is_floating_point() or x.is_complex()
    return x.to(torch.promote_types(x.dtype, torch.float64)) if inexact else x


def _beside_double(case: Case) -> tuple[Tensor, Tensor]:
    """Wick's results, and PyTorch's for the same inputs in float64 or complex128."""
    args, kwargs = arguments_of(case.sample), case.sample.kwargs
    wide_args, wide_kwargs = tree_map_only(Tensor, _widen, (args, kwargs))
    if "dtype" in kwargs:
        wide_kwargs["dtype"] = torch.promote_types(kwargs["dtype"], torch.float64)
    both = bridge.call(case.entry.name, *args, **kwargs), case.entry(*wide_args, **wide_kwargs)
    ours, exact = (
        torch.cat([y.flatten() for y in r]) if isinstance(r, list | tuple) else r for r in both
    )
    return ours, exact


def _agrees_in_double(case: Case, kept: Callable[..., Any]) -> bool:
    ours, exact = _beside_double(case)
    rtol, atol = torch.testing._comparison.default_tolerances(ours.dtype)
    rounded = _widen(exact.to(ours.dtype))
    close = torch.isclose(_widen(ours), rounded, rtol, atol, equal_nan=True)
    inputs = filter(torch.is_tensor, tree_leaves(arguments_of(case.sample)))
    return bool((close | ~kept(rounded, *map(_widen, inputs))).all())


def _is_more_exact(case: Case) -> bool:
    narrow = case.dtype not in (torch.double, torch.cdouble)
    return (
        narrow and case.compares_values and _agrees_in_double(case, lambda *_: torch.tensor(True))
    )


def _is_no_less_exact(case: Case) -> bool:
    if not case.compares_values:
        return False
    ours, exact = _beside_double(case)
    theirs = case.entry(*arguments_of(case.sample), **case.sample.kwargs)
    return bool((ours - exact).abs().max() <= (theirs - exact).abs().max())


def _rounds_a_float32_result(case: Case) -> bool:
    """Whether Wick's half floats are its float32 result, rounded, and that one is PyTorch's."""
    if case.dtype not in (torch.half, torch.bfloat16) or not case.compares_values:
        return False
    wide = case.sample.transform(lambda x: x.float() if torch.is_tensor(x) else x)
    try:
        checks.values(case.entry, wide)
    except AssertionError:
        return False
    ours, unrounded = (
        bridge.call(case.entry.name, *arguments_of(sample), **sample.kwargs)
        for sample in (case.sample, wide)
    )
    return torch.equal(ours, unrounded.to(case.dtype))


def _differs_only_beyond_the_finite(case: Case) -> bool:
    def finite(result: Tensor, *inputs: Tensor) -> Tensor:
        kept = result.isfinite()
        for x in inputs:
            # Only the input of an elementwise op lines up with its result.
            with suppress(RuntimeError):
                kept &= x.isfinite().expand_as(kept)
        return kept

    return case.dtype.is_complex and case.compares_values and _agrees_in_double(case, finite)


def _with_options(case: Case, **options: Any) -> Case:
    sample = copy(case.sample)
    sample.kwargs = sample.kwargs | options
    return replace(case, sample=sample)


def _is_more_exact_in_float32(case: Case) -> bool:
    """For a sample that names no dtype, and so has float32 results whichever one is checked."""
    return "dtype" not in case.sample.kwargs and _is_more_exact(
        replace(_with_options(case, dtype=torch.float32), dtype=torch.float32)
    )


def _passes_with_double_weights(case: Case) -> bool:
    weights = case.sample.kwargs.get("aweights")
    if weights is None or case.check == "refusal":
        return False
    try:
        getattr(checks, case.check)(
            case.entry, _with_options(case, aweights=weights.double()).sample
        )
    except AssertionError:
        return False
    return True


def _is_more_exact_once_limited(case: Case) -> bool:
    """For `max_norm`, which rounds the weight itself. PyTorch's call does that here."""
    case.entry(*arguments_of(case.sample), **case.sample.kwargs)
    return _is_more_exact(_with_options(case, max_norm=None))


def _is_finite_at_zero(case: Case) -> bool:
    x = case.sample.input
    if case.check != "second_gradients" or x.any() or "difference: nan" not in case.message:
        return False
    args, kwargs = arguments_of(case.sample), case.sample.kwargs
    upstreams = [[torch.ones_like(case.entry(*args, **kwargs))], [torch.ones_like(x)]]
    (second,) = bridge.gradients_of_order(case.entry.name, upstreams, args, kwargs)
    return second is None or bool(second.isfinite().all())


def _rounds_its_logits_once(case: Case) -> bool:
    """Whether Wick's loss is PyTorch's in double, of logits that were rounded to half floats."""
    if case.dtype not in (torch.half, torch.bfloat16) or not case.compares_values:
        return False
    (x, weight, target), options = tree_map_only(
        Tensor, _widen, (arguments_of(case.sample), case.sample.kwargs)
    )
    logits = torch.tensordot(x, weight, ([-1], [-1])) + options.pop("linear_bias", 0)
    options.pop("options", None)
    exact = torch.nn.functional.cross_entropy(logits.to(case.dtype).double(), target, **options)
    ours = bridge.call(case.entry.name, *arguments_of(case.sample), **case.sample.kwargs)
    rtol, atol = torch.testing._comparison.default_tolerances(case.dtype)
    return torch.allclose(ours.double(), exact, rtol, atol)


def _matching(a: Tensor, b: Tensor) -> Tensor:
    rtol, atol = torch.testing._comparison.default_tolerances(a.dtype)
    is_other_zero = (a == 0) & (b == 0) & (a.signbit() != b.signbit())
    return torch.isclose(a, b, rtol, atol, equal_nan=True) & ~is_other_zero


def _is_exact_where_it_differs(case: Case) -> bool:
    """Whether each element that is not PyTorch's is the function's true value or its limit."""
    if not (case.compares_values or "a zero has the other sign" in case.message):
        return False
    args, kwargs = arguments_of(case.sample), case.sample.kwargs
    ours, theirs = bridge.call(case.entry.name, *args, **kwargs), case.entry(*args, **kwargs)
    differs = ~_matching(ours, theirs)
    given = (*args, *kwargs.values())
    columns = (torch.as_tensor(x, dtype=torch.double).expand_as(ours)[differs] for x in given)
    try:
        exact = list(map(EXACT[case.entry.name], *(column.tolist() for column in columns)))
    except (ValueError, ArithmeticError):
        return False
    return bool(exact) and bool(_matching(ours[differs], ours.new_tensor(exact)).all())


def _has(found: Callable[[Tensor], Tensor]) -> Callable[[Case], bool]:
    """For a sample of special values with such an element in one of its tensors."""
    return lambda case: (
        case.check == "special"
        and any(found(x).any() for x in arguments_of(case.sample) if torch.is_tensor(x))
    )


# Where Wick differs on purpose. These count as skipped.
DIFFERENCES = [
    Rule(
        "*",
        "PyTorch rounds half floats on the way, and Wick agrees with its result in double",
        lambda case: (
            case.dtype in (torch.half, torch.bfloat16, torch.chalf) and _is_more_exact(case)
        ),
        designed=True,
    ),
    Rule(
        "matrix_exp",
        "Wick squares small matrices in double, and agrees with PyTorch's result in double",
        _is_more_exact,
        designed=True,
    ),
    Rule(
        "*", "PyTorch rounds on the way, and Wick agrees with its result in double", _is_more_exact
    ),
    Rule(
        "*",
        "a complex infinity or NaN goes in or comes out, where PyTorch's own kernels disagree",
        _differs_only_beyond_the_finite,
    ),
    Rule("*", "Wick takes a number wherever it can take a 0-d tensor", _takes_a_number),
    Rule("where", "Wick has no complex bfloat16, and gives complex64", _says("bcomplex32")),
    Rule(
        "grid_sample interpolate",
        "PyTorch weighs the pixels in half floats, and Wick agrees with its result in float32",
        _rounds_a_float32_result,
        designed=True,
    ),
    Rule(
        "conv_transpose3d",
        "the terms are added in another order, which is no further from the result in double",
        _is_no_less_exact,
    ),
    Rule(
        " ".join(f"adaptive_{kind}_pool{axes}d" for kind in ("avg", "max") for axes in (1, 2, 3)),
        "a size of -1 stands for Python's None",
        lambda case: case.check == "refusal" and -1 in case.sample.kwargs["output_size"],
    ),
    Rule(
        "cov",
        "PyTorch sums float32 weights in float32, and Wick agrees with it for float64 ones",
        _passes_with_double_weights,
    ),
    Rule(
        "embedding_bag",
        "PyTorch rounds a bag's terms, and Wick agrees with its result in double",
        _is_more_exact_once_limited,
    ),
    Rule(
        "linalg.norm",
        "PyTorch's second derivative of a norm at zero is NaN, and Wick's is finite",
        _is_finite_at_zero,
    ),
    Rule("conj mH", "conj copies", _says("only one side gives a view"), designed=True),
    Rule(
        "linear_cross_entropy",
        "Wick rounds each logit to a half float once, where PyTorch does so twice or never",
        _rounds_its_logits_once,
    ),
    Rule(
        "signal.windows.kaiser",
        "PyTorch overflows float32 at a large beta, and Wick agrees with its result in double",
        _is_more_exact_in_float32,
    ),
    Rule(
        "gradient",
        "a list of one spacing is that number, which serves all dimensions",
        lambda case: case.check == "refusal" and case.sample.kwargs.get("spacing") == [0.1],
    ),
    Rule(
        "addcmul cumsum fmax fmin hardtanh kthvalue lerp logcumsumexp logsigmoid mode nanmean "
        "relu6 softshrink sort topk",
        "the sign of a zero follows from which of two level values is taken, or from an underflow",
        _says("a zero has the other sign"),
    ),
    Rule(
        " ".join(EXACT),
        "PyTorch is wrong at a pole, an infinity, a denormal or -0, and Wick has the true value",
        _is_exact_where_it_differs,
    ),
    Rule(
        "fmod remainder",
        "PyTorch gives NaN where the quotient overflows, and Wick the remainder",
        _has(lambda x: (x != 0) & (x.double().abs() < torch.finfo(torch.double).tiny)),
    ),
    Rule(
        "std_mean var_mean",
        "the mean beside an infinity is that of `mean`, where PyTorch's is NaN",
        _has(torch.isinf),
    ),
    Rule(
        "prod", "whether an underflow meets an infinity follows from the order", _has(torch.isinf)
    ),
    Rule(
        "mode", "PyTorch has no order for NaN here, and Wick counts all as one", _has(torch.isnan)
    ),
    Rule(
        "gcd",
        "PyTorch's divisor of the lowest integer can be negative",
        lambda case: any((x == torch.iinfo(x.dtype).min).any() for x in arguments_of(case.sample)),
    ),
]

# For optim_db: a part of the message of a case that has not passed, and why it is skipped.
OPTIMIZER_DIFFERENCES = {
    "torch.sparse_coo": "No tensor is sparse, so no parameter can be",
    "lr cannot be a tensor": "A rate is a number. A captured graph reads it anew at each replay",
    "parameters that are no list of tensors": "Parameters are a list, and have no names",
}


def excuse(case: Case) -> Rule | None:
    names = {"*", case.entry.name.removeprefix("nn.functional.")}
    rules = (rule for rule in DIFFERENCES if names & set(rule.names.split()))
    return next((rule for rule in rules if rule.applies(case)), None)


class GradientsDiffer(AssertionError):
    """For each gradient that differs, it has how far Wick's and PyTorch's are from float64's."""

    def __init__(self, message: str, errors: list[tuple[float, float]]) -> None:
        super().__init__(message)
        self.errors = errors


def excuse_for_module(error: Exception) -> str | None:
    if isinstance(error, GradientsDiffer) and all(a <= 4 * b for a, b in error.errors):
        return "a float32 gradient is within 4 times PyTorch's own rounding error"
    return None
