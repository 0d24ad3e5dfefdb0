"""Where ONNX Runtime departs from ONNX's specification, or from the exporter's meaning.

These are the only excuses in onnx_random.py. None excuses a case by itself: Wick must then give
the values of a witness, which is ONNX's reference, PyTorch, or ONNX Runtime on an equivalent node.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import torch
from onnx import helper
from onnx_cases import Case
from onnx_cases.case import INTEGERS, Array
from onnx_peers import peer_results, reference_results, run_peer
from torch.nn.functional import interpolate

# It takes Wick's results too, only for their dtypes and for ties.
Witness = Callable[[Case, list[Array]], list[Array] | None]


def reference(c: Case, _: list[Array]) -> list[Array] | None:
    return reference_results(c, lambda x: x)


def reference_in_float64(c: Case, ours: list[Array]) -> list[Array] | None:
    exact = reference_results(c, lambda x: x.astype(np.float64) if x is c.input(0) else x)
    return exact and [exact[0].astype(ours[0].dtype)]


def rounded(ours: list[Array], exact: list[Array] | None) -> list[Array] | None:
    """Either neighbour will do for a value halfway between two integers."""
    if exact is None or exact[0].shape != ours[0].shape:
        return None
    limits = np.iinfo(ours[0].dtype)
    held = np.clip(exact[0], limits.min, limits.max)
    return [np.where(abs(ours[0] - held) < 0.501, ours[0], np.rint(held)).astype(ours[0].dtype)]


def rounded_peer(c: Case, ours: list[Array]) -> list[Array] | None:
    return rounded(ours, run_peer(c, lambda x: x.astype(np.float32) if x is c.input(0) else x))


def resized_reference(c: Case, ours: list[Array]) -> list[Array] | None:
    exact = reference_results(c, lambda x: x.astype(np.float64) if x is c.input(0) else x)
    return rounded(ours, exact) if c.dtype in INTEGERS else exact and [exact[0].astype(c.dtype)]


def with_axes_from_the_start(c: Case, ours: list[Array]) -> list[Array] | None:
    changed = with_attributes(c, axes=[axis % c.input(0).ndim for axis in c.attribute("axes")])
    return (rounded_peer if c.dtype in INTEGERS else peer)(changed, ours)


def with_attributes(c: Case, **attributes: Any) -> Case:
    """None removes an attribute."""
    changed = deepcopy(c)
    node = changed.nodes[-1]
    kept = [attribute for attribute in node.attribute if attribute.name not in attributes]
    added = [helper.make_attribute(*item) for item in attributes.items() if item[1] is not None]
    node.ClearField("attribute")
    node.attribute.extend(kept + added)
    return changed


def peer(c: Case, ours: list[Array]) -> list[Array] | None:
    results, _ = peer_results(c)
    return results and [y.astype(own.dtype) for y, own in zip(results, ours, strict=True)]


def axes_of(c: Case) -> list[tuple[int, int, int]]:
    """The size, the stride and the dilated kernel's extent, for each spatial axis."""
    sizes = c.input(0).shape[2:]
    strides, dilations = (c.attribute(name, [1] * len(sizes)) for name in ("strides", "dilations"))
    extents = ((k - 1) * d + 1 for k, d in zip(c.attribute("kernel_shape"), dilations, strict=True))
    return list(zip(sizes, strides, extents, strict=True))


