"""Samples full of NaN, infinities, -0, denormals and integer extremes, which `op_db` has few of.

An elementwise op gets every combination of them. A reduction gets its own samples again, with
these values strewn in at several densities.
"""

import math
from collections.abc import Iterator
from itertools import islice, repeat

import torch
from checks import Entry, Sample, arguments_of
from torch import Tensor
from torch.testing._internal.opinfo import core
from torch.utils._pytree import tree_leaves, tree_map

# Those that the table does not mark as such.
ELEMENTWISE = (
    "addcdiv addcmul clamp gelu hardswish leaky_relu lerp logsigmoid masked_fill softplus where"
)
REDUCTIONS = (
    "aminmax argsort count_nonzero cummax cummin cumprod cumsum kthvalue log_softmax logcumsumexp "
    "logsumexp max median min mode prod quantile softmax sort std_mean topk var_mean"
)
# PyTorch's process dies of the lowest integer divided by -1. The C++ tests have that case.
DIVIDING = "div floor_divide fmod gcd lcm remainder"
DENSITIES = (0.02, 0.3, 1.0)


def special_values(dtype: torch.dtype) -> Tensor:
    if dtype.is_floating_point:
        info = torch.finfo(dtype)
        sizes = [0.0, info.tiny * info.eps, info.tiny / 2, 0.5, 1.0, 3.0, math.inf]
        return torch.tensor([math.nan, *sizes, *(-size for size in sizes)], dtype=dtype)
    low, high = torch.iinfo(dtype).min, torch.iinfo(dtype).max
    return torch.tensor([low, low + 1, high - 1, high, 0, 1, 2, -1 if low else 3], dtype=dtype)


def _replaced(sample: Sample, dtype: torch.dtype, tensors: Iterator[Tensor]) -> Sample:
    """The sample with its tensors of `dtype` replaced, in order."""
    (first, *rest), kwargs = tree_map(
        lambda x: next(tensors) if torch.is_tensor(x) and x.dtype == dtype else x,
        (arguments_of(sample), sample.kwargs),
    )
    return core.SampleInput(first, args=tuple(rest), kwargs=kwargs)  # type: ignore[no-untyped-call]


def _operands(sample: Sample, dtype: torch.dtype) -> list[Tensor]:
    leaves = tree_leaves((arguments_of(sample), sample.kwargs))
    return [x for x in leaves if torch.is_tensor(x) and x.dtype == dtype]


def _combinations(name: str, sample: Sample, dtype: torch.dtype) -> Iterator[Sample]:
    values = special_values(dtype)
    count = len(_operands(sample, dtype))
    # One operand comes three times, so that each value meets a whole vector and a partial one.
    rows = torch.cartesian_prod(*[values] * count) if count > 1 else values.repeat(3)[:, None]
    parts = [rows]
    if not dtype.is_floating_point and count == 2:
        if name in DIVIDING.split():
            # A common divisor of -1 can come from any other number.
            harmless = (rows.abs() != 1).all(1) & (name != "lcm")
            rows = rows[(rows != values[0]).all(1) | harmless]
        # One division by 0, or one negative power, is an error for the whole tensor.
        parts = [rows[rows[:, 1].double().sign() == sign] for sign in (1, 0, -1)]
    for part in parts:
        combined = _replaced(sample, dtype, iter(part.t().contiguous()))
        # A mask must broadcast to the new shape.
        yield _replaced(combined, torch.bool, repeat(torch.rand(len(part)) < 0.5))


def _strewn(sample: Sample, dtype: torch.dtype, density: float) -> Sample:
    values, (x, *others) = special_values(dtype), _operands(sample, dtype)
    drawn = values[torch.randint(len(values), x.shape)]
    return _replaced(sample, dtype, iter([drawn.where(torch.rand(x.shape) < density, x), *others]))


def special_samples(entry: Entry, dtype: torch.dtype) -> Iterator[Sample]:
    if dtype.is_complex or dtype == torch.bool:
        return
    name = entry.name.removeprefix("nn.functional.")
    samples = [s for s in entry.sample_inputs("cpu", dtype) if _operands(s, dtype)]
    is_binary = isinstance(entry, core.BinaryUfuncInfo)
    if is_binary or isinstance(entry, core.UnaryUfuncInfo) or name in ELEMENTWISE.split():
        # One for each way of calling it.
        forms = {(len(_operands(s, dtype)), len(s.args), *s.kwargs): s for s in samples}
        for sample in islice(forms.values(), 4):
            yield from _combinations(name, sample, dtype)
    elif isinstance(entry, core.ReductionOpInfo) or name in REDUCTIONS.split():
        larger = sorted(samples, key=lambda sample: -sample.input.numel())[:6]
        for density in DENSITIES:
            yield from (_strewn(sample, dtype, density) for sample in larger)
