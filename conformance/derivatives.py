"""Compares jacobian, hessian, vjp and jvp with those of torch.autograd.functional."""

import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from ctypes import byref
from functools import partial
from typing import Any

import abi
import torch
from abi import Handle, List
from abi_callbacks import callback, tensor_list
from abi_models import Named
from tallies import Check, run_checks
from torch import Tensor
from torch.autograd import functional
from torch.testing import assert_close

# A function is written once, in ops by name, and runs on either side.
Function = Callable[..., list[Any]]


def their_op(name: str, *arguments: Any) -> Any:
    return getattr(torch, name)(*arguments)


def our_op(name: str, *arguments: Any) -> Any:
    names = (parameter.name for parameter in abi.ops()[name])
    return abi.call(name, dict(zip(names, arguments, strict=False)))


FUNCTIONS: dict[str, tuple[Function, list[tuple[int, ...]]]] = {
    "identity": (lambda op, x: [x], [(3,)]),
    "a number": (lambda op, x: [op("exp", x)], [()]),
    "a sum": (lambda op, x: [op("sum", op("sin", x))], [(2, 3)]),
    "a linear sum": (lambda op, x: [op("sum", x)], [(3,)]),
    "a layer": (lambda op, x, w: [op("tanh", op("matmul", x, w))], [(2, 3), (3, 4)]),
    "a loss": (lambda op, x, w: [op("sum", op("sigmoid", op("matmul", x, w)))], [(2, 3), (3,)]),
    "softmax": (lambda op, x: [op("softmax", x, 1)], [(2, 3)]),
    "broadcasting": (lambda op, x, y: [op("mul", x, y), op("cumsum", y, 0)], [(2, 1), (3,)]),
    "an unused input": (lambda op, x, _: [op("sum", op("cos", x))], [(2,), (3,)]),
    "a step": (lambda op, x: [op("sum", op("mul", op("floor", x), x))], [(3,)]),
}


def our_derivative(
    kind: str, function: Function, inputs: list[Handle], v: list[Handle], **options: bool
) -> list[Handle]:
    """All of the call's results, in order."""
    run = callback(lambda given: function(our_op, *given))
    results = [List(), List()] if v else [List()]
    lists = map(tensor_list, (inputs, v) if v else (inputs,))
    abi.invoke(kind, byref(run), *lists, Named(**options), *map(byref, results))
    return [x for part in results for x in abi.take_handles(part.items, part.count) if x]


def flattened(nested: Any) -> list[Tensor]:
    return [nested] if isinstance(nested, Tensor) else [x for n in nested for x in flattened(n)]


def compare_gradients(
    ours: Sequence[Handle], theirs: Sequence[Tensor], leaves: list[Handle], inputs: list[Tensor]
) -> None:
    """The results of create_graph must have the same gradients. A missing one counts as zeros."""
    for our, their in zip(ours, theirs, strict=True):
        upstream = torch.randn_like(their)
        expected = [torch.zeros_like(x) for x in inputs]
        if their.requires_grad:
            found = torch.autograd.grad(their, inputs, upstream, True, materialize_grads=True)
            expected = list(found)
        actual: list[Handle | None] = [None] * len(inputs)
        if abi.requires_grad(our):
            actual = abi.grad([our], leaves, [abi.from_torch(upstream)], again=True)
        for gradient, wanted in zip(actual, expected, strict=True):
            assert_close(abi.to_torch(gradient) if gradient else torch.zeros_like(wanted), wanted)


def agrees(kind: str, name: str, dtype: torch.dtype, **options: bool) -> None:
    """Both sides give the same results, or both refuse."""
    function, shapes = FUNCTIONS[name]
    inputs = [torch.randn(shape, dtype=dtype, requires_grad=True) for shape in shapes]
    like = {"vjp": function(their_op, *inputs), "jvp": inputs}.get(kind, [])
    v = [torch.randn_like(x) for x in like]
    leaves = [abi.from_torch(x, requires_grad=True) for x in inputs]
    derive = partial(our_derivative, kind, function, leaves, [abi.from_torch(x) for x in v])

    def their_function(*given: Tensor) -> Any:
        outputs = function(their_op, *given)
        return outputs[0] if len(outputs) == 1 else tuple(outputs)

    try:
        arguments = (tuple(inputs), tuple(v)) if v else (tuple(inputs),)
        theirs = flattened(getattr(functional, kind)(their_function, *arguments, **options))
    except RuntimeError as refusal:
        try:
            derive(**options)
        except abi.WickError:
            return
        raise AssertionError(f"only PyTorch refuses: {refusal}") from None
    ours = derive(**options)
    assert_close([abi.to_torch(x) for x in ours], theirs)
    if options["create_graph"]:
        compare_gradients(ours, theirs, leaves, inputs)
    else:
        assert not any(map(abi.requires_grad, ours)), "a result has a history"


def all_checks() -> Iterator[tuple[str, str, Check]]:
    kinds, dtypes = ("jacobian", "hessian", "vjp", "jvp"), (torch.float32, torch.float64)
    for kind, name, dtype, again, strict in itertools.product(
        kinds, FUNCTIONS, dtypes, (False, True), (False, True)
    ):
        options = {"create_graph": again, "strict": strict}
        yield kind, f"{name}, {dtype}, {options}", partial(agrees, kind, name, dtype, **options)
    for kind, name in itertools.product(("vjp", "jvp"), ("a number", "a layer", "broadcasting")):
        check = partial(agrees, kind, name, torch.complex128, create_graph=True)
        yield kind, f"{name}, complex", check


if __name__ == "__main__":
    sys.exit(run_checks(all_checks()))
