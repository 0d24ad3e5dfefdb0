"""Random small ONNX graphs: some for each operator, and some for each fusion pass."""

from . import (
    arithmetic,
    contrib,
    control,
    detection,
    fusions,
    layers,
    quantization,
    shapes,
    signals,
)
from .case import RECIPES, Case

__all__ = [
    "RECIPES",
    "Case",
    "arithmetic",
    "contrib",
    "control",
    "detection",
    "fusions",
    "layers",
    "quantization",
    "shapes",
    "signals",
]
