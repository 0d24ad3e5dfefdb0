"""Compares the distributions with torch.distributions: values, gradients, samples and refusals."""

import ctypes
import itertools
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import abi
import numpy as np
import torch
from torch import Tensor

PROPERTIES = ("entropy", "mean", "mode", "variance", "stddev")
DERIVED = ("probs", "logits", "scale_tril", "covariance_matrix", "precision_matrix")
# A difference may be this fraction of 1 plus the expected magnitude. PyTorch's trigamma, which is
# in the gradients of many entropies, is itself only good to about 1e-9.
TOLERANCES = {torch.float64: 1e-11, torch.float32: 1e-4}
GRADIENT_TOLERANCES = {torch.float64: 1e-7, torch.float32: 1e-3}
DRAWS = 20_000
# Two samples of one distribution exceed this scaled Kolmogorov-Smirnov distance once in 100,000.
KS_LIMIT = 2.47

T = TypeVar("T")
Shape = tuple[int, ...]
Tensors = dict[str, Tensor]


@dataclass(frozen=True)
class Case:
    kind: str
    parameters: Tensors

    def __str__(self) -> str:
        listed = (f"{name}={list(x.shape)} {x.dtype}" for name, x in self.parameters.items())
        return f"{self.kind}({', '.join(listed)})"

    def in_torch(self) -> torch.distributions.Distribution:
        made: torch.distributions.Distribution
        made = getattr(torch.distributions, self.kind)(**self.parameters)
        return made


def cases(first: Shape, second: Shape, dtype: torch.dtype) -> Iterator[Case]:
    """Each way to make each family. Its first parameter has one batch shape, the rest another."""

    def between(low: float, high: float, *shape: int) -> Tensor:
        return torch.empty(shape, dtype=dtype).uniform_(low, high)

    positive, real = partial(between, 0.3, 4), partial(between, -2, 2)
    for kind in ("Normal", "LogNormal"):
        yield Case(kind, {"loc": real(*first), "scale": between(0.3, 1.5, *second)})
    yield Case("StudentT", {"df": positive(*first), "loc": real(*second), "scale": positive()})
    # These lie inside the unit interval, around it, and across its ends.
    for low, high in (((0.1, 0.4), (0.6, 0.9)), ((-1, -0.1), (1.1, 2)), ((-0.3, 0.3), (0.7, 1.3))):
        yield Case("Uniform", {"low": between(*low, *first), "high": between(*high, *second)})
    for kind in ("Exponential", "Poisson"):
        yield Case(kind, {"rate": positive(*first)})
    yield Case("Poisson", {"rate": between(8, 40, *first)})
    yield Case("Gamma", {"concentration": positive(*first), "rate": positive(*second)})
    yield Case("Beta", {"concentration1": positive(*first), "concentration0": positive(*second)})
    yield Case("Dirichlet", {"concentration": positive(*first, 4)})
    yield Case("Dirichlet", {"concentration": between(0.2, 0.9, *first, 4)})
    yield Case("Bernoulli", {"probs": between(0.05, 0.95, *first)})
    yield Case("Bernoulli", {"logits": real(*first)})
    yield Case("Categorical", {"probs": positive(*first, 5)})
    yield Case("Categorical", {"logits": real(*first, 5)})
    factor = between(-0.5, 0.5, *second, 3, 3).tril(-1) + between(1, 2, *second, 3).diag_embed()
    yield Case("MultivariateNormal", {"loc": real(*first, 3), "scale_tril": factor})
    for name in ("covariance_matrix", "precision_matrix"):
        yield Case("MultivariateNormal", {"loc": real(*first, 3), name: factor @ factor.mT})


def case_of(kind: str, **parameters: object) -> Case:
    return Case(kind, {k: torch.tensor(v, dtype=torch.float64) for k, v in parameters.items()})


def certainties() -> Iterator[Case]:
    """Cases with outcomes that cannot happen. Their gradients are not all defined."""
    yield case_of("Bernoulli", probs=[0, 0.5, 1])
    yield case_of("Bernoulli", probs=[1, 0, 1])
    yield case_of("Categorical", probs=[[0, 1, 3], [1, 0, 0]])
    yield case_of("Categorical", logits=[[-math.inf, 1, 3], [0, -math.inf, 2]])


