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
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import median

import torch
from harness import (
    ALLOCATOR,
    AVX2_ONLY,
    DEFAULT_ENVIRONMENT,
    SETTLE_SECONDS,
    TRAINING,
    Timer,
    check_agreement,
    count_for_a_round,
    timer_asking,
    timer_of,
    worker,
)
from language_models import CHAT_ROW, LANGUAGE_ROWS, measure_language_models
from ordinary_ops import OpRow, measure_ops, op_rows
from pretrained import WITH_ONNXRUNTIME
from report import Measurement, chart, print_header, print_means, print_row
from rows import LAYOUTS, ROWS
from tensor_files import Tensors, load_file, save_file
from twins import TWINS, TWO_RANKS, growth_of, measure_twin

ROUNDS = 7
FRESH_PEER = [sys.executable, str(Path(__file__).with_name("fresh_peer.py"))]
DDP_PEER = [sys.executable, str(Path(__file__).with_name("ddp_peer.py"))]
WITH_SCIKIT_LEARN = str(Path(__file__).parents[1] / "tools/with_scikit_learn.sh")
DDP_ROW = "train-cnn-ddp"
CAPPED = os.environ.get("WICK_CPU") == "avx2"


@dataclass
class Peer:
    engine: str
    variant: str
    timer: Timer
    # In bytes, where it has a process of its own.
    growth: int = 0
    # Of the runs in a round.
    count: int = 0


def run_fresh(*command: str) -> tuple[float, list[int]]:
    start = time.perf_counter()
    output = subprocess.check_output(command, env=DEFAULT_ENVIRONMENT)
    return time.perf_counter() - start, [int(word) for word in output.split()]


def pytorch_peers(name: str, inputs: Tensors, results: Tensors) -> Iterator[Peer]:
    for label, variant in ROWS[name].variants.items():
        theirs, call = variant(inputs)
        check_agreement(name, results, theirs)
        yield Peer("PyTorch", label, timer_of(call))


def peer_command(name: str, folder: Path) -> tuple[str, ...]:
    script = Path(__file__).with_name(str(ROWS[name].peer_script))
    environment = WITH_SCIKIT_LEARN if name.startswith("trees") else WITH_ONNXRUNTIME
    return environment, "python", str(script), name, str(folder)


def write_peer_models(name: str, folder: Path) -> list[str]:
    """It gives the names of the variants."""
    printed = subprocess.check_output(peer_command(name, folder), text=True)
    return printed.splitlines()[-1].split()


def separate_peers(
    name: str, labels: list[str], folder: Path, results: Tensors, workers: ExitStack
) -> Iterator[Peer]:
    for label in labels:
        ask = workers.enter_context(worker(*peer_command(name, folder), label))
        growth = int(ask(None)[0])
        check_agreement(name, results, load_file(folder / "theirs"))
        engine, variant = label.split("/")
        yield Peer(engine.replace("-", " "), variant, timer_asking(ask), growth)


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
    name: str, program: str, file: Path, batch: Path, probe: Callable[[], tuple[float, float]]
) -> Measurement:
    row, results_file = ROWS[name], file.with_name("results")
    labels = write_peer_models(name, file.parent) if row.peer_script else []
    with ExitStack() as workers, torch.inference_mode(not name.startswith(TRAINING)):
        ask = workers.enter_context(worker(program, name, str(file), str(results_file)))
        ask(None)
        measured = Measurement("")
        results = load_file(results_file)
        peers = list(pytorch_peers(name, load_file(file), results))
        peers += separate_peers(name, labels, file.parent, results, workers)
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
    measured.wick_bytes = growth_of((program, name), batch)
    measured.peer_bytes = (
        best.growth or run_fresh(*FRESH_PEER, name, best.variant, str(batch))[1][0]
    )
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


def measure_ranks(program: str, file: Path) -> Measurement:
    with ExitStack() as workers:

        def started(label: str, *command: str) -> tuple[Timer, Tensors]:
            ask = workers.enter_context(worker(*command, str(file), str(file.with_name(label))))
            ask(None)
            return timer_asking(ask), load_file(file.with_name(label))

        ours, results = started("results", *TWO_RANKS, program, "train-cnn")
        peers = []
        for layout in LAYOUTS:
            timer, theirs = started(layout, *DDP_PEER, layout)
            check_agreement(DDP_ROW, results, theirs)
            peers.append(Peer("PyTorch", layout, timer))
        peers = contenders(peers)
        count = count_for_a_round(ours)
        measured = Measurement(f"PyTorch on Gloo ({' or '.join(peer.variant for peer in peers)})")
        for _ in range(ROUNDS):
            measured.peer_seconds.append(min(settled(peer.timer, peer.count) for peer in peers))
            measured.wick_seconds.append(settled(ours, count))
    return measured


