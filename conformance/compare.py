"""Runs PyTorch's own table of ops against Wick. `make conformance` calls it."""

import argparse
import json
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from multiprocessing import get_context
from pathlib import Path

import abi
import checks
import torch
from checks import Entry, Sample
from differences import Case, excuse
from invariants import with_recipe
from renames import has_op
from special_values import special_samples
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map_only

IN_FULL = (torch.float32, torch.int64)
MOST_SKIPPED = 0.1
Check = Callable[[Entry, Sample], None]
Cases = Iterator[tuple[Check, torch.dtype, Sample]]


@dataclass
class Tally:
    name: str
    passed: int = 0
    skips: Counter[str] = field(default_factory=Counter)
    undesigned_skips: int = 0
    failures: list[str] = field(default_factory=list)


def dtypes_of(entry: Entry) -> list[torch.dtype]:
    return [dtype for dtype in abi.DTYPES if entry.supports_dtype(dtype, "cpu")]


def special_cases(entry: Entry) -> Cases:
    for dtype in dtypes_of(entry):
        yield from ((checks.special, dtype, sample) for sample in special_samples(entry, dtype))
        if dtype in IN_FULL:
            yield from ((checks.overlapping, dtype, s) for s in entry.sample_inputs("cpu", dtype))


def table_cases(every: int, entry: Entry) -> Cases:
    for dtype in dtypes_of(entry):
        step = 1 if dtype in IN_FULL else every
        # An entry's reference inputs start with its samples.
        for sample in islice(entry.reference_inputs("cpu", dtype), 0, None, step):
            yield checks.values, dtype, sample
        for check in (checks.noncontiguous, checks.in_place):
            for sample in islice(entry.sample_inputs("cpu", dtype), 0, None, step):
                yield check, dtype, sample
        if entry.supports_autograd and dtype in (torch.float64, torch.complex128):
            for sample in entry.sample_inputs("cpu", dtype, requires_grad=True):
                yield checks.first_gradients, dtype, sample
                yield checks.second_gradients, dtype, sample
    if entry.error_inputs_func is not None:
        for error in entry.error_inputs("cpu"):
            yield checks.refusal, torch.float32, error.sample_input


def conjugated_now(sample: Sample) -> Sample:
    """DLPack cannot pass a tensor that is lazily conjugated."""
    sample.input, sample.args = tree_map_only(
        torch.Tensor, torch.resolve_conj, (sample.input, sample.args)
    )
    return sample


def run_entry(cases_of: Callable[[Entry], Cases], number: int) -> Tally:
    entry = op_db[number]
    tally = Tally(entry.full_name)
    if not has_op(entry.name):
        return tally
    entry = with_recipe(entry)
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    # The table seeds before each sample, and for each absent GPU that formats the whole stack.
    torch.manual_seed = torch.default_generator.manual_seed
    torch.manual_seed(0)
    for check, dtype, given in cases_of(entry):
        sample = conjugated_now(given)
        try:
            check(entry, sample)
            tally.passed += 1
        except checks.NoReference:
            continue
        except (AssertionError, abi.WickError, abi.Unsupported) as error:
            message = " ".join(str(error).split())
            case = Case(entry, check.__name__, dtype, sample, message)
            if rule := excuse(case):
                tally.skips[rule.reason] += 1
                tally.undesigned_skips += not rule.designed
            else:
                tally.failures.append(f"{case.check}, {dtype}: {message}\n    {sample.summary()}")
    return tally


def report(title: str, tallies: list[Tally], shown: int) -> int:
    """Gives the number of failures."""
    skips = sum((tally.skips for tally in tallies), Counter[str]())
    passed, failed = sum(t.passed for t in tallies), sum(len(t.failures) for t in tallies)
    present = sum(tally.passed > 0 for tally in tallies)
    print(f"{title}: {present} entries, {passed} passed, {failed} failed, {skips.total()} skipped")
    for reason, count in skips.most_common():
        print(f"{count:6} skipped: {reason}")
    for tally in tallies:
        for failure in tally.failures[:shown]:
            print(f"{tally.name} ({len(tally.failures)} failed): {failure}")
    return failed


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="where the JSON goes")
    parser.add_argument("--ops", default="", help="names with commas between; the default is all")
    parser.add_argument("--every", type=int, default=1, help="thins out all but float32 and int64")
    parser.add_argument("--shown", type=int, default=3, help="the failures to print for each op")
    arguments = parser.parse_args()
    names = set(filter(None, arguments.ops.split(",")))
    if unknown := names - {entry.name for entry in op_db}:
        parser.error(f"op_db has no {', '.join(unknown)}")
    numbers = [i for i, entry in enumerate(op_db) if not names or entry.name in names]
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        tallies = list(pool.map(partial(run_entry, partial(table_cases, arguments.every)), numbers))
        specials = list(pool.map(partial(run_entry, special_cases), numbers))

    records = [
        {
            "name": t.name,
            "passed": t.passed,
            "failed": len(t.failures),
            "skipped": t.skips.total(),
        }
        for t in tallies
    ]
    arguments.output.write_text(json.dumps(records, indent=1) + "\n")
    failed = report("op_db", tallies, arguments.shown)
    failed += report("special values and overlaps", specials, arguments.shown)
    # Excuses must stay rare, except where they are the design. An op's variants count together.
    room: dict[str, float] = {}
    for number, t in zip(numbers, tallies, strict=True):
        op = op_db[number].name
        allowed = MOST_SKIPPED * (t.passed + t.skips.total())
        room[op] = room.get(op, 0) + allowed - t.undesigned_skips
    excused = [op for op, left in room.items() if left < 0]
    if excused:
        return f"{failed} failed, and over {MOST_SKIPPED:.0%} were skipped in {', '.join(excused)}."
    return f"{failed} failed." if failed else None


if __name__ == "__main__":
    sys.exit(main())
