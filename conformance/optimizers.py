"""Runs PyTorch's own table of optimizers against Wick, and follows each schedule for 100 steps."""

import math
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any
from unittest import mock

import abi
import abi_optim
import torch
from differences import OPTIMIZER_DIFFERENCES
from optimizers_by_loss import follows_sparsely, further_checks, minimises
from torch import Tensor
from torch.optim import lr_scheduler
from torch.testing import assert_close
from torch.testing._internal import common_optimizers

STEPS = 100
KINDS = (
    *("SGD", "Adam", "AdamW", "NAdam", "RMSprop", "Adagrad", "RAdam", "Adamax", "Adadelta"),
    *("Adafactor", "Muon", "SparseAdam", "LBFGS"),
)
DTYPES = (torch.float32, torch.float64, torch.complex64, torch.complex128)
# Both sides work the rates out in float64, so these are far tighter than PyTorch's own.
RATE_TOLERANCES: dict[str, Any] = {"rtol": 1e-10, "atol": 1e-15}

Check = Callable[[], None]


class Plan:
    """A call of a schedule's constructor, to be made on each side."""

    def __init__(self, kind: str, *args: object, **kwargs: object) -> None:
        self.kind, self.args, self.kwargs = kind, args, kwargs

    def __repr__(self) -> str:
        return f"{self.kind}{self.args}{self.kwargs}"

    def _parts(self, make: Callable[["Plan"], object]) -> dict[str, object]:
        parts: Any = self.kwargs.get("schedulers", [])
        return self.kwargs | ({"schedulers": [make(part) for part in parts]} if parts else {})

    def for_torch(self, optimizer: torch.optim.Optimizer) -> Any:
        kwargs = self._parts(lambda part: part.for_torch(optimizer))
        if self.kind == "ChainedScheduler":
            return lr_scheduler.ChainedScheduler(**kwargs)  # type: ignore[arg-type]
        return getattr(lr_scheduler, self.kind)(optimizer, *self.args, **kwargs)

    def for_wick(self, optimizer: abi_optim.Optimizer) -> abi_optim.Schedule:
        kwargs = self._parts(lambda part: part.for_wick(optimizer))
        return abi_optim.Schedule(self.kind, optimizer, *self.args, **kwargs)


def _wave(step: int) -> float:
    return 1 + math.sin(step) / 4


_CYCLE = partial(Plan, "CyclicLR", 0.01, [0.1, 0.2], step_size_up=7)
_WARM_UP = Plan("LinearLR", start_factor=0.1, total_iters=10)
_DECAY = Plan("ExponentialLR", 0.97)
SCHEDULES = [
    Plan("LambdaLR", _wave),
    Plan("LambdaLR", [_wave, lambda step: 0.9**step]),
    Plan("MultiplicativeLR", _wave),
    Plan("StepLR", 30),
    Plan("StepLR", 7, gamma=0.8),
    Plan("MultiStepLR", [0, 40, 10, 40], gamma=0.5),
    _DECAY,
    Plan("ConstantLR"),
    Plan("ConstantLR", factor=0.5, total_iters=40),
    Plan("LinearLR"),
    Plan("LinearLR", start_factor=1.0, end_factor=0.0, total_iters=60),
    Plan("PolynomialLR"),
    Plan("PolynomialLR", total_iters=80, power=0.9),
    Plan("CosineAnnealingLR", 100),
    Plan("CosineAnnealingLR", 15, eta_min=0.001),
    Plan("CosineAnnealingWarmRestarts", 12),
    Plan("CosineAnnealingWarmRestarts", 5, T_mult=3, eta_min=0.001),
    Plan("CyclicLR", 0.01, 0.1),
    _CYCLE(step_size_down=13, base_momentum=[0.5, 0.6], max_momentum=0.95),
    _CYCLE(mode="triangular2", cycle_momentum=False),
    _CYCLE(mode="exp_range", gamma=0.98),
    _CYCLE(scale_fn=lambda cycle: 1 / cycle),
    _CYCLE(scale_fn=lambda step: 0.99**step, scale_mode="iterations"),
    Plan("OneCycleLR", 0.1, total_steps=STEPS + 1),
    Plan("OneCycleLR", [0.1, 0.05], total_steps=STEPS + 1, three_phase=True, div_factor=10),
    Plan("OneCycleLR", 0.1, total_steps=STEPS + 1, anneal_strategy="linear", pct_start=0.1),
    Plan("ReduceLROnPlateau"),
    Plan("ReduceLROnPlateau", factor=0.5, patience=2, cooldown=3, min_lr=[0.01, 0], eps=1e-3),
    Plan("ReduceLROnPlateau", mode="max", factor=0.9, patience=1, threshold=0.01),
    Plan("ReduceLROnPlateau", factor=0.9, patience=1, threshold=0.1, threshold_mode="abs"),
    Plan("SequentialLR", schedulers=[_WARM_UP, Plan("CosineAnnealingLR", 90)], milestones=[10]),
    Plan(
        "SequentialLR", schedulers=[_DECAY, _WARM_UP, Plan("LambdaLR", _wave)], milestones=[0, 50]
    ),
    Plan("SequentialLR", schedulers=[_CYCLE(), Plan("StepLR", 9)], milestones=[40]),
    Plan("ChainedScheduler", schedulers=[_WARM_UP, _DECAY, Plan("CosineAnnealingLR", 120)]),
]


