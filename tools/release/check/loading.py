"""Checks how a binary loads its library: how fast, from where, and what it says when it cannot."""

import shutil
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.release.check.binaries import released_libraries
from tools.release.check.commands import SCRATCH, Machine, expect, report
from tools.release.platforms import Platform


def report_time(first_call: Path, machine: Machine) -> None:
    milliseconds = statistics.median(float(machine.run(first_call)) for _ in range(5))
    report(f"loading the library takes {milliseconds} ms (the median of 5)")


def expect_error(first_call: Path, machine: Machine, advice: str, **variables: str) -> None:
    printed = machine.having(variables).run(first_call, status=1)
    expect(advice in printed, f'the error does not say "{advice}":\n{printed}')


def check_chosen_libraries(platform: Platform, first_call: Path, machine: Machine) -> None:
    """WICK_LIBRARY overrides the embedded library, so a wrong one is an error."""
    for other, contents in released_libraries().items():
        name = f"{other.name}-{other.library}"
        (SCRATCH / name).write_bytes(contents)
        if other == platform:
            machine.run(first_call, WICK_LIBRARY=name)
        else:
            expect_error(first_call, machine, "or unset it", WICK_LIBRARY=name)
    expect_error(first_call, machine, "or unset it", WICK_LIBRARY="absent")
    report("WICK_LIBRARY loads this platform's library, and refuses each of the others")


def check_cache_file(platform: Platform, first_call: Path, machine: Machine, parent: Path) -> None:
    """The parent is the user's cache folder on that machine."""
    cache = parent / "wick-go"
    shutil.rmtree(cache, ignore_errors=True)
    library = released_libraries()[platform]

    def start_several() -> Path:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(machine.run, [first_call] * 4))
        files = [path for path in cache.rglob("*") if path.is_file()]
        expect([path.read_bytes() for path in files] == [library], f"the cache has {files}")
        return files[0]

    start_several().write_bytes(library[: len(library) // 2])
    start_several()
    report("four processes at once fill an empty cache, and mend a damaged one")