def needs_go(name: str) -> bool:
    return name.endswith("-go") or name.startswith(("serve", "chat"))


def needs_bfloat16(name: str) -> bool:
    return name.endswith(("-bf16", "-autocast")) and name not in LANGUAGE_ROWS


def write_inputs(name: str, folder: Path) -> tuple[Path, Path]:
    """All the inputs, and those for measuring memory, where a copy of the weights has no part."""
    torch.manual_seed(0)
    inputs = ROWS[name].inputs()
    save_file(inputs, folder / "inputs")
    if not name.startswith(TRAINING):
        return folder / "inputs", folder / "inputs"
    save_file({key: inputs[key] for key in ("x", "target")}, folder / "batch")
    return folder / "inputs", folder / "batch"


def run_rows(names: list[str], ops: list[OpRow], build: Path, folder: Path) -> None:
    program = str(build / "bin/wick_bench")
    limits = []
    records = []
    against_others = {}
    with worker(program, "limits") as ask:

        def probe() -> tuple[float, float]:
            flops, bandwidth = map(float, ask(""))
            limits.append((flops, bandwidth))
            return flops, bandwidth

        threads, target = ask(None)
        torch.set_num_threads(int(threads))
        DEFAULT_ENVIRONMENT["OMP_NUM_THREADS"] = threads
        print(f"Threads: {threads}. Vectors: {target}. PyTorch {torch.__version__}.\n")
        probe()
        if names:
            print_header()
        for name in (name for name in names if name not in LANGUAGE_ROWS):
            base = TWINS[name].base if name in TWINS else name.removesuffix("-ddp")
            file, batch = write_inputs(base, folder)
            if name in TWINS:
                measured = measure_twin(TWINS[name], program, file, batch)
            elif name == DDP_ROW:
                measured = against_others[name] = measure_ranks(program, file)
            elif name == "cold-start":
                measured = against_others[name] = measure_cold_start(program, file)
            else:
                side = f"{program}_go" if needs_go(name) else program
                measured = against_others[name] = measure_row(name, side, file, batch, probe)
            records.append(print_row(name, measured))
        for name, measured in measure_language_models(names, build, lambda: probe()[1]):
            if name != CHAT_ROW:
                against_others[name] = measured
            records.append(print_row(name, measured))
    slowest_first = dict(sorted(measure_ops(ops).items(), key=lambda item: median(item[1].ratios)))
    if ops:
        print()
        print_header(with_details=False)
        records += [print_row(name, op, with_details=False) for name, op in slowest_first.items()]
    flops, bandwidth = (median(values) / 1e9 for values in zip(*limits, strict=True))
    print(f"\nLimits between the rounds: {flops:.0f} GFLOP/s and {bandwidth:.0f} GB/s.")
    print_means(against_others | slowest_first)
    (build / "bench.json").write_text(json.dumps(records, indent=2) + "\n")
    if against_others:
        (build / "bench.svg").write_text(chart(against_others))


def chosen_rows(patterns: list[str], build: Path) -> tuple[list[str], list[OpRow]]:
    """The rows that match, or with no pattern, all that this machine can run. Ops are apart."""
    wants_ops = not patterns or any(pattern.startswith(("op", "*")) for pattern in patterns)
    ops = op_rows() if wants_ops else {}
    known = [*ROWS, DDP_ROW, *TWINS, *LANGUAGE_ROWS]
    if not patterns:
        has_go = (build / "bin/wick_bench_go").exists()
        has_bfloat16 = not CAPPED and "avx512_bf16" in Path("/proc/cpuinfo").read_text()
        names = [name for name in known if has_go or not needs_go(name)]
        return [name for name in names if has_bfloat16 or not needs_bfloat16(name)], [*ops.values()]
    matches: dict[str, None] = {}
    for pattern in patterns:
        found = [n for n in (*known, *ops) if fnmatch(n, "op-*" if pattern == "ops" else pattern)]
        if not found:
            sys.exit(f"There is no row {pattern}. The rows are op-…, {', '.join(known)}")
        matches |= dict.fromkeys(found)
    return [n for n in matches if n not in ops], [ops[n] for n in matches if n in ops]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument(
        "--rows",
        default="",
        help="names or patterns with commas between, or ops for op-*; the default is all",
    )
    arguments = parser.parse_args()
    # The peer's libraries read these as they are loaded.
    settings = {**ALLOCATOR, **(AVX2_ONLY if CAPPED else {})}
    if not settings.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **settings})
    patterns = [name for name in arguments.rows.replace(" ", "").split(",") if name]
    with tempfile.TemporaryDirectory() as folder:
        run_rows(*chosen_rows(patterns, arguments.build), arguments.build, Path(folder))


if __name__ == "__main__":
    main()
