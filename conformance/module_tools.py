"""Compares weight norm, spectral norm and averaged weights with PyTorch's, over several steps."""

import ctypes
import itertools
import sys
import tempfile
from collections.abc import Callable, Iterator
from ctypes import byref, c_uint64
from functools import partial
from typing import Any

import abi
import abi_optim
import torch
from abi import Handle, List, invoke
from abi_callbacks import callback
from abi_models import Named
from module_bridge import Module
from optimizers import Plan, follows
from tallies import Check, run_checks
from torch import Tensor, nn
from torch.nn.utils import parametrizations, parametrize
from torch.optim import swa_utils
from torch.testing import assert_close

# Each layer's arguments, and the shape of its input.
LAYERS: dict[Any, tuple[tuple[int, ...], tuple[int, ...]]] = {
    nn.Linear: ((5, 3), (4, 5)),
    nn.Conv1d: ((2, 3, 3), (2, 2, 6)),
    nn.Conv2d: ((2, 3, 3), (2, 2, 5, 5)),
    nn.Conv3d: ((2, 3, 2), (2, 2, 3, 3, 3)),
    nn.ConvTranspose1d: ((2, 3, 3), (2, 2, 6)),
    nn.ConvTranspose2d: ((2, 3, 3), (2, 2, 4, 4)),
}
NORMS: list[tuple[str, dict[str, Any]]] = [
    *(("weight_norm", options) for options in ({}, {"dim": 1}, {"dim": -1}, {"dim": -2})),
    ("spectral_norm", {}),
    ("spectral_norm", {"dim": 0, "n_power_iterations": 3}),
    ("spectral_norm", {"dim": -1, "eps": 1e-3}),
]


def forward(module: Module, x: Tensor) -> Handle:
    y = c_uint64()
    invoke("module_forward", module.handle, c_uint64(abi.from_torch(x).number), byref(y))
    return Handle(y.value)


def compare_states(ours: Module, theirs: nn.Module, but: str | None = None) -> None:
    """The keys must also be in the same order, by which an optimizer's state is saved."""
    actual, expected = ours.tensors("state_dict"), theirs.state_dict()
    assert list(actual) == list(expected), f"the keys are {list(actual)}, not {list(expected)}"
    names = [name for name in expected if name != but]
    assert_close({n: abi.to_torch(actual[n]) for n in names}, {n: expected[n] for n in names})


def load_through_a_file(ours: Module, theirs: nn.Module) -> None:
    with tempfile.TemporaryDirectory() as folder:
        torch.save(theirs.state_dict(), path := f"{folder}/weights.pt")
        state = abi_optim.Object("load", path.encode(), List())
        invoke("module_load_state_dict", ours.handle, state.handle, List(), None, None)


def shake(module: nn.Module) -> None:
    for parameter in module.parameters():
        parameter.detach().add_(torch.randn_like(parameter), alpha=0.3)


def normalized_pair(
    cls: Any, norm: Callable[..., Any], dtype: torch.dtype, options: dict[str, Any]
) -> tuple[Module, nn.Module]:
    theirs, ours = cls(*LAYERS[cls][0], dtype=dtype), Module(cls, LAYERS[cls][0], {"dtype": dtype})
    ours.load(theirs.state_dict())
    invoke(f"module_{norm.__name__}", ours.handle, b"weight", Named(**options))
    return ours, norm(theirs, **options)


def trains_alike(cls: Any, kind: str, options: dict[str, Any], dtype: torch.dtype) -> None:
    ours, theirs = normalized_pair(cls, getattr(parametrizations, kind), dtype, options)
    # A spectral norm's vectors start from random numbers.
    if kind == "weight_norm":
        compare_states(ours, theirs)
    shake(theirs)
    load_through_a_file(ours, theirs)
    our_optimizer = abi_optim.Optimizer(
        "SGD", [*ours.tensors("named_parameters").values()], lr=0.01
    )
    their_optimizer = torch.optim.SGD(theirs.parameters(), lr=0.01)
    for training in (True, True, False, True):
        ours.train(training)
        theirs.train(training)
        x = torch.randn(LAYERS[cls][1], dtype=dtype)
        actual, expected = forward(ours, x), theirs(x)
        assert_close(abi.to_torch(actual), expected)
        abi_optim.backward(actual, upstream := torch.randn_like(expected))
        expected.backward(upstream)
        our_optimizer.step()
        their_optimizer.step()
        compare_states(ours, theirs)
    invoke("module_remove_parametrizations", ours.handle, b"")
    parametrize.remove_parametrizations(theirs.eval(), "weight")
    assert_close(abi.to_torch(ours.tensors("state_dict")["weight"]), theirs.weight)


