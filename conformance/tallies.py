"""Runs a list of checks, each in a scope of its own, and counts them by subject."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable

import abi
import torch

Check = Callable[[], None]


def run_checks(checks: Iterable[tuple[str, str, Check]]) -> str | None:
    """Each check has a subject and a description. The result is for `sys.exit`."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    passes, failures = Counter[str](), 0
    for subject, description, check in checks:
        try:
            with abi.scope():
                check()
            passes[subject] += 1
        except (AssertionError, abi.WickError) as error:
            failures += 1
            print(f"{subject}, {description}: {' '.join(str(error).split())}")
    print("Passed:", ", ".join(f"{count} of {subject}" for subject, count in passes.items()))
    return f"{failures} failed." if failures else None
