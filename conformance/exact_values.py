"""Special functions by mpmath or by their limits, to judge where PyTorch's own value is wrong."""

import math
from collections.abc import Callable

import mpmath


def _bessel_i(order: int, x: float) -> float:
    size = math.inf if math.isinf(x) else float(mpmath.besseli(order, abs(x)))
    return math.copysign(size, x) if order == 1 else size


def _polygamma(x: float, n: float) -> float:
    if x == math.inf and n > 0:
        return 0.0 if n % 2 == 1 else -0.0
    # On both sides of a pole, an odd order goes to plus infinity.
    if x <= 0 and x.is_integer() and n % 2 == 1:
        return math.inf
    return float(mpmath.psi(int(n), x))


def _mvlgamma(x: float, p: float) -> float:
    terms = (mpmath.loggamma(mpmath.mpf(x) - j / 2).real for j in range(int(p)))
    return float(sum(terms)) + p * (p - 1) / 4 * math.log(math.pi)


def _zeta(s: float, x: float) -> float:
    # Here even the first term, and the integral that bounds the rest, are below every double.
    if s > 1 and x >= 2 and (s - 1) * math.log2(x) > 1100:
        return 0.0
    return float(mpmath.zeta(s, x))


# Each takes the arguments of the entry of op_db that has its name.
EXACT: dict[str, Callable[..., float]] = {
    "i0": lambda x: _bessel_i(0, x),
    "special.i1": lambda x: _bessel_i(1, x),
    "special.i1e": lambda x: _bessel_i(1, x) * math.exp(-abs(x)),
    "polygamma": _polygamma,
    "mvlgamma": _mvlgamma,
    "special.zeta": _zeta,
    "igamma": lambda a, x: float(mpmath.gammainc(a, 0, x, regularized=True)),
    "ldexp": lambda x, exponent: math.ldexp(x, int(exponent)),
}