def loads_older_file(cls: Any, kind: str) -> None:
    ours, theirs = normalized_pair(cls, getattr(nn.utils, kind), torch.float64, {})
    shake(theirs)
    theirs(x := torch.randn(LAYERS[cls][1], dtype=torch.float64))
    load_through_a_file(ours, theirs)
    ours.train(False)
    assert_close(abi.to_torch(forward(ours, x)), theirs.eval()(x))


def network_pair() -> tuple[Module, nn.Module]:
    layers: list[tuple[Any, Any]] = [(nn.Conv2d, (2, 3, 3)), (nn.BatchNorm2d, (3,)), (nn.ReLU, ())]
    parts = [Module(cls, arguments, {}) for cls, arguments in layers]
    ours = Module.__new__(Module)
    ours.handle = c_uint64()
    handles = (abi.Value * len(parts))(
        *(abi.Value(kind=abi_optim.HANDLE, integer=part.handle.value) for part in parts)
    )
    listed = abi.Value(kind=abi.LIST, integer=len(parts), items=ctypes.addressof(handles))
    invoke("module_new", b"Sequential", List(ctypes.addressof(listed), 1), byref(ours.handle))
    return ours, nn.Sequential(*(cls(*arguments) for cls, arguments in layers))


def averages_alike(options: dict[str, Any]) -> None:
    ours, theirs = network_pair()
    our_average, count = network_pair()[0], abi.from_torch(torch.tensor(0))
    moving_average: Any = swa_utils.get_ema_multi_avg_fn
    rule = moving_average(options["ema_decay"]) if "ema_decay" in options else None
    uses_buffers = options.get("use_buffers", False)
    their_average = swa_utils.AveragedModel(theirs, multi_avg_fn=rule, use_buffers=uses_buffers)
    for _ in range(20):
        shake(theirs)
        theirs(torch.randn(4, 2, 5, 5))
        ours.load(theirs.state_dict())
        their_average.update_parameters(theirs)
        pair = (our_average.handle, ours.handle)
        invoke("module_update_average", *pair, c_uint64(count.number), Named(**options))
        # With use_buffers, PyTorch averages the count of batches, and truncates it. Wick copies it.
        compare_states(our_average, their_average.module, "1.num_batches_tracked" * uses_buffers)
    assert_close(abi.to_torch(count), their_average.n_averaged)

    def run_batches(_: list[Handle]) -> list[Handle]:
        for batch in batches:
            forward(our_average, batch)
        return []

    batches = [torch.randn(size, 2, 5, 5) for size in (4, 4, 3)]
    our_average.train(False)
    invoke("module_update_bn", our_average.handle, byref(callback(run_batches)))
    swa_utils.update_bn(batches, their_average.eval())
    compare_states(our_average, their_average.module)


class SwaPlan(Plan):
    def for_torch(self, optimizer: torch.optim.Optimizer) -> Any:
        schedule: Any = swa_utils.SWALR
        return schedule(optimizer, *self.args, **self.kwargs)


SCHEDULES: list[list[Plan]] = [
    [SwaPlan("SWALR", 0.01)],
    [SwaPlan("SWALR", [0.5, 0.001], anneal_epochs=30, anneal_strategy="linear")],
    [SwaPlan("SWALR", 0.01, anneal_epochs=0)],
    [SwaPlan("SWALR", 0.01, anneal_epochs=1)],
    [Plan("ExponentialLR", 0.97), SwaPlan("SWALR", 0.01, anneal_epochs=40)],
]


def all_checks() -> Iterator[tuple[str, str, Check]]:
    for cls, (kind, options) in itertools.product(LAYERS, NORMS):
        complex_too = [torch.complex128] * (cls is nn.Linear and kind == "spectral_norm")
        for dtype in (torch.float32, torch.float64, *complex_too):
            description = f"{cls.__name__}, {options}, {dtype}"
            yield kind, description, partial(trains_alike, cls, kind, options, dtype)
    for cls, kind in itertools.product(LAYERS, ("weight_norm", "spectral_norm")):
        yield "older files", f"{cls.__name__}, {kind}", partial(loads_older_file, cls, kind)
    for decay, buffers in itertools.product(({}, {"ema_decay": 0.9}), ({}, {"use_buffers": True})):
        yield "averaging", str(decay | buffers), partial(averages_alike, decay | buffers)
    for plans in SCHEDULES:
        yield "SWALR", str(plans), partial(follows, "SGD", {"lr": 0.1}, torch.float64, plans)


if __name__ == "__main__":
    sys.exit(run_checks(all_checks()))
