"""Counts comparisons in which an error is measured against the largest expected value."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from abi import WickError

TOLERANCE = 1e-4

counts: Counter[str] = Counter()
largest: defaultdict[str, float] = defaultdict(float)
failures: list[str] = []


def fail(message: str) -> None:
    failures.append(message)
    print(f"FAILED {message}", flush=True)


def same(group: str, what: str, ours: object, theirs: object) -> bool:
    counts[group] += 1
    if ours != theirs:
        fail(f"{group}, {what}\n  Wick: {ours!r:.600}\n  peer: {theirs!r:.600}")
    return ours == theirs


def close(group: str, what: str, ours: object, theirs: object, least_scale: float = 0) -> None:
    """`least_scale` stands in for the largest value where the exact result is zero."""
    a, b = (torch.as_tensor(x).detach().double() for x in (ours, theirs))
    counts[group] += 1
    if a.shape != b.shape:
        fail(f"{group}, {what}: {list(a.shape)}, not {list(b.shape)}")
        return
    error = float((a - b).abs().max() / b.abs().max().clamp(min=least_scale))
    largest[group] = max(largest[group], error)
    if not error <= TOLERANCE:
        fail(f"{group}, {what}: off by {error:.1e}")


@contextmanager
def case(what: str) -> Iterator[None]:
    """An error from Wick fails this case, and lets the others run."""
    try:
        yield
    except WickError as error:
        fail(f"{what}: {error}")


def report(name: str) -> int:
    """Returns the exit status."""
    groups = ", ".join(
        f"{count} {group}" + (f" (within {largest[group]:.1e})" if group in largest else "")
        for group, count in counts.items()
    )
    print(f"{name}: {groups}; {len(failures)} differ")
    return int(bool(failures) or not counts)
