"""The arguments with which the ops of linear algebra are timed, and what is compared of them."""

from collections.abc import Callable

import torch
from op_cases import MATRIX, Maker, add_cases, of
from torch import Tensor

BATCH = (256, 64, 64)
MIDDLE = (512, 512)
SIZES = {"64": BATCH, "512": MIDDLE, "2048": (2048, 2048)}


def _definite(m: Maker, shape: tuple[int, ...]) -> Tensor:
    x, n = torch.randn(shape), shape[-1]
    return m.given(x @ x.mT / n + torch.eye(n))


def _regular(m: Maker, shape: tuple[int, ...]) -> Tensor:
    """It is well conditioned, so that both sides agree, and its rows still need pivoting."""
    n = shape[-1]
    x = torch.randn(shape) / (3 * n**0.5) + torch.eye(n)
    return m.given(x[..., torch.randperm(n), :])


def _factor(m: Maker) -> Tensor:
    return m.given(torch.linalg.cholesky(_definite(Maker(), MIDDLE)).contiguous())


def _packed(m: Maker) -> tuple[Tensor, Tensor]:
    lu, pivots = torch.linalg.lu_factor(_regular(Maker(), MIDDLE))
    return m.given(lu), pivots


# The vectors of eigh and svd have arbitrary signs, so no fixed upstream gradient suits both sides.
for _label, _shape in SIZES.items():
    _plain = _label != "512"
    add_cases(
        f"linalg.cholesky:{_label}",
        lambda m, shape, plain: of(_definite(Maker() if plain else m, shape)),
        _shape,
        _plain,
    )
    add_cases(
        f"linalg.qr:{_label}",
        lambda m, shape, plain: of(_regular(Maker() if plain else m, shape)),
        _shape,
        _plain,
    )
    add_cases(
        f"linalg.solve:{_label}",
        lambda m, shape, plain: of(
            _regular(Maker() if plain else m, shape), torch.randn(*shape[:-1], 16)
        ),
        _shape,
        _plain,
    )
    add_cases(f"linalg.eigh:{_label}", lambda _, shape: of(_definite(Maker(), shape)), _shape)
    add_cases(f"linalg.svd:{_label}", lambda _, shape: of(torch.randn(shape)), _shape)

add_cases("linalg.cholesky_ex", lambda m: of(_definite(m, MIDDLE)))
# The gradient of each of many close eigenvalues is too ill conditioned to compare in float32.
add_cases("linalg.eigvalsh", lambda _: of(_definite(Maker(), MIDDLE)))
add_cases(
    """linalg.cond linalg.inv linalg.inv_ex linalg.lu_factor linalg.lu_factor_ex linalg.pinv
    linalg.svdvals matrix_exp""",
    lambda m: of(_regular(m, MIDDLE)),
)
add_cases("geqrf linalg.lu linalg.matrix_rank", lambda _: of(_regular(Maker(), MIDDLE)))
add_cases("linalg.det logdet", lambda m: of(_definite(m, BATCH)))
add_cases("linalg.slogdet", lambda _: of(_regular(Maker(), BATCH)))
add_cases("linalg.eig linalg.eigvals", lambda _: of(torch.randn(128, 128)))
add_cases("linalg.solve_ex", lambda m: of(_regular(m, MIDDLE), m.x(*MIDDLE)))
add_cases("linalg.solve_triangular", lambda m: of(_factor(m), m.x(*MIDDLE), upper=False))
add_cases("cholesky_solve", lambda m: of(m.x(*MIDDLE), _factor(Maker())))
add_cases("cholesky_inverse", lambda _: of(_factor(Maker())))
add_cases("linalg.lu_solve", lambda m: of(*_packed(m), m.x(*MIDDLE)))
add_cases("lu_unpack", lambda _: of(*_packed(Maker())))
add_cases("linalg.householder_product", lambda _: of(*torch.geqrf(torch.randn(MIDDLE))))
add_cases("linalg.lstsq", lambda _: of(torch.randn(8192, 128), torch.randn(8192, 4)))
add_cases("linalg.matrix_power", lambda m: of(_regular(m, MIDDLE), 5))
add_cases("linalg.multi_dot", lambda m: of([m.x(1024, 64), m.x(64, 1024), m.x(1024, 256)]))
add_cases("linalg.tensorinv", lambda _: of(_regular(Maker(), MIDDLE).view(16, 32, 32, 16)))
add_cases(
    "linalg.tensorsolve",
    lambda m: of(_regular(Maker(), MIDDLE).view(16, 32, 32, 16), m.x(16, 32)),
)
add_cases("linalg.vander", lambda m: of(m.uniform(-1, 1, 65536), N=16))
add_cases("svd_lowrank pca_lowrank", lambda _: of(torch.randn(4096, 8) @ torch.randn(8, 256), q=8))
add_cases("linalg.diagonal linalg.matrix_norm linalg.norm mH norm", lambda m: of(m.x(*MATRIX)))
add_cases("dist linalg.vecdot", lambda m: of(m.x(*MATRIX), m.x(*MATRIX)))
add_cases("inner", lambda m: of(m.x(*MIDDLE), m.x(*MIDDLE)))
add_cases("vdot", lambda m: of(m.x(1 << 20), m.x(1 << 20)))
add_cases("renorm", lambda m: of(m.x(*MATRIX), 2, 0, 32))
add_cases("addr", lambda m: of(m.x(*MATRIX), m.x(1024), m.x(1024)))
add_cases("addbmm", lambda m: of(m.x(64, 64), m.x(*BATCH), m.x(*BATCH)))


def _product(left: Tensor, diagonal: Tensor, right: Tensor) -> list[Tensor]:
    return [diagonal.abs().sort().values, left * diagonal.unsqueeze(-2) @ right]


# From an op's results to those that do not depend on arbitrary signs and orders.
UNIQUE: dict[str, Callable[..., list[Tensor]]] = {
    "linalg.eig": lambda values, vectors: _product(vectors, values, vectors.mH),
    "linalg.eigh": lambda values, vectors: _product(vectors, values, vectors.mH),
    "linalg.eigvals": lambda values: [values.abs().sort().values],
    "linalg.lstsq": lambda solution, *_: [solution],
    "linalg.svd": _product,
    "pca_lowrank": lambda u, s, v: _product(u, s, v.mH),
    "svd_lowrank": lambda u, s, v: _product(u, s, v.mH),
}
