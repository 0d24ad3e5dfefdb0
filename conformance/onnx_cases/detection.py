"""Recipes for the operators of detectors, and others that sample pictures."""

from math import prod

import numpy as np

from .case import Array, Case, recipe


def boxes(c: Case, count: int, reach: float) -> Array:
    """Pairs of corners, some of which are outside the picture or in the wrong order."""
    starts = c.numpy.uniform(-0.2 * reach, reach, (count, 2))
    return np.hstack([starts, starts + c.numpy.uniform(-0.1 * reach, reach, (count, 2))])


@recipe("NonMaxSuppression")
def suppression(c: Case) -> None:
    (batch, classes), count = c.sizes(2, 1, 3), c.pick(0, 1, 5, 30, 300)
    corners = boxes(c, batch * count, 10).reshape(batch, count, 4)
    scores = c.numpy.uniform(-0.2, 1, (batch, classes, count))
    if c.chance():
        # Equal scores, and overlaps that equal the threshold.
        corners, scores = corners.round(), scores.round(1)
    shape = c.pick([], [1])
    c.apply(
        c.given(corners, np.float32),
        c.given(scores, np.float32),
        c.ints(np.full(shape, c.pick(0, 1, 3, 100, 2**63 - 1))) if c.chance(0.9) else "",
        c.given(np.full(shape, c.pick(0, 0.25, 0.5, 1)), np.float32) if c.chance(0.8) else "",
        c.given(np.full(shape, c.pick(0, 0.5)), np.float32) if c.chance() else "",
        center_point_box=c.maybe(0, 1),
    )


@recipe("RoiAlign")
def roi_align(c: Case) -> None:
    shape, count = [*c.sizes(2, 1, 3), *c.sizes(2, 1, 9)], c.between(0, 4)
    c.apply(
        c.tensor(shape),
        c.given(boxes(c, count, 8), c.dtype),
        c.ints(c.numpy.integers(0, shape[0], count)),
        coordinate_transformation_mode=c.maybe("half_pixel", "output_half_pixel"),
        mode=c.maybe("avg", "max"),
        output_height=c.maybe(2, 3),
        output_width=c.maybe(2, 5),
        sampling_ratio=c.maybe(0, 1, 2),
        spatial_scale=c.maybe(0.5, 1.3),
    )


@recipe("MaxRoiPool")
def roi_pool(c: Case) -> None:
    shape, count = [*c.sizes(2, 1, 3), *c.sizes(2, 1, 9)], c.between(1, 4)
    regions = np.hstack([c.numpy.integers(0, shape[0], (count, 1)), boxes(c, count, 8)])
    c.apply(
        c.tensor(shape),
        c.given(regions.round(c.pick(0, 3)), c.dtype),
        pooled_shape=c.sizes(2),
        spatial_scale=c.maybe(0.5, 1.25),
    )


def sliding(c: Case, rank: int) -> tuple[list[int], list[int], list[int], dict[str, list[int]]]:
    """A picture's sizes, a kernel, the number of windows on each axis, and the attributes."""
    sizes, kernel = c.sizes(rank, 5, 8), c.sizes(rank, 1, 3)
    pads, strides, dilations = c.sizes(2 * rank, 0, 2), c.sizes(rank, 1, 3), c.sizes(rank, 1, 2)
    counts = [
        (sizes[i] + pads[i] + pads[rank + i] - dilations[i] * (kernel[i] - 1) - 1) // strides[i] + 1
        for i in range(rank)
    ]
    return sizes, kernel, counts, {"pads": pads, "strides": strides, "dilations": dilations}


@recipe("Col2Im")
def columns_to_image(c: Case) -> None:
    sizes, kernel, counts, attributes = sliding(c, c.between(1, 3))
    x = c.tensor([c.between(1, 2), c.between(1, 3) * prod(kernel), prod(counts)])
    c.nodes_of("Col2Im", x, c.ints(sizes), c.ints(kernel), outputs=1, **attributes)


@recipe("DeformConv")
def deformable_convolution(c: Case) -> None:
    sizes, kernel, counts, attributes = sliding(c, 2)
    batch, groups, fields, outputs = c.sizes(4, 1, 2)
    c.nodes_of(
        "DeformConv",
        c.tensor([batch, groups * fields * 2, *sizes]),
        c.weight([groups * outputs, fields * 2, *kernel]),
        c.tensor([batch, fields * prod(kernel) * 2, *counts], scale=2, special=(0.0, 1.0)),
        c.weight([groups * outputs]) if c.chance() else "",
        c.tensor([batch, fields * prod(kernel), *counts]) if c.chance() else "",
        outputs=1,
        group=groups,
        offset_group=fields,
        kernel_shape=c.maybe(kernel),
        **attributes,
    )


@recipe("AffineGrid")
def affine_grid(c: Case) -> None:
    rank, batch = c.pick(2, 3), c.between(1, 3)
    size = c.ints([batch, 3, *c.sizes(rank, 2, 6)])
    c.apply(c.tensor([batch, rank, rank + 1]), size, align_corners=c.maybe(0, 1))
