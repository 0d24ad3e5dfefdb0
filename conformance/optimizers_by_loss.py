"""The optimizers whose steps need a real loss: L-BFGS, and those that take sparse gradients."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import abi
import abi_optim
import torch
from torch import Tensor
from torch.nn import functional
from torch.testing import assert_close

SPARSE = (
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "maximize": True}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "dampening": 0.2}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "nesterov": True}),
    ("Adagrad", {"lr": 0.1}),
    ("Adagrad", {"lr_decay": 0.1, "initial_accumulator_value": 0.5, "maximize": True}),
)
SEARCHES = [
    {"line_search_fn": "strong_wolfe", **options}
    for options in ({"lr": 1e-3}, {"lr": 30}, {"history_size": 2}, {"max_eval": 3}, {"max_iter": 1})
]


def follows_sparsely(kind: str, options: dict[str, Any], dtype: torch.dtype) -> None:
    """Each step has two lookups with repeats and padding, and every fifth has no rows at all."""
    table = torch.randn(40, 9, dtype=dtype, requires_grad=True)
    handle = abi.from_torch(table.detach().clone(), requires_grad=True)
    theirs = getattr(torch.optim, kind)([table], **options)
    ours = abi_optim.Optimizer(kind, [handle], **options)
    for step in range(30):
        theirs.zero_grad()
        abi_optim.set_grad(handle, None)
        for count in (0,) if step % 5 == 4 else (12, 5):
            indices, upstream = torch.randint(40, (count,)), torch.randn(count, 9, dtype=dtype)
            looked_up = functional.embedding(indices, table, padding_idx=3, sparse=True)
            torch.autograd.backward(looked_up, upstream)
            arguments = {"indices": abi.from_torch(indices), "weight": handle}
            rows = abi.call("embedding", arguments | {"padding_idx": 3, "sparse": True})
            assert isinstance(rows, abi.Handle)
            abi_optim.backward(rows, upstream)
        theirs.step()
        ours.step()
        assert abi.call("has_sparse_grad", {"x": handle})
        assert_close(abi.to_torch(handle), table.detach())
    state = ours.state_dict()
    for name, kept in theirs.state[table].items():
        expected = torch.as_tensor(kept).to_dense()
        assert_close(state[f"state.0.{name}"], expected, check_dtype=name != "step")


def minimises(options: dict[str, Any], dtype: torch.dtype) -> None:
    """L-BFGS must try the same points as PyTorch's, on a loss that is not quadratic."""
    # Near a minimum, float32's rounding decides where a step ends, so it gets few iterations.
    is_double = dtype.to_real() == torch.float64
    options = {"max_iter": 6 if is_double else 2} | options
    sign = -1 if options.get("maximize") else 1
    their_values = [torch.randn(7, 3, dtype=dtype).t(), torch.randn((), dtype=dtype)]
    our_values = [abi.from_torch(x.clone(), requires_grad=True) for x in their_values]
    weights = torch.rand(3, 7, dtype=dtype.to_real()) + 0.1

    def evaluate(values: list[Tensor], tried: list[Tensor]) -> tuple[float, tuple[Tensor, ...]]:
        matrix, number = (x.clone().requires_grad_() for x in values)
        tried.append(matrix.detach())
        with torch.enable_grad():
            squares = (matrix - number).abs() ** 2
            loss = sign * ((weights * (squares + squares**2)).mean() + (number - 1).abs() ** 2)
            return float(loss), torch.autograd.grad(loss, (matrix, number))

    their_points: list[Tensor] = []
    our_points: list[Tensor] = []

    def their_closure() -> float:
        loss, grads = evaluate(their_values, their_points)
        for x, grad in zip(their_values, grads, strict=True):
            x.grad = grad.contiguous()
        return loss

    def our_closure() -> float:
        loss, grads = evaluate([abi.to_torch(x) for x in our_values], our_points)
        for x, grad in zip(our_values, grads, strict=True):
            abi_optim.set_grad(x, grad)
        return loss

    theirs: Any = torch.optim.LBFGS(their_values, **options)
    ours = abi_optim.Optimizer("LBFGS", our_values, **options)
    for _ in range(2):
        expected = torch.tensor(theirs.step(their_closure), dtype=weights.dtype)
        assert_close(ours.step_with(our_closure).to(weights.dtype), expected)
        assert_close(our_points, their_points)
        assert_close([abi.to_torch(x) for x in our_values], their_values)
    state, kept = ours.state_dict(), theirs.state[their_values[0]]
    for name in ("func_evals", "n_iter"):
        assert int(state[f"state.0.{name}"]) == kept[name], f"{name} differs"
    for name in ("d", "prev_flat_grad") * is_double:
        assert_close(state[f"state.0.{name}"], kept[name])
    for place, expected in enumerate(kept["old_stps"]):
        assert_close(state[f"state.0.old_stps.{place}"], expected)


def further_checks() -> Iterator[tuple[str, str, Callable[[], None]]]:
    """What optim_db's own options leave out."""
    for kind, options in SPARSE:
        for dtype in (torch.float32, torch.float64):
            check = partial(follows_sparsely, kind, options, dtype)
            yield "sparse gradients", f"{kind}, {options}, {dtype}", check
    for search in SEARCHES:
        yield "LBFGS", str(search), partial(minimises, search, torch.float64)
