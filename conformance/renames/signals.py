"""Renames of Fourier transforms, windows, and the integrals and derivatives of samples."""

from typing import Any

import abi
from abi import Handle

from .call import Arguments, Call, Rename, by_name, called

TRANSFORMS = [
    f"{kind}{axes}"
    for kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
    for axes in ("", "2", "n")
]
WINDOWS = """bartlett blackman cosine exponential gaussian general_cosine general_hamming hamming
    hann kaiser nuttall"""


def _stft(args: list[Any], kwargs: Arguments) -> Call:
    """Wick's is always complex. PyTorch still has an older form, of pairs of real numbers."""
    if kwargs.pop("return_complex", True):
        return Call("stft", args, kwargs)
    return Call("stft", args, kwargs, lambda y: abi.call("view_as_real", {"x": y}))


def _integral(name: str) -> Rename:
    def rename(args: list[Any], kwargs: Arguments) -> Call:
        named = by_name("y x", args, kwargs)
        return Call(f"{name}_at" if "x" in named else name, [], named)

    return rename


def _gradient(args: list[Any], kwargs: Arguments) -> Call:
    named = {key: value for key, value in kwargs.items() if value is not None}
    spacing = named.get("spacing")
    if isinstance(spacing, list | tuple) and isinstance(spacing[0], Handle):
        return Call("gradient_at", [*args, named.pop("spacing")], named)
    return Call("gradient", args, named)


RENAMES: dict[str, Rename] = {
    **{f"fft.{name}": called(name) for name in (*TRANSFORMS, "fftshift", "ifftshift")},
    **{f"signal.windows.{name}": called(f"windows_{name}") for name in WINDOWS.split()},
    "stft": _stft,
    **{name: _integral(name) for name in ("trapezoid", "cumulative_trapezoid")},
    "gradient": _gradient,
}
