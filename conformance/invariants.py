"""What is compared of the ops whose results are not unique, such as eigenvectors and their order.

A recipe is run twice, once in each library's own ops, so that gradients pass through it too.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from operator import attrgetter
from typing import Any

import torch

# Runs an op by its name in op_db.
Run = Callable[..., Any]


def _adjoint(run: Run, x: Any) -> Any:
    return run("conj", run("transpose", x, -2, -1))


def _product(run: Run, left: Any, diagonal: Any, right: Any) -> Any:
    return run("matmul", run("mul", left, run("unsqueeze", diagonal, -2)), right)


def _eigh(run: Run, x: Any, **options: Any) -> list[Any]:
    values, vectors = run("linalg.eigh", x, **options)
    return [values, run("abs", vectors), _product(run, vectors, values, _adjoint(run, vectors))]


def _order_of(run: Run, values: Any) -> Any:
    """The slope is arbitrary. It sets the two values of a conjugate pair apart."""
    return run("argsort", run("add", run("real", values), run("imag", values), alpha=0.37))


def _eigvals(run: Run, x: Any) -> Any:
    values = run("linalg.eigvals", x)
    return run("gather", values, -1, _order_of(run, values))


def _eig(run: Run, x: Any) -> list[Any]:
    values, vectors = run("linalg.eig", x)
    order = _order_of(run, values)
    sizes = run("take_along_dim", run("abs", vectors), run("unsqueeze", order, -2), -1)
    product = _product(run, vectors, values, _adjoint(run, vectors))
    return [run("gather", values, -1, order), sizes, product]


def _svd(run: Run, x: Any, **options: Any) -> list[Any]:
    u, s, vh = run("linalg.svd", x, **options)
    ranges = [run("matmul", u, _adjoint(run, u)), run("matmul", _adjoint(run, vh), vh)]
    count = run("size", s)
    u, vh = run("narrow", u, -1, 0, count), run("narrow", vh, -2, 0, count)
    return [s, run("abs", u), run("abs", vh), _product(run, u, s, vh), *ranges]


def _of_low_rank(run: Run, a: Any, b: Any) -> Any:
    """The table gives a matrix of low rank as its two factors."""
    return run("matmul", a, run("transpose", b, -2, -1))


def _low_rank(name: str, run: Run, a: Any, b: Any, **options: Any) -> list[Any]:
    """PyTorch's side is its exact SVD, as its own random projection loses half of the digits."""
    x, shift = _of_low_rank(run, a, b), options.get("M")
    if shift is not None:
        # The difference has full rank, so fewer vectors would depend on the random draw.
        options["q"] = min(run("size", x), run("size", _adjoint(run, x)))
    if run is _in_pytorch:
        shift = x.mean(-2, keepdim=True) if options.get("center") else shift
        x = x if shift is None else x - shift
        return [torch.linalg.svdvals(x)[..., : options["q"]], x]
    u, s, v = run(name, x, **options)
    return [s, _product(run, u, s, _adjoint(run, v))]


def _lstsq(run: Run, a: Any, b: Any, driver: str = "gelsy", **options: Any) -> list[Any]:
    """Each of PyTorch's drivers leaves some results empty."""
    solution, residuals, rank, values = run("linalg.lstsq", a, b, driver=driver, **options)
    given = {"gels": [residuals], "gelsy": [rank]}
    return [solution, *given.get(driver, [residuals, rank, values])]


def _by_factor(name: str, run: Run, *args: Any, upper: bool = False) -> Any:
    """PyTorch gives a gradient to the factor's other triangle too, which it does not read."""
    return run(name, *args[:-1], run("triu" if upper else "tril", args[-1]), upper=upper)


RECIPES: dict[str, Callable[..., Any]] = {
    "cholesky_inverse": partial(_by_factor, "cholesky_inverse"),
    "cholesky_solve": partial(_by_factor, "cholesky_solve"),
    "linalg.eig": _eig,
    "linalg.eigh": _eigh,
    "linalg.eigvals": _eigvals,
    "linalg.lstsq": _lstsq,
    "linalg.lstsq.grad_oriented": lambda run, a, b, driver: _lstsq(run, a, b, driver)[:2],
    "linalg.pinv.singular": lambda run, a, b: run("linalg.pinv", _of_low_rank(run, a, b)),
    "linalg.svd": _svd,
    "pca_lowrank": partial(_low_rank, "pca_lowrank"),
    "svd_lowrank": partial(_low_rank, "svd_lowrank"),
}


def _in_pytorch(name: str, *args: Any, **kwargs: Any) -> Any:
    return args[0].size(-1) if name == "size" else attrgetter(name)(torch)(*args, **kwargs)


def with_recipe(entry: Any) -> Any:
    """An entry of op_db that runs its recipe, under its full name, or the entry if it has none."""
    if entry.full_name not in RECIPES:
        return entry
    changed = copy(entry)
    changed.name, changed.op = entry.full_name, partial(RECIPES[entry.full_name], _in_pytorch)
    return changed
