"""The rows op-…: a sample of every family of ops, at about a million elements, in short rounds.

It has the common ops of each family, and on purpose those that are known to be slow.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from harness import (
    SETTLE_SECONDS,
    check_agreement,
    count_for_a_round,
    timer_asking,
    timer_of,
    worker,
)
from report import Measurement
from tensor_files import Tensors, load_file, save_file
from torch import Tensor
from torch.nn import functional

ROUND_SECONDS = 0.04
MATRIX = (1024, 1024)
PICTURES = (8, 32, 64, 64)

Input = Callable[[], Tensor]


def _normal(*shape: int, dtype: torch.dtype = torch.float32) -> Input:
    return lambda: torch.randn(shape, dtype=dtype)


def _uniform(low: float, high: float, *shape: int) -> Input:
    return lambda: torch.empty(shape).uniform_(low, high)


def _integers(low: int, high: int, *shape: int) -> Input:
    return lambda: torch.randint(low, high, shape)


def _mask() -> Tensor:
    return torch.rand(MATRIX) < 0.5


_X, _PICTURES, _POSITIVE = _normal(*MATRIX), _normal(*PICTURES), _uniform(0.1, 4, *MATRIX)
_ROWS, _PLACES = _integers(0, 1024, 1024), _integers(0, 1024, *MATRIX)
_HALF, _DOUBLE = (_normal(*MATRIX, dtype=dtype) for dtype in (torch.float16, torch.float64))
_SMALL_DOUBLE, _SMALL_COMPLEX = (
    _normal(256, 256, dtype=dtype) for dtype in (torch.float64, torch.complex64)
)


@dataclass(frozen=True)
class Op:
    """`function` takes the inputs that there are, in this order."""

    function: Callable[..., Tensor]
    x: Input = _X
    w: Input | None = None
    index: Input | None = None


def _ctc(x: Tensor, targets: Tensor) -> Tensor:
    steps, batch, _ = x.shape
    lengths = [torch.full((batch,), count) for count in (steps, targets.size(1))]
    return functional.ctc_loss(x.log_softmax(2), targets, lengths[0], lengths[1])


_OPS = {
    "mul": Op(torch.mul, w=_X),
    "div": Op(torch.div, w=_POSITIVE),
    "sqrt": Op(torch.sqrt, _POSITIVE),
    "log": Op(torch.log, _POSITIVE),
    "log1p": Op(torch.log1p, _POSITIVE),
    "sin": Op(torch.sin),
    "cos": Op(torch.cos),
    "atan2": Op(torch.atan2, w=_X),
    "erf": Op(torch.erf),
    "clamp": Op(lambda x: x.clamp(-1, 1)),
    "where": Op(lambda x, w, mask: torch.where(mask, x, w), w=_X, index=_mask),
    "add-float16": Op(torch.add, _HALF, _HALF),
    "add-int64": Op(torch.add, _PLACES, _PLACES),
    "tanh-float64": Op(torch.tanh, _DOUBLE),
    "pow2-grad": Op(lambda x: x.pow(2)),
    "relu-grad": Op(torch.relu),
    "sigmoid-grad": Op(torch.sigmoid),
    "gelu-grad": Op(functional.gelu),
    "silu-grad": Op(functional.silu),
    "elu-grad": Op(functional.elu),
    "softplus-grad": Op(functional.softplus),
    "hardswish-grad": Op(functional.hardswish),
    "mean": Op(lambda x: x.mean(0)),
    "var": Op(lambda x: x.var(1)),
    "amax": Op(lambda x: x.amax(1)),
    "logsumexp": Op(lambda x: x.logsumexp(1)),
    "log-softmax-grad": Op(lambda x: x.log_softmax(1)),
    "cumsum": Op(lambda x: x.cumsum(1)),
    "sort": Op(lambda x: x.sort(1).values),
    "topk": Op(lambda x: x.topk(10, 1).values),
    "cat": Op(lambda x, w: torch.cat((x, w), 1), w=_X),
    "flip": Op(lambda x: x.flip(1)),
    "roll": Op(lambda x: x.roll(5, 1)),
    "tril": Op(torch.tril),
    "mask": Op(lambda x, mask: x[mask], index=_mask),
    "gather": Op(lambda x, index: x.gather(1, index), index=_PLACES),
    "index-select": Op(lambda x, index: x.index_select(0, index), index=_ROWS),
    "scatter-add": Op(lambda x, w, index: x.scatter_add(1, index, w), w=_X, index=_PLACES),
    "embedding-grad": Op(lambda x, index: functional.embedding(index, x), index=_ROWS),
    "pad": Op(lambda x: functional.pad(x, (2, 2, 2, 2)), _PICTURES),
    "pad-reflect": Op(lambda x: functional.pad(x, (2, 2, 2, 2), "reflect"), _PICTURES),
    "nearest": Op(partial(functional.interpolate, scale_factor=2), _PICTURES),
    "bilinear": Op(partial(functional.interpolate, scale_factor=2, mode="bilinear"), _PICTURES),
    "grid-sample": Op(
        partial(functional.grid_sample, align_corners=False),
        _PICTURES,
        _uniform(-1, 1, 8, 64, 64, 2),
    ),
    "max-pool-grad": Op(lambda x: functional.max_pool2d(x, 2), _PICTURES),
    "avg-pool-grad": Op(lambda x: functional.avg_pool2d(x, 2), _PICTURES),
    "group-norm-grad": Op(lambda x: functional.group_norm(x, 8), _PICTURES),
    "mse-grad": Op(functional.mse_loss, w=_X),
    "cross-entropy-grad": Op(functional.cross_entropy, index=_ROWS),
    "bce-logits-grad": Op(functional.binary_cross_entropy_with_logits, w=_uniform(0, 1, *MATRIX)),
    "ctc-loss": Op(_ctc, _normal(128, 32, 256), index=_integers(1, 256, 32, 24)),
    "bmm": Op(torch.bmm, _normal(64, 128, 64), _normal(64, 64, 128)),
    "mm-float64": Op(torch.mm, _SMALL_DOUBLE, _SMALL_DOUBLE),
    "mm-complex64": Op(torch.mm, _SMALL_COMPLEX, _SMALL_COMPLEX),
}
OPS = {f"op-{name}": op for name, op in _OPS.items()}


def _inputs_and_call(name: str) -> tuple[Tensors, Callable[[], Tensors]]:
    op = OPS[name]
    torch.manual_seed(0)
    makers = {"x": op.x, "w": op.w, "index": op.index}
    inputs = {key: make() for key, make in makers.items() if make}
    forward = partial(op.function, *inputs.values())
    if not name.endswith("-grad"):
        return inputs, lambda: {"y": forward()}
    inputs["dy"] = torch.randn(forward().shape)
    inputs["x"].requires_grad_()

    def both() -> Tensors:
        y = forward()
        return {"y": y.detach(), "dx": torch.autograd.grad(y, inputs["x"], inputs["dy"])[0]}

    return inputs, both


def measure_op(name: str, program: str, folder: Path, rounds: int) -> Measurement:
    inputs, call = _inputs_and_call(name)
    save_file(inputs, folder / "inputs")
    measured = Measurement("PyTorch (eager)")
    with (
        worker(program, name, str(folder / "inputs"), str(folder / "results")) as ask,
        torch.inference_mode(not name.endswith("-grad")),
    ):
        ask(None)
        ours, theirs = timer_asking(ask), timer_of(call)
        own_count = count_for_a_round(ours, ROUND_SECONDS)
        results = load_file(folder / "results")
        # One at a time, because a loss and its gradient are far apart in scale.
        for key, expected in call().items():
            check_agreement(name, {key: results[key]}, {key: expected})
        peer_count = count_for_a_round(theirs, ROUND_SECONDS)
        for _ in range(rounds):
            # A round is short, so each side first runs once, untimed, to wake its threads.
            theirs(1)
            measured.peer_seconds.append(theirs(peer_count))
            time.sleep(SETTLE_SECONDS)
            ours(1)
            measured.wick_seconds.append(ours(own_count))
            time.sleep(ROUND_SECONDS)
    return measured