def bad_cases() -> Iterator[Case]:
    nan, eye = math.nan, [[1, 0], [0, 1]]
    for kind in ("Normal", "LogNormal"):
        yield from (case_of(kind, loc=loc, scale=scale) for loc, scale in ((0, 0), (nan, 1)))
    yield case_of("Normal", loc=[0, 0], scale=[1, 1, 1])
    yield from (case_of("StudentT", df=df, scale=scale) for df, scale in ((0, 1), (1, -1)))
    yield case_of("Uniform", low=1, high=1)
    yield from (case_of("Exponential", rate=0), case_of("Poisson", rate=-1))
    for a, b in ((0, 1), (1, nan)):
        yield case_of("Gamma", concentration=a, rate=b)
        yield case_of("Beta", concentration1=a, concentration0=b)
        yield case_of("Dirichlet", concentration=[a, b])
    yield case_of("Dirichlet", concentration=1)
    for kind in ("Bernoulli", "Categorical"):
        yield from (case_of(kind), case_of(kind, probs=[0.5], logits=[0]))
        yield from (case_of(kind, probs=[-0.5, 1]), case_of(kind, logits=[nan, 0]))
    yield case_of("Categorical", probs=[0, 0])
    yield case_of("Categorical", logits=[-math.inf, -math.inf])
    multivariate = partial(case_of, "MultivariateNormal", loc=[0, 0])
    yield from (multivariate(), multivariate(covariance_matrix=eye, scale_tril=eye))
    for name in ("covariance_matrix", "precision_matrix", "scale_tril"):
        for matrix in ([[2, 1], [0, 2]], [[1, 0], [0, -1]], [1, 1]):
            yield multivariate(**{name: matrix})


def packed(arguments: dict[str, object], kept: list[object]) -> abi.List:
    values = abi.pack_arguments(arguments, kept)
    kept.append(values)
    return abi.List(ctypes.addressof(values), len(values))


def invoke(function: str, *parts: tuple[str, dict[str, object]]) -> abi.Handle:
    """Both C functions take two names, each with a list of arguments."""
    kept: list[object] = []
    result = ctypes.c_uint64()
    arguments = (item for name, given in parts for item in (name.encode(), packed(given, kept)))
    abi.invoke(function, *arguments, ctypes.byref(result))
    return abi.Handle(result.value)


@dataclass(frozen=True)
class Question:
    """A method of one distribution, perhaps at a value, or the divergence of two."""

    method: str
    cases: tuple[Case, ...]
    value: Tensor | None = None

    def __str__(self) -> str:
        at = "" if self.value is None else f" at {list(self.value.shape)}"
        return f"{self.method} of {' and '.join(map(str, self.cases))}{at}"

    def has(self, parameter: str) -> bool:
        return any(parameter in case.parameters for case in self.cases)

    def inputs(self) -> list[Tensor]:
        parameters = [x for case in self.cases for x in case.parameters.values()]
        return parameters + ([] if self.value is None else [self.value])

    def _parts(self, inputs: list[T]) -> tuple[list[dict[str, T]], list[T]]:
        rest = iter(inputs)
        return [{name: next(rest) for name in case.parameters} for case in self.cases], list(rest)

    def ask_torch(self, inputs: list[Tensor]) -> Tensor:
        parameters, value = self._parts(inputs)
        made = [Case(c.kind, p).in_torch() for c, p in zip(self.cases, parameters, strict=True)]
        if self.method == "kl_divergence":
            # Some of PyTorch's formulas do not broadcast by themselves.
            batch = np.broadcast_shapes(*(each.batch_shape for each in made))
            return torch.distributions.kl_divergence(*(each.expand(batch) for each in made))
        found = getattr(made[0], self.method)
        answer: Tensor = found(*value) if callable(found) else found
        return answer

    def ask_wick(self, inputs: list[abi.Handle]) -> abi.Handle:
        parameters, value = self._parts(list[object](inputs))
        parts = [(c.kind, p) for c, p in zip(self.cases, parameters, strict=True)]
        if self.method == "kl_divergence":
            return invoke("kl_divergence", *parts)
        arguments = {"value": value[0]} if value else {}
        return invoke("distribution_call", *parts, (self.method, arguments))


def difference(got: Tensor, expected: Tensor, tolerance: float) -> str | None:
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return f"it is {got.shape} {got.dtype}, not {expected.shape} {expected.dtype}"
    if torch.allclose(got, expected, tolerance, tolerance, equal_nan=True):
        return None
    return f"it is {got.flatten()[:6]}, not {expected.flatten()[:6]}"


def refusal(ask: Callable[[], object]) -> str | None:
    try:
        ask()
    except abi.WickError:
        return None
    return "PyTorch refuses it, but Wick does not"


def compare(question: Question, gradients: bool, tally: Counter[str]) -> str | None:
    """Returns what is wrong, if anything."""
    given = question.inputs()
    inputs = [x.clone().requires_grad_(gradients and x.is_floating_point()) for x in given]
    if (question.method, question.cases[0].kind) == ("cdf", "Gamma"):
        # PyTorch has no gradient in the concentration. The C++ tests check Wick's by differences.
        inputs[0].requires_grad_(False)
    handles = [abi.from_torch(x, x.requires_grad) for x in inputs]
    try:
        expected = question.ask_torch(inputs)
    except (NotImplementedError, AttributeError, ValueError, RuntimeError):
        tally["refusals"] += 1
        return refusal(lambda: question.ask_wick(handles))
    tally["divergences" if len(question.cases) == 2 else "values"] += 1
    answer = question.ask_wick(handles)
    dtype = given[0].dtype
    if wrong := difference(abi.to_torch(answer), expected.detach(), TOLERANCES[dtype]):
        return wrong
    if not expected.requires_grad or not expected.isfinite().all():
        return None
    if not abi.requires_grad(answer):
        return "it has no gradient"
    upstream = torch.randn_like(expected)
    wanted = [(x, h) for x, h in zip(inputs, handles, strict=True) if x.requires_grad]
    theirs = torch.autograd.grad(expected, [x for x, _ in wanted], upstream, materialize_grads=True)
    ours = abi.grad([answer], [h for _, h in wanted], [abi.from_torch(upstream)], again=False)
    for place, (handle, gradient) in enumerate(zip(ours, theirs, strict=True)):
        tally["gradients"] += 1
        got = abi.to_torch(handle) if handle else torch.zeros_like(gradient)
        # PyTorch gives the unread triangle of this factor a gradient, though nothing depends on it.
        if question.method == "precision_matrix" and place == 1 and question.has("scale_tril"):
            gradient.tril_()
        if wrong := difference(got, gradient, GRADIENT_TOLERANCES[dtype]):
            return f"in gradient {place}, {wrong}"
    return None


