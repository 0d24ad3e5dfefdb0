"""The rows op-…: every op of PyTorch's op_db that Wick has, against eager PyTorch.

Both sides are called from this process, Wick through its C ABI and conformance's renames.
"""

import operator
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_uint64
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import abi
import torch
from checks import UNSET_OR_RANDOM
from harness import SETTLE_SECONDS, Timer, timer_of
from linalg_cases import UNIQUE
from op_cases import CASES, OTHER_DTYPES, UNTIMED, Maker
from prepared_call import PreparedCall, PreparedGradient
from renames import has_op, translate
from report import Measurement
from torch import Tensor
from torch.testing._internal import common_methods_invocations
from torch.utils._pytree import tree_leaves, tree_map_only

ROUNDS = 5
ROUND_SECONDS = 0.004
# Each side runs a round of this many rows at a time, so that they share one wait for the other
# side's threads to fall asleep.
BATCH = 48
PREFIX = "nn.functional."
# The table's entries for these would first make a copy, or multiply two factors.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    "zero_": Tensor.zero_,
    "pca_lowrank": torch.pca_lowrank,
    "svd_lowrank": torch.svd_lowrank,
}


@dataclass(frozen=True)
class OpRow:
    case: str
    maker: Maker

    @property
    def entry(self) -> Any:
        name = self.case.partition(":")[0]
        return _entries().get(name) or _entries()[PREFIX + name]

    @property
    def name(self) -> str:
        dtype = str(self.maker.dtype).removeprefix("torch.")
        parts = ["op", self.case.removeprefix("nn.").replace(":", "-")]
        parts += [dtype] * (dtype != "float32") + ["cl"] * self.maker.channels_last
        return "-".join(parts + ["grad"] * self.maker.requires_grad)


@cache
def _entries() -> dict[str, Any]:
    """The plainest entry of each name that Wick has."""
    # The table's random ops would spend most of their time in seeding the generator.
    vars(common_methods_invocations)["wrapper_set_seed"] = operator.call
    entries = sorted(common_methods_invocations.op_db, key=lambda e: not e.variant_test_name)
    return {entry.name: entry for entry in entries if has_op(entry.name)}


def _tensors_in(tree: object) -> list[Tensor]:
    return [x for x in tree_leaves(tree) if isinstance(x, Tensor)]


def _variants_of(case: str) -> Iterator[OpRow]:
    plain = OpRow(case, Maker())
    inputs = _tensors_in(CASES[case](Maker(requires_grad=True)))
    has_images = any(x.dim() > 3 for x in inputs)
    has_gradient = plain.entry.supports_autograd and any(x.requires_grad for x in inputs)
    for channels_last in {False, has_images}:
        for requires_grad in {False, has_gradient}:
            yield replace(plain, maker=Maker(torch.float32, channels_last, requires_grad))
    for dtype, cases in OTHER_DTYPES.items():
        if case in cases.split():
            yield replace(plain, maker=Maker(dtype))


def op_rows() -> dict[str, OpRow]:
    rows = [row for case in CASES for row in _variants_of(case)]
    if missing := _entries().keys() - UNTIMED - {row.entry.name for row in rows}:
        sys.exit(f"op_cases.py has no case for {', '.join(sorted(missing))}")
    return {row.name: row for row in rows}


def _is_view(y: Tensor, inputs: list[Tensor]) -> bool:
    return any(y.untyped_storage().data_ptr() == x.untyped_storage().data_ptr() for x in inputs)


def _owned_by_wick(x: Tensor) -> abi.Handle:
    """A copy, as Wick prepacks no weight whose memory it shares with another library."""
    copy = abi.call("clone", {"x": abi.from_torch(x)})
    assert isinstance(copy, abi.Handle)
    abi.invoke("tensor_set_requires_grad", *map(c_uint64, (copy.number, x.requires_grad)))
    return copy