def with_listed_pads(c: Case, ours: list[Array]) -> list[Array] | None:
    totals = [(-(-size // step) - 1) * step + extent - size for size, step, extent in axes_of(c)]
    is_lower = c.attribute("auto_pad") == "SAME_LOWER"
    before = [int((total + is_lower) / 2) for total in totals]
    after = [max(total - first, 0) for total, first in zip(totals, before, strict=True)]
    return peer(with_attributes(c, auto_pad=None, ceil_mode=None, pads=before + after), ours)


def with_listed_shape(c: Case, ours: list[Array]) -> list[Array] | None:
    sizes = [size * stride for size, stride, _ in axes_of(c)]
    return peer(with_attributes(c, output_shape=sizes), ours)


def with_modest_ends(c: Case, ours: list[Array]) -> list[Array] | None:
    changed = deepcopy(c)
    np.minimum(changed.input(2), 1000, out=changed.input(2))
    return peer(changed, ours)


def with_shaped_empty_lists(c: Case, ours: list[Array]) -> list[Array] | None:
    pairs = zip(peer(c, ours) or [], ours, strict=True)
    return [y.reshape(x.shape) if y.shape == (0,) == x.shape[:1] else y for y, x in pairs]


def by_pytorch(c: Case, _: list[Array]) -> list[Array] | None:
    x, is_sized = c.input(0), len(c.nodes[-1].input) == 4
    amounts = c.input(3 if is_sized else 2).tolist()
    for axis, amount in zip(c.attribute("axes", range(x.ndim)), amounts, strict=True):
        places = torch.arange(x.shape[axis]).float().view(1, 1, -1)
        factor = None if is_sized else float(Fraction(amount).limit_denominator(10_000))
        x = x.take(interpolate(places, amount if is_sized else None, factor)[0, 0].long(), axis)
    return [x]


def is_pytorchs_nearest(c: Case) -> bool:
    named = [c.attribute(name) for name in ("coordinate_transformation_mode", "nearest_mode")]
    return named == ["asymmetric", "floor"] and c.attribute("mode", "nearest") == "nearest"


def pads_the_same(c: Case) -> bool:
    return bool(c.attribute("auto_pad", "").startswith("SAME"))


@dataclass(frozen=True)
class Departure:
    operators: str
    reason: str
    applies: Callable[[Case], object]
    witness: Witness = reference


POOLS = "AveragePool LpPool MaxPool"
DEPARTURES = [
    Departure(
        "ReduceLogSumExp ReduceMax ReduceMin",
        "it loses a NaN, depending on its place in the row",
        lambda c: np.isnan(c.input(0)).any(),
    ),
    Departure(
        "GlobalMaxPool",
        "its largest of values that are all -inf is finite",
        lambda c: np.isneginf(c.input(0)).any(),
    ),
    Departure(
        "Softplus ReduceLogSumExp",
        "it spells out half floats' formulas, whose exponentials overflow or vanish",
        lambda c: c.dtype == np.float16,
        reference_in_float64,
    ),
    Departure(
        "ReduceLogSumExp",
        "it truncates each exponential of an integer",
        lambda c: c.dtype in INTEGERS,
        reference_in_float64,
    ),
    Departure(
        "Col2Im",
        "it misplaces dilated blocks, unless they have two axes",
        lambda c: c.input(1).size != 2 and max(c.attribute("dilations")) > 1,
    ),
    Departure(
        "DFT",
        "its inverse of a one-sided spectrum does not cut or pad it to the dft_length",
        lambda c: c.attribute("inverse") and c.attribute("onesided"),
        reference_in_float64,
    ),
    Departure(
        "Loop",
        "an empty list loses its elements' shape, unless shape inference has found that",
        lambda c: True,
        with_shaped_empty_lists,
    ),
    Departure("Sign", "it gives 0 for a NaN, in float16 alone", lambda c: c.dtype == np.float16),
    Departure(
        "LRN",
        "its running sum of squares loses a small one after a large one",
        lambda c: abs(c.input(0)).max() > 100,
        reference_in_float64,
    ),
    Departure(
        "MeanVarianceNormalization",
        "it leaves out the 1e-9 that is added to the deviation, so a constant input gives NaN",
        lambda c: c.has_special_values,
        reference_in_float64,
    ),
    Departure(
        "Attention",
        "its masked scores have the least finite number for a hidden key, and not -inf",
        lambda c: c.attribute("qk_matmul_output_mode") == 2,
    ),
    Departure(
        "Attention",
        "it ignores is_causal for a single query after a past, though several keys follow that",
        lambda c: c.attribute("is_causal") and c.input(0).shape[-2] == 1,
    ),
    Departure(
        "SplitToSequence",
        'it honours keepdims with a split, where "this attribute is ignored"',
        lambda c: len(c.nodes[0].input) == 2,
    ),
    Departure(
        "Slice",
        "with a negative step, it takes the largest end for the start, and does not clamp it",
        lambda c: c.opset >= 10 and (c.input(2) >= 2**31 - 1).any(),
        with_modest_ends,
    ),
    Departure(
        POOLS,
        "its SAME padding leaves out the dilations, which the formula for pad_shape has",
        lambda c: pads_the_same(c) and max(c.attribute("dilations", [1])) > 1,
        with_listed_pads,
    ),
    Departure(
        POOLS,
        "ceil_mode changes its VALID size, though the two formulas for that are equal",
        lambda c: c.attribute("auto_pad") == "VALID" and c.attribute("ceil_mode"),
        lambda c, ours: peer(with_attributes(c, ceil_mode=None), ours),
    ),
    Departure(
        "ConvTranspose",
        "its SAME size is under the input's times the stride, if the kernel is under the stride",
        lambda c: pads_the_same(c) and not c.attribute("output_shape"),
        with_listed_shape,
    ),
    Departure(
        "Resize",
        "it truncates blended integers, where the reference and PyTorch round them",
        lambda c: c.dtype in INTEGERS and c.attribute("mode", "nearest") != "nearest",
        rounded_peer,
    ),
    Departure(
        "Resize",
        "it misses some of the pixels and sizes of PyTorch, which exports these attributes",
        is_pytorchs_nearest,
        by_pytorch,
    ),
    Departure(
        "Resize",
        "it ignores keep_aspect_ratio_policy for axes that count from the end",
        lambda c: c.attribute("keep_aspect_ratio_policy") and min(c.attribute("axes")) < 0,
        with_axes_from_the_start,
    ),
    Departure(
        "Resize",
        "it does not crop an axis whose size stays",
        lambda c: c.attribute("coordinate_transformation_mode") == "tf_crop_and_resize",
        resized_reference,
    ),
]


def departures_of(c: Case) -> list[Departure]:
    return [each for each in DEPARTURES if c.name in each.operators.split() and each.applies(c)]
