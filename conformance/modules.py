"""Runs PyTorch's own table of modules against Wick's layers, through the C ABI."""

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from functools import partial
from itertools import product
from typing import Any

import abi
import torch
from differences import GradientsDiffer, excuse_for_module
from module_bridge import Module, has_layer
from module_samples import Sample, further_samples
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence
from torch.testing._internal.common_modules import ModuleErrorEnum, module_db
from torch.utils._pytree import tree_leaves, tree_map_only

Check = Callable[[Sample, torch.dtype, bool], None]


def _sample_of(cls: Any, given: Any) -> Sample:
    constructor, forward = given.constructor_input, given.forward_input
    inputs, options = (forward.args, dict(forward.kwargs)) if forward else ((), {})
    if inputs and isinstance(inputs[0], PackedSequence):
        x, options["lengths"] = pad_packed_sequence(
            inputs[0], constructor.kwargs.get("batch_first", False)
        )
        inputs = (x.detach().requires_grad_(), *inputs[1:])
    return Sample(cls, constructor.args, constructor.kwargs, inputs, options)


def _converted(sample: Sample, convert: Callable[[Tensor], Any]) -> tuple[Any, Any, list[Any]]:
    """The arguments of `forward`, and those that need a gradient. A repeated one stays one."""
    given = {id(x): x for x in tree_leaves((sample.inputs, sample.options)) if torch.is_tensor(x)}
    made = {key: convert(x) for key, x in given.items()}
    inputs, options = tree_map_only(Tensor, lambda x: made[id(x)], (sample.inputs, sample.options))
    return inputs, options, [made[key] for key, x in given.items() if x.requires_grad]


def _run_theirs(
    module: Any, sample: Sample, change: Callable[[Tensor], Tensor] = torch.clone
) -> tuple[list[Tensor], list[Tensor]]:
    """The results, and all that has a gradient. `change` copies each floating input."""

    def copied(x: Tensor) -> Tensor:
        return change(x.detach()).requires_grad_(x.requires_grad) if x.is_floating_point() else x

    inputs, options, leaves = _converted(sample, copied)
    if "lengths" in options:
        packed = pack_padded_sequence(
            inputs[0], options["lengths"], module.batch_first, enforce_sorted=False
        )
        output, state = module(packed, *inputs[1:])
        results = pad_packed_sequence(output, module.batch_first)[0], state
    else:
        results = module(*inputs, **options)
    return [y for y in tree_leaves(results) if y is not None], [*leaves, *module.parameters()]


def _gradients(
    results: list[Tensor], leaves: list[Tensor], upstream: list[Tensor]
) -> tuple[Tensor, ...]:
    outputs = [y for y in results if y.requires_grad]
    return torch.autograd.grad(outputs, leaves, upstream, materialize_grads=True)


def _rounding_of(
    module: Any, sample: Sample, upstream: list[Tensor], leaf: int
) -> tuple[Tensor, float]:
    """A gradient in float64, and how far from it PyTorch's float32 strays.

    One run can be lucky by a factor of 10, so it takes the worst of a few, on inputs that have each
    moved to a neighbouring float.
    """

    def nudged(x: Tensor) -> Tensor:
        return x.where(x == 0, x.nextafter(x * 2 * torch.randint_like(x, 2))).where(x.isfinite(), x)

    wide = _run_theirs(deepcopy(module).double(), sample, Tensor.double)
    exact = _gradients(*wide, [u.double() for u in upstream])[leaf]
    runs = [_run_theirs(module, sample), *(_run_theirs(module, sample, nudged) for _ in range(7))]
    return exact, max((_gradients(*run, upstream)[leaf] - exact).abs().max().item() for run in runs)


def _assert_same(what: str, ours: Tensor, theirs: Tensor) -> None:
    torch.testing.assert_close(
        ours, theirs.detach(), equal_nan=True, msg=lambda message: f"{what}: {message}"
    )


def _twins(sample: Sample, dtype: torch.dtype, training: bool) -> tuple[Module, Any]:
    """Both modules, with one state. What starts as a constant must start as the same one."""
    theirs = sample.cls(*sample.args, **sample.kwargs).to(dtype).train(training)
    if hasattr(theirs, "inplace"):
        theirs.inplace = False
    ours = Module(sample.cls, sample.args, sample.kwargs)
    ours.to(dtype)
    ours.train(training)
    state = ours.tensors("state_dict")
    assert list(state) == list(theirs.state_dict()), f"the state has {list(state)}"
    for name, x in theirs.state_dict().items():
        if x.numel() > 1 and x.unique().numel() == 1:
            _assert_same(f"the first {name}", abi.to_torch(state[name]), x)
            # Ones and zeros would hide a tensor that goes unused.
            x.add_(torch.rand_like(x) / 4)
    ours.load(theirs.state_dict())
    return ours, theirs


