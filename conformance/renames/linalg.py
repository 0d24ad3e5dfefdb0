"""Renames of linear algebra. Most of its ops only lose their prefix."""

from typing import Any

import abi
import torch
from abi import Handle

from .call import Arguments, Call, Rename, by_name, called

SAME = """cholesky cholesky_ex det eig eigvals householder_product inv inv_ex lu lu_factor
    lu_factor_ex lu_solve matrix_power multi_dot qr slogdet solve solve_ex solve_triangular svd
    svdvals tensorinv tensorsolve vecdot"""


def _lowered(op: str) -> Rename:
    """For PyTorch's arguments N and M."""
    return lambda args, kwargs: Call(op, args, {k.lower(): v for k, v in kwargs.items()})


def _with_triangle(op: str) -> Rename:
    return lambda args, kwargs: Call(op, args, {"upper": kwargs.get("UPLO") == "U"})


def _norm(op: str, order: str) -> Rename:
    """Wick's Frobenius norm is the default, and its nuclear norm is another op."""

    def rename(args: list[Any], kwargs: Arguments) -> Call:
        named = by_name(f"{order} dim keepdim", args[1:], kwargs)
        named = {key: value for key, value in named.items() if value is not None}
        if not isinstance(named.get(order), str):
            return Call(op, args[:1], named)
        if named.pop(order) == "nuc":
            return Call("nuclear_norm", args[:1], named)
        return Call("norm" if op == "norm" else "matrix_norm", args[:1], named)

    return rename


def _with_tolerances(op: str) -> Rename:
    def as_tensor(value: object) -> object:
        if not isinstance(value, float):
            return value
        return abi.call("full", {"shape": [], "value": value, "dtype": torch.float64})

    def rename(args: list[Any], kwargs: Arguments) -> Call:
        if not any(isinstance(value, Handle) for value in kwargs.values()):
            return Call(op, args, kwargs)
        tolerances = {key: as_tensor(kwargs.get(key)) for key in ("atol", "rtol")}
        return Call(f"{op}_tensor", args, kwargs | tolerances)

    return rename


def _lstsq(args: list[Any], kwargs: Arguments) -> Call:
    """Wick has one driver, which gives all that any of PyTorch's gives."""
    return Call("lstsq", args, {key: value for key, value in kwargs.items() if key != "driver"})


RENAMES: dict[str, Rename] = {
    **{f"linalg.{name}": called(name) for name in SAME.split()},
    **{f"linalg.{name}": _with_triangle(name) for name in ("eigh", "eigvalsh")},
    **{f"linalg.{name}": _with_tolerances(name) for name in ("matrix_rank", "pinv")},
    "linalg.cond": called("cond"),
    "linalg.diagonal": called("linalg_diagonal"),
    "linalg.lstsq": _lstsq,
    "linalg.matrix_norm": _norm("matrix_norm", "ord"),
    "linalg.norm": _norm("linalg_norm", "ord"),
    "linalg.vander": _lowered("linalg_vander"),
    "norm": _norm("norm", "p"),
    "svd_lowrank": _lowered("svd_lowrank"),
}
# These are PyTorch's deprecated functions. Wick's ops of these names are those of torch.linalg.
DEPRECATED = {"cholesky", "lu", "lu_solve", "qr", "svd"}
