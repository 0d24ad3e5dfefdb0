"""What the benchmarks on the CPU and on a GPU share."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from tensor_files import Tensors

# Without these, page faults make PyTorch look several times slower on large tensors.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": "4294967296"}
# What holds PyTorch to the instructions that WICK_CPU=avx2 holds Wick to.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}
DEFAULT_ENVIRONMENT = {k: v for k, v in os.environ.items() if k not in ALLOCATOR}
# PyTorch's threads spin for 200 ms after their work, which would take cores from Wick's round.
SETTLE_SECONDS = 0.25

# The names of the rows that time a training step start with one of these.
TRAINING = ("train", "user", "sparse")

Ask = Callable[[object | None], list[str]]
Timer = Callable[[int], float]


@contextmanager
def worker(*command: str) -> Iterator[Ask]:
    """A function that sends a process a line, unless given None, and returns its next line."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, text=True, env=DEFAULT_ENVIRONMENT
    ) as process:

        def ask(line: object | None) -> list[str]:
            assert process.stdin
            assert process.stdout
            if line is not None:
                print(line, file=process.stdin, flush=True)
            answer: list[str] = process.stdout.readline().split()
            return answer or sys.exit(f"{' '.join(command)} failed")

        yield ask


def check_agreement(name: str, ours: Tensors, theirs: Tensors) -> None:
    if name == "randn":
        moments = [
            torch.stack([(side["y"] ** n).mean() for n in (1, 2, 3, 4)]) for side in (ours, theirs)
        ]
        torch.testing.assert_close(moments[0], moments[1], rtol=0, atol=0.02)
        return
    # Sums of many terms differ by rounding, in proportion to the largest of their kind. In a
    # network, such a difference can also tip a ReLU or a maximum.
    scale = max(float(value.abs().max()) for key, value in theirs.items() if key != "loss")
    if name == "train-resnet18":
        # Some of its many ReLUs always tip, and in its last, 2x2 images each one counts:
        # PyTorch's own float32 gradients stray from its float64 ones by up to 1.6% of that scale.
        # The classifier's come before any ReLU in backward, so they must agree as a lone op does.
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0.03 * scale, check_stride=False)
        ours, theirs = ({"y": side["14.weight"]} for side in (ours, theirs))
        name = "classifier"
    if name == "linear-bf16":
        torch.testing.assert_close(ours, theirs, rtol=1.6e-2, atol=1e-5 * scale, check_stride=False)
        return
    if name.startswith(("int8", "int4")):
        # A float's last bit can move a level of the activations, and the layers after it then
        # round differently too. conformance/onnx_quantized.py checks these layer by layer.
        rounds = name.startswith("int8") or name.endswith("rounded")
        distance = float((ours["y"] - theirs["y"]).norm() / theirs["y"].norm())
        assert distance <= (0.2 if rounds else 1e-3), f"{name}: the results are {distance} apart"
        return
    if name in ("argmax", "infer-gpt2", "infer-whisper"):
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)
        return
    # Random weights amplify rounding errors more than trained ones do.
    is_random = name.startswith("onnx") and "minilm" not in name and "resnet" not in name
    atol = scale * (1e-3 if name.startswith(TRAINING) else 1e-4 if is_random else 1e-5)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=atol, check_stride=False)


def timer_of(call: Callable[[], object], wait: Callable[[], object] = tuple) -> Timer:
    def timer(count: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(count):
            call()
        wait()
        return (time.perf_counter() - start) / count

    return timer


def timer_asking(ask: Ask) -> Timer:
    return lambda count: float(ask(count)[0])


def count_for_a_round(timer: Timer, round_seconds: float = 0.25) -> int:
    count = 2
    while (seconds := timer(count)) * count < round_seconds / 2:
        count *= 2
    return max(2, round(round_seconds / seconds))


def peak_memory() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
