"""Renames of convolution, pooling, normalization, embedding and attention."""

from .call import Rename

RENAMES: dict[str, Rename] = {}
