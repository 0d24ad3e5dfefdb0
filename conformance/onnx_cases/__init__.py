"""Random small ONNX graphs: some for each operator, and some for each fusion pass."""

from . import arithmetic, control, fusions, layers, shapes
from .case import RECIPES, Case

__all__ = ["RECIPES", "Case", "arithmetic", "control", "fusions", "layers", "shapes"]