def plans_of(makers: Sequence[Callable[[None], Plan]]) -> list[Plan]:
    """What the table's functions would construct."""

    def note(kind: str, _optimizer: None, *args: object, **kwargs: object) -> Plan:
        return Plan(kind, *args, **kwargs)

    with ExitStack() as patches:
        for kind in set(lr_scheduler.__all__) & set(vars(common_optimizers)):
            patches.enter_context(mock.patch.object(common_optimizers, kind, partial(note, kind)))
        return [make(None) for make in makers]


def draw_parameters(dtype: torch.dtype, kind: str = "") -> tuple[list[Tensor], list[abi.Handle]]:
    """The same on both sides: one that spans many vectors, one transposed, and a number."""
    special: dict[str, list[tuple[int, ...]]] = {
        "Muon": [(4, 4)],
        "Adafactor": [(), (6,), (2, 3, 4)],
    }
    more = special.get(kind, [()])
    drawn = [torch.randn(shape, dtype=dtype) for shape in ((37, 11), (5, 3), *more)]
    drawn[1] = drawn[1].t()
    return drawn, [abi.from_torch(x.clone(), requires_grad=True) for x in drawn]


def draw_gradients(theirs: Sequence[Tensor], ours: Sequence[abi.Handle]) -> list[Tensor]:
    """Gives the memory of Wick's."""
    copies = []
    for x, handle in zip(theirs, ours, strict=True):
        x.grad = torch.randn_like(x)
        copies.append(x.grad.clone())
        abi_optim.set_grad(handle, copies[-1])
    return copies


def compare_rates(theirs: torch.optim.Optimizer, state: dict[str, Tensor]) -> None:
    for number, group in enumerate(theirs.param_groups):
        for name in group.keys() & {"lr", "initial_lr", "momentum", "betas"}:
            expected = torch.tensor(group[name], dtype=torch.float64)
            assert_close(state[f"param_groups.{number}.{name}"], expected, **RATE_TOLERANCES)


def compare_buffers(theirs: torch.optim.Optimizer, state: dict[str, Tensor]) -> None:
    for number, buffers in theirs.state_dict()["state"].items():
        for name, expected in buffers.items():
            # PyTorch keeps its scalars in float32, and Wick in int64 and float64.
            is_scalar = name in ("step", "mu_product")
            assert_close(state[f"state.{number}.{name}"], expected, check_dtype=not is_scalar)


def rejoin_after_rounding(ours: Tensor, theirs: Tensor, before: Tensor) -> bool:
    """Says whether Muon's steps differ, and then gives both sides the same parameter again.

    Both sides iterate in bfloat16, where a sum in another order now and then rounds the other way.
    Such a step may differ by PyTorch's tolerance for that dtype in each of the five iterations.
    """
    rtol, _ = torch.testing._comparison.default_tolerances(torch.bfloat16)
    assert (ours - theirs).norm() <= 5 * rtol * (theirs - before).norm(), "a step differs"
    differs = not torch.allclose(ours, theirs, rtol=4 * torch.finfo(ours.dtype).eps, atol=1e-9)
    theirs.copy_(ours)
    return differs


def follows(kind: str, options: dict[str, Any], dtype: torch.dtype, plans: Sequence[Plan]) -> None:
    """Both sides get the same gradients, in two groups, and must agree after each step."""
    their_values, our_values = draw_parameters(dtype, kind)
    second = {"lr": 0.02, "weight_decay": 0.01}
    theirs = getattr(torch.optim, kind)(their_values[:2], **options)
    theirs.add_param_group({"params": their_values[2:], **second})
    ours = abi_optim.Optimizer(kind, our_values[:2], **options)
    ours.add_param_group(our_values[2:], **second)
    schedules = [(plan.kind, plan.for_torch(theirs), plan.for_wick(ours)) for plan in plans]
    compare_rates(theirs, ours.state_dict())
    rounded_steps = 0
    for step in range(STEPS):
        before = [x.clone() for x in their_values]
        draw_gradients(their_values, our_values)
        if step % 7 == 0:
            their_values[1].grad = None
            abi_optim.set_grad(our_values[1], None)
        theirs.step()
        ours.step()
        metric = 1 + 5 / (step + 1) + float(torch.rand(())) / 5
        for name, *pair in schedules:
            for schedule in pair:
                schedule.step(*[metric] * (name == "ReduceLROnPlateau"))
        found = [abi.to_torch(x) for x in our_values]
        if kind == "Muon":
            rounded_steps += max(map(rejoin_after_rounding, found, their_values, before))
        assert_close(found, their_values)
        if plans:
            compare_rates(theirs, ours.state_dict())
    assert rounded_steps <= STEPS / 4, f"{rounded_steps} steps differ, so rounding is not the cause"
    compare_buffers(theirs, ours.state_dict())