def agreement(sample: Sample, dtype: torch.dtype, training: bool) -> None:
    """The results, the state afterward, and the gradients of the inputs and the parameters."""
    ours, theirs = _twins(sample, dtype, training)
    expected, their_leaves = _run_theirs(theirs, sample)
    inputs, options, our_leaves = _converted(sample, lambda x: abi.from_torch(x, x.requires_grad))
    actual = ours(sample.cls, inputs, options)
    assert len(actual) == len(expected), f"{len(actual)} results, not {len(expected)}"
    for number, y in enumerate(expected):
        _assert_same(f"result {number}", abi.to_torch(actual[number]), y)
    for name, tensor in ours.tensors("state_dict").items():
        _assert_same(name, abi.to_torch(tensor), theirs.state_dict()[name])

    outputs = [a for a, e in zip(actual, expected, strict=True) if e.requires_grad]
    upstream = [torch.randn_like(y) for y in expected if y.requires_grad]
    if not outputs:
        return
    leaves = {f"input {i}": x for i, x in enumerate(our_leaves)} | ours.tensors("named_parameters")
    found = abi.grad(outputs, [*leaves.values()], [abi.from_torch(u) for u in upstream], False)
    wanted = _gradients(expected, their_leaves, upstream)
    messages, errors = [], []
    for number, (name, handle, their) in enumerate(zip(leaves, found, wanted, strict=True)):
        our = abi.to_torch(handle) if handle else torch.zeros_like(their)
        try:
            _assert_same(f"the gradient of {name}", our, their)
        except AssertionError as error:
            if dtype != torch.float32 or (our.shape, our.dtype) != (their.shape, dtype):
                raise
            exact, their_error = _rounding_of(theirs, sample, upstream, number)
            errors.append(((our - exact).abs().max().item(), their_error))
            messages.append(f"{error}. From float64's, Wick's and PyTorch's are {errors[-1]}.")
    if errors:
        raise GradientsDiffer(" ".join(messages), errors)


def bad_construction(sample: Sample, dtype: torch.dtype, training: bool) -> None:
    with suppress(abi.WickError):
        Module(sample.cls, sample.args, sample.kwargs)
        raise AssertionError("the layer was built")


def bad_input(sample: Sample, dtype: torch.dtype, training: bool) -> None:
    """As in PyTorch's own test, the layer stays in training mode, and buffers keep their dtype."""
    with suppress(abi.WickError):
        ours = Module(sample.cls, sample.args, sample.kwargs)
        if ours.tensors("named_parameters"):
            ours.to(dtype)
        ours(sample.cls, *_converted(sample, abi.from_torch)[:2])
        raise AssertionError("there was no error")


def _checks(dtype: torch.dtype, training: bool) -> Iterator[tuple[Check, Sample]]:
    setting = {"device": "cpu", "dtype": dtype, "requires_grad": True, "training": training}
    for entry in module_db:
        if not has_layer(entry.module_cls):
            continue
        for given in entry.module_inputs_func(entry, **setting):
            yield agreement, _sample_of(entry.module_cls, given)
        if entry.module_error_inputs_func is None:
            continue
        for error in entry.module_error_inputs_func(entry, **setting):
            check = (
                bad_input if error.error_on == ModuleErrorEnum.FORWARD_ERROR else bad_construction
            )
            yield check, _sample_of(entry.module_cls, error.module_error_input)
    for sample in further_samples(dtype):
        yield agreement, sample


def cases(names: set[str]) -> Iterator[tuple[Sample, str, Callable[[], None]]]:
    for dtype, training in product((torch.float32, torch.float64), (True, False)):
        where = f"{dtype}, {'training' if training else 'eval'}"
        torch.manual_seed(0)
        # All are drawn first, so that a choice of layers changes no sample.
        for check, sample in list(_checks(dtype, training)):
            if not names or sample.cls.__name__ in names:
                torch.manual_seed(1)
                yield sample, where, partial(check, sample, dtype, training)


def main() -> str | None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--layers", default="", help="names with commas between; the default is all"
    )
    parser.add_argument("--shown", type=int, default=3, help="the failures to print for each layer")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    passed, skipped, failed = Counter[str](), Counter[str](), Counter[str]()
    for sample, where, check in cases(set(filter(None, arguments.layers.split(",")))):
        name = sample.cls.__name__
        try:
            with abi.scope():
                check()
            passed[name] += 1
        except (AssertionError, abi.WickError, abi.Unsupported) as error:
            message = " ".join(str(error).split())
            if reason := excuse_for_module(error):
                skipped[reason] += 1
                continue
            failed[name] += 1
            if failed[name] <= arguments.shown:
                print(f"{name}{sample.args} {sample.kwargs}, {where}: {message}")

    for reason, count in skipped.most_common():
        print(f"{count:6} skipped: {reason}")
    lacking = [entry.module_cls.__name__ for entry in module_db if not has_layer(entry.module_cls)]
    print(f"Wick lacks {len(lacking)} of the {len(module_db)} entries: {', '.join(lacking)}.")
    print(f"On {len(passed | failed)} layers, {passed.total()} checks passed,")
    print(f"{failed.total()} failed and {skipped.total()} were skipped.")
    return f"{failed.total()} failed." if failed or not passed else None


if __name__ == "__main__":
    sys.exit(main())