def questions_of(case: Case) -> Iterator[Question]:
    yield from (Question(method, (case,)) for method in (*PROPERTIES, *DERIVED))
    made = case.in_torch()
    samples = made.sample((2,))
    # The last of these broadcasts against the batch, so it may be outside a uniform's support.
    for value in (samples, samples[0], samples[(0,) * (1 + len(made.batch_shape))]):
        yield from (Question(method, (case,), value) for method in ("log_prob", "cdf"))
    yield Question("icdf", (case,), torch.rand(samples.shape, dtype=torch.float64).to(samples))


def edge_questions(case: Case) -> Iterator[Question]:
    """Values at the ends of the supports and beyond them, and one of the wrong shape."""
    made = case.in_torch()
    dtype = next(iter(case.parameters.values())).dtype
    for number in (-1, 0, 0.25, 1, 5, math.nan):
        yield Question("log_prob", (case,), torch.full(made.event_shape, number, dtype=dtype))
    yield Question("log_prob", (case,), torch.ones(7, dtype=dtype))


def all_questions() -> Iterator[tuple[Question, bool]]:
    """Each question, and whether to compare its gradients."""
    for dtype in TOLERANCES:
        for first, second in (((), ()), ((2, 3), ()), ((3,), (2, 1))):
            made = list(cases(first, second, dtype))
            for case in made:
                yield from ((question, True) for question in questions_of(case))
                yield from ((question, False) for question in edge_questions(case))
            for pair in itertools.product(made, cases(second, first, dtype)):
                yield Question("kl_divergence", pair), True
    for case in certainties():
        yield from ((q, False) for q in (*questions_of(case), *edge_questions(case)))
    for pair in itertools.product(certainties(), certainties()):
        yield Question("kl_divergence", pair), False
    yield from ((Question("mean", (case,)), False) for case in bad_cases())


def ks_distance(first: Tensor, second: Tensor) -> float:
    """The largest gap between the two samples' distribution functions, over the columns."""
    a, b = (x.reshape(DRAWS, -1).T.double().sort().values.contiguous() for x in (first, second))
    points = torch.cat([a, b], 1)
    gaps = torch.searchsorted(a, points, right=True) - torch.searchsorted(b, points, right=True)
    return gaps.abs().max().item() / DRAWS * math.sqrt(DRAWS / 2)


def compare_samples(case: Case) -> str | None:
    made = case.in_torch()
    given: dict[str, object] = {k: abi.from_torch(x, True) for k, x in case.parameters.items()}

    def draw(method: str) -> abi.Handle:
        return invoke("distribution_call", (case.kind, given), (method, {"sample_shape": [DRAWS]}))

    if abi.requires_grad(sample := draw("sample")):
        return "a sample has a gradient"
    ours, theirs = abi.to_torch(sample), made.sample((DRAWS,))
    if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
        return f"its samples are {ours.shape} {ours.dtype}, not {theirs.shape} {theirs.dtype}"
    # The log-probabilities show the dependence between the elements of an event.
    for pair in ((ours, theirs), (made.log_prob(ours), made.log_prob(theirs))):
        if (distance := ks_distance(*pair)) > KS_LIMIT:
            return f"its samples are {distance:.2f} from PyTorch's"
    if not made.has_rsample:
        return refusal(lambda: draw("rsample"))
    return None if abi.requires_grad(draw("rsample")) else "rsample has no gradient"


def main() -> int:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    abi.invoke("generator_set_state", *(ctypes.c_uint64(number) for number in (0, 1, 0)))
    tally: Counter[str] = Counter()
    checks = [(str(q), partial(compare, q, gradients, tally)) for q, gradients in all_questions()]
    for case in (case for dtype in TOLERANCES for case in cases((3,), (2, 1), dtype)):
        tally["tests of fit"] += 1
        checks.append((f"sample of {case}", partial(compare_samples, case)))
    failures = 0
    for name, check in checks:
        try:
            with abi.scope():
                wrong = check()
        except abi.WickError as error:
            wrong = str(error)
        if wrong:
            failures += 1
            print(f"{name}: {wrong}")
    counts = ", ".join(f"{count} {name}" for name, count in sorted(tally.items()))
    print(f"distributions: {counts}; {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
