"""The rows whose peer is Wick itself: from C++, in float32, or on one thread or rank."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from harness import count_for_a_round, timer_asking, worker
from report import Measurement
from tensor_files import load_file

# The two sides are close, so it takes more rounds to tell them apart.
ROUNDS = 15
# A rank that waits for a request keeps its core busy for a moment.
SETTLE_SECONDS = 0.02


@dataclass(frozen=True)
class Twin:
    """`base` is the row that the peer runs."""

    base: str
    peer: str
    # What the twin's process calls the row, if that differs.
    own_name: str = ""
    from_go: bool = False
    # How far the two sides' results may differ, in proportion. None where they part ways.
    tolerance: float | None = 1e-5
    # For embeddings that part ways: the least cosine between the two sides' mean-pooled ones.
    least_cosine: float | None = None
    own_prefix: tuple[str, ...] = ()
    peer_prefix: tuple[str, ...] = ()

    def commands(self, program: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The twin's, and then the peer's."""
        own = (f"{program}_go" if self.from_go else program, self.own_name or self.base)
        return (*self.own_prefix, *own), (*self.peer_prefix, program, self.base)


_FROM_GO = [
    *(f"train-{name}" for name in ("cnn", "mlp", "gpt", "resnet18", "lstm")),
    *(f"infer-{name}" for name in ("minilm-1", "minilm-8", "resnet18", "gpt2")),
]
_ONE_THREAD = ("env", "WICK_NUM_THREADS=1")
TWO_RANKS = (*_ONE_THREAD, "mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "2")

TWINS = {
    **{f"{name}-go": Twin(name, "Wick from C++", from_go=True) for name in _FROM_GO},
    "infer-gpt2-int8": Twin("infer-gpt2", "Wick in float32", "infer-gpt2-int8", tolerance=None),
    "infer-minilm-8-q8_0": Twin(
        "infer-minilm-8",
        "Wick in float32",
        "infer-minilm-8-q8_0",
        tolerance=None,
        least_cosine=0.995,
    ),
    "train-gpt-autocast": Twin(
        "train-gpt", "Wick in float32", "train-gpt-autocast", tolerance=1e-2
    ),
    **{
        f"{short}-threads": Twin(name, "Wick on one thread", tolerance=0, peer_prefix=_ONE_THREAD)
        for short, name in (("linear", "linear-2048-2048-2048"), ("conv3x3", "conv3x3"))
    },
    # Each rank's batch norm has statistics of its own. train-cnn-ddp checks the results.
    "train-cnn-ranks": Twin(
        "train-cnn",
        "Wick on one rank",
        tolerance=None,
        own_prefix=TWO_RANKS,
        peer_prefix=_ONE_THREAD,
    ),
}


def growth_of(command: tuple[str, ...], inputs: Path) -> int:
    with worker(*command, str(inputs), str(inputs.with_name("unread"))) as ask:
        return int(ask(None)[0])


def measure_twin(twin: Twin, program: str, file: Path, batch: Path) -> Measurement:
    commands = twin.commands(program)
    measured = Measurement(twin.peer)
    measured.wick_bytes, measured.peer_bytes = (growth_of(command, batch) for command in commands)
    results = file.with_name("ours"), file.with_name("theirs")
    with (
        worker(*commands[0], str(file), str(results[0])) as ours,
        worker(*commands[1], str(file), str(results[1])) as theirs,
    ):
        ours(None)
        theirs(None)
        if twin.tolerance is not None:
            key = "loss" if twin.base.startswith("train") else "y"
            actual, expected = (load_file(path)[key] for path in results)
            torch.testing.assert_close(actual, expected, rtol=twin.tolerance, atol=0)
        if twin.least_cosine is not None:
            actual, expected = (load_file(path)["y"].mean(1) for path in results)
            cosine = float(torch.cosine_similarity(actual, expected).min())
            if cosine < twin.least_cosine:
                sys.exit(f"{twin.own_name}: the least cosine is {cosine}")
        count = count_for_a_round(timer_asking(ours))
        theirs(count)
        for _ in range(ROUNDS):
            time.sleep(SETTLE_SECONDS)
            measured.peer_seconds.append(float(theirs(count)[0]))
            time.sleep(SETTLE_SECONDS)
            measured.wick_seconds.append(float(ours(count)[0]))
    return measured