def refuses(kind: str, given: Any) -> None:
    """What PyTorch only warns of must be an error too."""
    handles: dict[Tensor, abi.Handle] = {}

    def listed(params: Any) -> list[abi.Handle]:
        if not isinstance(params, list) or not all(isinstance(x, Tensor) for x in params):
            raise abi.Unsupported("parameters that are no list of tensors")
        return [handles.setdefault(x, abi.from_torch(x, requires_grad=True)) for x in params]

    params: Any = [torch.ones(1)] if given.params is None else given.params
    lists = [group["params"] for group in params if isinstance(group, dict)]
    groups = [listed(x if isinstance(x, list) else [x]) for x in lists] or [listed(params)]
    # It chooses among PyTorch's implementations, and must not be the reason for the error.
    options = {name: value for name, value in given.kwargs.items() if name != "foreach"}
    if kind == "Adafactor" and "eps" in options:
        options["eps1"], options["eps2"] = options.pop("eps")
    try:
        optimizer = abi_optim.Optimizer(kind, groups[0], **options)
        for group in groups[1:]:
            optimizer.add_param_group(group)
    except abi.WickError:
        return
    raise AssertionError("it was accepted")


def clips_by_norm(dtype: torch.dtype, max_norm: float, norm_type: float) -> None:
    theirs, ours = draw_parameters(dtype)
    clipped = draw_gradients(theirs, ours)
    norm = abi_optim.clip_grad_norm(ours, max_norm, norm_type=norm_type)
    assert_close(norm, torch.nn.utils.clip_grad_norm_(theirs, max_norm, norm_type))
    assert_close(clipped, [x.grad for x in theirs])


def clips_by_value(dtype: torch.dtype) -> None:
    theirs, ours = draw_parameters(dtype)
    clipped = draw_gradients(theirs, ours)
    abi_optim.clip_grad_value(ours, 0.3)
    torch.nn.utils.clip_grad_value_(theirs, 0.3)
    assert_close(clipped, [x.grad for x in theirs])


def table_checks(kind: str, entry: Any) -> Iterator[tuple[str, Check]]:
    by_loss = {"LBFGS": minimises, "SparseAdam": partial(follows_sparsely, kind)}.get(kind)
    compare: Any = by_loss or partial(follows, kind, plans=[])
    for given in entry.optim_inputs_func(device="cpu"):
        for dtype in DTYPES if entry.supports_complex else DTYPES[:2]:
            yield f"{given.kwargs}, {dtype}", partial(compare, given.kwargs, dtype)
    for plans in map(plans_of, () if by_loss else entry.scheduler_inputs):
        yield str(plans), partial(follows, kind, {}, torch.float64, plans)
    for error in entry.optim_error_inputs_func(device="cpu", dtype=torch.float32):
        yield error.optimizer_error_input.desc, partial(refuses, kind, error.optimizer_error_input)


def all_checks() -> Iterator[tuple[str, str, Check]]:
    entries: list[Any] = common_optimizers.optim_db
    for entry in entries:
        if (kind := entry.optim_cls.__name__) in KINDS:
            yield from ((kind, *check) for check in table_checks(kind, entry))
    yield from further_checks()
    decoupled = {"weight_decay": 0.1, "decoupled_weight_decay": True}
    yield "Adam", str(decoupled), partial(follows, "Adam", decoupled, torch.float64, [])
    for plan in SCHEDULES:
        for kind, options in (("SGD", {"lr": 0.1, "momentum": 0.9}), ("AdamW", {"lr": 0.05})):
            yield "schedules", f"{plan}, {kind}", partial(follows, kind, options, DTYPES[1], [plan])
    for dtype in DTYPES:
        for limits in ((1.0, 2.0), (1e3, 2.0), (5.0, 1.0), (2.0, 3.5), (0.5, math.inf)):
            yield "clipping", f"{limits}, {dtype}", partial(clips_by_norm, dtype, *limits)
        if not dtype.is_complex:
            yield "clipping", f"by value, {dtype}", partial(clips_by_value, dtype)


def main() -> str | None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    passes, skips, failures = Counter[str](), Counter[str](), 0
    for subject, description, check in all_checks():
        try:
            with abi.scope():
                check()
            passes[subject] += 1
        except (AssertionError, abi.WickError, abi.Unsupported) as error:
            message = " ".join(str(error).split())
            if reason := next(
                (why for part, why in OPTIMIZER_DIFFERENCES.items() if part in message), None
            ):
                skips[reason] += 1
            else:
                failures += 1
                print(f"{subject}, {description}: {message}")
    for reason, count in skips.most_common():
        print(f"{count:6} skipped: {reason}")
    print(
        f"{len(KINDS)} of {len(common_optimizers.optim_db)} entries of optim_db have an optimizer."
    )
    print("Passed:", ", ".join(f"{count} of {subject}" for subject, count in passes.items()))
    return f"{failures} failed." if failures else None


if __name__ == "__main__":
    sys.exit(main())