class Sides:
    """The same work for both libraries. Each gives its results, and then any gradients."""

    def __init__(self, row: OpRow) -> None:
        torch.manual_seed(0)
        self._args, self._kwargs = CASES[row.case](row.maker)
        self._function = FUNCTIONS.get(row.case, row.entry.op)
        inputs = _tensors_in((self._args, self._kwargs))
        self._leaves = [x for x in inputs if x.requires_grad]
        handles = {id(x): _owned_by_wick(x) for x in inputs}
        given = tree_map_only(Tensor, lambda x: handles[id(x)], (self._args, self._kwargs))
        op, arguments, _ = translate(row.entry.name, *given)
        self._call = PreparedCall(op, arguments)
        self._copy = PreparedCall("clone", {"x": abi.Handle(0), "memory_format": "contiguous"})

        results = _tensors_in(self._function(*self._args, **self._kwargs))
        self._in_place = op.endswith("_")
        self._copies = any(_is_view(y, inputs) for y in results)
        # PyTorch conjugates lazily, in the copy, where Wick does so at once.
        self._wick_copies = self._copies and row.case != "conj"
        self._upstream = [torch.randn_like(y) for y in self._forward() if y.requires_grad]
        self._gradient = PreparedGradient(
            [handles[id(x)] for x in self._leaves], [_owned_by_wick(x) for x in self._upstream]
        )

    def _forward(self) -> list[Tensor]:
        result = self._function(*self._args, **self._kwargs)
        if self._in_place:
            return []
        results = [result] if isinstance(result, Tensor) else _tensors_in(result)
        if self._copies:
            return [y.clone(memory_format=torch.contiguous_format) for y in results]
        return results

    def theirs(self) -> list[Tensor]:
        results = self._forward()
        if not self._upstream:
            return results
        outputs = results[: len(self._upstream)]
        return [*results, *torch.autograd.grad(outputs, self._leaves, self._upstream)]

    def ours(self) -> list[int]:
        """The handles belong to the open scope."""
        results = self._call()
        for i, view in enumerate(results if self._wick_copies else ()):
            self._copy.values[0].integer = view
            results[i] = self._copy()[0]
        return results + self._gradient(results) if self._upstream else results

    def run_ours(self) -> None:
        abi.LIBRARY.wick_scope_begin(None)
        self.ours()
        abi.LIBRARY.wick_scope_end()


def _check_agreement(row: OpRow, sides: Sides) -> None:
    with abi.scope():
        ours = [abi.to_torch(abi.Handle(number)) for number in sides.ours() if number]
    drawn = row.entry.name.startswith((*UNSET_OR_RANDOM, "normal")) or "dropout" in row.case
    unique: Callable[..., Sequence[Tensor]] = UNIQUE.get(row.entry.name, lambda *results: results)
    for actual, expected in zip(unique(*ours), unique(*sides.theirs()), strict=True):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), row.name
        if drawn:
            continue
        rtol = atol = 0.0
        if expected.is_floating_point() or expected.is_complex():
            # Sums of many terms differ by rounding, in proportion to the largest of their kind.
            rtol = max(
                1e-3 if row.maker.requires_grad else 1e-4, 2 * torch.finfo(expected.dtype).eps
            )
            atol = rtol * float(expected.detach().abs().max())
        torch.testing.assert_close(
            actual, expected.detach(), rtol=rtol, atol=atol, msg=lambda why: f"{row.name}: {why}"
        )


def _short_rounds(timer: Timer) -> Callable[[], float]:
    count = 0

    def one_round() -> float:
        nonlocal count
        # An untimed run wakes the threads and fills the cache. A long run needs neither.
        seconds = timer(1)
        count = count or max(1, round(ROUND_SECONDS / min(seconds, timer(1))))
        return seconds if seconds > 5 * ROUND_SECONDS else timer(count)

    return one_round


def _measure_batch(rows: list[OpRow], rounds: int) -> list[Measurement]:
    measured = [Measurement("PyTorch (eager)") for _ in rows]
    with abi.scope():
        ours, theirs = [], []
        for row in rows:
            sides = Sides(row)
            _check_agreement(row, sides)
            ours.append(_short_rounds(timer_of(sides.run_ours)))
            theirs.append(_short_rounds(timer_of(sides.theirs)))
        for _ in range(rounds):
            for row, own, peer in zip(rows, measured, theirs, strict=True):
                with torch.inference_mode(not row.maker.requires_grad):
                    own.peer_seconds.append(peer())
            time.sleep(SETTLE_SECONDS)
            for own, wick in zip(measured, ours, strict=True):
                own.wick_seconds.append(wick())
    return measured


def measure_ops(rows: list[OpRow], rounds: int = ROUNDS) -> dict[str, Measurement]:
    warnings.simplefilter("ignore")
    batches = (rows[i : i + BATCH] for i in range(0, len(rows), BATCH))
    measured = [own for batch in batches for own in _measure_batch(batch, rounds)]
    return {row.name: own for row, own in zip(rows, measured, strict=True)}
