"""Times two builds of wick_bench in alternating rounds, on the train and infer rows."""

import argparse
import re
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from harness import check_agreement, count_for_a_round, timer_asking, worker
from rows import ROWS
from run import ROUNDS, write_inputs
from tensor_files import load_file


def compare(name: str, programs: list[str], folder: Path) -> None:
    inputs, _ = write_inputs(name, folder)
    with ExitStack() as workers:
        timers, results = [], []
        for program in programs:
            ask = workers.enter_context(worker(program, name, str(inputs), str(folder / "results")))
            ask(None)
            timers.append(timer_asking(ask))
            results.append(load_file(folder / "results"))
        check_agreement(name, results[0], results[1])
        count = max(count_for_a_round(timer) for timer in timers)
        rounds = [[timer(count) for timer in timers] for _ in range(ROUNDS)]
    first, second = (1000 * median(seconds) for seconds in zip(*rounds, strict=True))
    ratios = sorted(later / earlier for earlier, later in rounds)
    spread = f"{median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
    print(f"| {name} | {first:.3f} ms | {second:.3f} ms | {spread} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs=2, help="the path of each wick_bench")
    parser.add_argument("--rows", default="^(train|infer)", help="a pattern for the rows' names")
    arguments = parser.parse_args()
    print("| row | first | second | second / first, with its range |\n|---|---|---|---|")
    for name in ROWS:
        if re.search(arguments.rows, name):
            with tempfile.TemporaryDirectory() as folder:
                compare(name, arguments.programs, Path(folder))


if __name__ == "__main__":
    main()
