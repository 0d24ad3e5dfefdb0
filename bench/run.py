"""Times Wick and its peers in alternating rounds. `make bench` runs it: docs/benchmarks.md."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import torch
from harness import (
    ALLOCATOR,
    DEFAULT_ENVIRONMENT,
    Timer,
    check_agreement,
    count_for_a_round,
    duration,
    timer_asking,
    timer_of,
    worker,
)
from pretrained import WITH_ONNXRUNTIME
from rows import ROWS
from tensor_files import Tensors, load_file, save_file

ROUNDS = 7
# PyTorch's threads spin for 200 ms after their work, which would take cores from Wick's round.
SETTLE_SECONDS = 0.25
FRESH_PEER = [sys.executable, str(Path(__file__).with_name("fresh_peer.py"))]
ONNX_PEER = [WITH_ONNXRUNTIME, "python", str(Path(__file__).with_name("onnx_peer.py"))]


@dataclass
class Peer:
    engine: str
    variant: str
    timer: Timer
    # In bytes, where it has a process of its own.
    growth: int = 0
    # Of the runs in a round.
    count: int = 0


@dataclass
class Measurement:
    peer: str
    wick_seconds: list[float] = field(default_factory=list)
    peer_seconds: list[float] = field(default_factory=list)
    shares: list[float] = field(default_factory=list)
    wick_bytes: int = 0
    peer_bytes: int = 0

    @property
    def ratios(self) -> list[float]:
        return [p / w for p, w in zip(self.peer_seconds, self.wick_seconds, strict=True)]


def run_fresh(*command: str) -> tuple[float, list[int]]:
    start = time.perf_counter()
    output = subprocess.check_output(command, env=DEFAULT_ENVIRONMENT)
    return time.perf_counter() - start, [int(word) for word in output.split()]


def pytorch_peers(name: str, inputs: Tensors, results: Tensors) -> Iterator[Peer]:
    for label, variant in ROWS[name].variants.items():
        theirs, call = variant(inputs)
        check_agreement(name, results, theirs)
        yield Peer("PyTorch", label, timer_of(call))


def onnx_peers(name: str, folder: Path, results: Tensors, workers: ExitStack) -> Iterator[Peer]:
    command = (*ONNX_PEER, name, str(folder))
    for label in subprocess.check_output(command, text=True).splitlines()[-1].split():
        ask = workers.enter_context(worker(*command, label))
        growth = int(ask(None)[0])
        check_agreement(name, results, load_file(folder / "theirs"))
        yield Peer("ONNX Runtime", label, timer_asking(ask), growth)


def contenders(peers: list[Peer]) -> list[Peer]:
    """Those that could be the best."""
    seconds = []
    for peer in peers:
        time.sleep(SETTLE_SECONDS)
        peer.count = count_for_a_round(peer.timer)
        seconds.append(min(peer.timer(peer.count), peer.timer(peer.count)))
    return [peer for peer, own in zip(peers, seconds, strict=True) if own < 1.3 * min(seconds)]


def settled(timer: Timer, count: int) -> float:
    time.sleep(SETTLE_SECONDS)
    return timer(count)


def measure_row(
    name: str, program: str, file: Path, probe: Callable[[], tuple[float, float]]
) -> Measurement:
    row, results_file = ROWS[name], file.with_name("results")
    with ExitStack() as workers, torch.inference_mode(not name.startswith("train")):
        ask = workers.enter_context(worker(program, name, str(file), str(results_file)))
        measured = Measurement("", wick_bytes=int(ask(None)[0]))
        results = load_file(results_file)
        peers = list(pytorch_peers(name, load_file(file), results))
        if row.has_onnx:
            peers += onnx_peers(name, file.parent, results, workers)
        peers = contenders(peers)
        time.sleep(SETTLE_SECONDS)
        count = count_for_a_round(ours := timer_asking(ask))
        winners = []
        for _ in range(ROUNDS):
            seconds = [settled(peer.timer, peer.count) for peer in peers]
            measured.peer_seconds.append(min(seconds))
            winners.append(peers[seconds.index(min(seconds))])
            measured.wick_seconds.append(settled(ours, count))
            if row.flops or row.moved_bytes:
                flops, bandwidth = probe()
                least = row.flops / flops + row.moved_bytes / bandwidth
                measured.shares.append(least / measured.wick_seconds[-1])
    best = max(winners, key=winners.count)
    measured.peer = f"{best.engine} ({best.variant})"
    measured.peer_bytes = best.growth or run_fresh(*FRESH_PEER, name, best.variant, str(file))[1][0]
    return measured


def measure_cold_start(program: str, file: Path) -> Measurement:
    measured = Measurement("PyTorch (from Python)")
    for _ in range(ROUNDS):
        peer_seconds, (theirs, measured.peer_bytes) = run_fresh(
            *FRESH_PEER, "cold-start", str(file)
        )
        wick_seconds, (ours, measured.wick_bytes) = run_fresh(program, "cold-start", str(file))
        if ours != theirs:
            sys.exit(f"cold-start: Wick says class {ours}, and PyTorch {theirs}")
        measured.peer_seconds.append(peer_seconds)
        measured.wick_seconds.append(wick_seconds)
    return measured


def measure_go(name: str, program: str, file: Path) -> Measurement:
    """A row from Go, with the same row from C++ as its peer."""
    measured, results = Measurement("Wick from C++"), file.with_name("results")
    with (
        worker(program, name, str(file), str(results)) as native,
        worker(f"{program}_go", name, str(file)) as go,
    ):
        native(None)
        expected = load_file(results)["loss" if name.startswith("train") else "y"].sum()
        torch.testing.assert_close(float(go(None)[0]), float(expected), rtol=1e-5, atol=1e-5)
        count = count_for_a_round(timer_asking(go))
        # The two are close, so it takes more rounds to tell them apart.
        for _ in range(5 * ROUNDS):
            measured.peer_seconds.append(float(native(count)[0]))
            measured.wick_seconds.append(float(go(count)[0]))
    return measured


def needs_go(name: str) -> bool:
    return name.endswith("-go") or name.startswith("serve")


def print_line(*cells: str) -> None:
    widths = (21, 8, 8, 6, 11, 8, 11, 24)
    print("| " + " | ".join(map(str.ljust, cells, widths)) + " |", flush=True)


def report(name: str, measured: Measurement) -> dict[str, object]:
    wick, peer, ratio = map(median, (measured.wick_seconds, measured.peer_seconds, measured.ratios))
    spread = min(measured.ratios), max(measured.ratios)
    share = median(measured.shares) if measured.shares else None
    print_line(
        *(name, duration(wick), duration(peer), f"{ratio:.3g}", f"{spread[0]:.3g}-{spread[1]:.3g}"),
        "" if share is None else f"{share:.0%}",
        " / ".join(
            f"{size / 1e6:.0f}" for size in (measured.wick_bytes, measured.peer_bytes) if size
        ),
        measured.peer,
    )
    return {
        "row": name,
        "wick_seconds": wick,
        "peer": measured.peer,
        "peer_seconds": peer,
        "ratio": ratio,
        "ratio_spread": spread,
        "share_of_limit": share,
        "wick_bytes": measured.wick_bytes,
        "peer_bytes": measured.peer_bytes,
    }


def run_rows(names: list[str], program: str, folder: Path) -> list[dict[str, object]]:
    limits = []
    records = []
    with worker(program, "limits") as ask:

        def probe() -> tuple[float, float]:
            flops, bandwidth = map(float, ask(""))
            limits.append((flops, bandwidth))
            return flops, bandwidth

        threads, target = ask(None)
        torch.set_num_threads(int(threads))
        DEFAULT_ENVIRONMENT["OMP_NUM_THREADS"] = threads
        print(f"Threads: {threads}. Vectors: {target}. PyTorch {torch.__version__}.\n")
        print_line("row", "Wick", "peer", "ratio", "spread", "of limit", "MB, both", "peer's best")
        print_line(*["---"] * 8)
        probe()
        for name in names:
            torch.manual_seed(0)
            file = folder / "inputs"
            save_file(ROWS[name].inputs(), file)
            if name == "cold-start":
                measured = measure_cold_start(program, file)
            elif name.endswith("-go"):
                measured = measure_go(name.removesuffix("-go"), program, file)
            else:
                side = f"{program}_go" if needs_go(name) else program
                measured = measure_row(name, side, file, probe)
            records.append(report(name, measured))
    flops, bandwidth = (median(values) / 1e9 for values in zip(*limits, strict=True))
    print(f"\nLimits between the rounds: {flops:.0f} GFLOP/s and {bandwidth:.0f} GB/s.")
    return records


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--rows", default="", help="names with commas between; the default is all")
    arguments = parser.parse_args()
    names = [name for name in arguments.rows.replace(" ", "").split(",") if name]
    has_go = (arguments.build / "bin/wick_bench_go").exists()
    names = names or [name for name in ROWS if has_go or not needs_go(name)]
    if unknown := [name for name in names if name not in ROWS]:
        parser.error(f"there is no row {', '.join(unknown)}. The rows are {', '.join(ROWS)}")
    if not ALLOCATOR.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **ALLOCATOR})
    with tempfile.TemporaryDirectory() as folder:
        records = run_rows(names, str(arguments.build / "bin/wick_bench"), Path(folder))
    (arguments.build / "bench.json").write_text(json.dumps(records, indent=2) + "\n")


if __name__ == "__main__":
    main()
