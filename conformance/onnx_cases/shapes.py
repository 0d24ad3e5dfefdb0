"""Recipes for operators that make, move and index elements."""

from math import prod

import numpy as np
from onnx import numpy_helper

from .case import (
    DTYPES,
    EXTREMES,
    FLOATS,
    INFINITIES,
    INTEGERS,
    Array,
    Case,
    Shape,
    code_of,
    recipe,
)

# NumPy cannot take bfloat16 from ONNX Runtime.
NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != FLOATS[-1]]


def data(c: Case, shape: Shape) -> str:
    return c.tensor(shape, special=EXTREMES)


def indices(c: Case, size: int, shape: Shape) -> Array:
    return np.array(c.numpy.integers(-size if c.opset >= 11 else 0, size, shape))


@recipe("Shape Size NonZero")
def measure(c: Case) -> None:
    x = data(c, c.shape(int(c.name == "NonZero")))
    c.apply(x, start=c.maybe(c.between(-6, 6)), end=c.maybe(c.between(-6, 6)))


@recipe("Reshape")
def reshape(c: Case) -> None:
    shape = c.shape()
    target = c.random.sample(shape, len(shape)) + [1] * c.between(0, 1)
    allows_zero = c.opset >= 14 and c.chance(0.3)
    for i, size in enumerate(shape):
        if target[i] == size and not allows_zero and c.chance():
            target[i] = 0
    if target and 0 not in shape and c.chance():
        target[c.axis(len(target))] = -1
    c.apply(data(c, shape), c.ints(target), allowzero=int(allows_zero))


@recipe("Flatten")
def flatten(c: Case) -> None:
    shape = c.shape(1)
    c.apply(data(c, shape), axis=c.maybe(len(shape), c.axis(len(shape)), c.axis(len(shape))))


@recipe("Squeeze")
def squeeze(c: Case) -> None:
    shape = c.shape(1)
    axes = c.axes(len(shape), 0)
    for axis in axes:
        shape[axis] = 1
    c.with_axes(c.name, data(c, shape), c.maybe(axes, axes))


@recipe("Unsqueeze")
def unsqueeze(c: Case) -> None:
    rank = c.between(1, 5)
    axes = c.axes(rank)
    c.with_axes(c.name, data(c, c.sizes(rank - len(axes))), axes)


@recipe("Transpose")
def transpose(c: Case) -> None:
    shape = c.shape()
    c.apply(data(c, shape), perm=c.maybe(c.random.sample(range(len(shape)), len(shape))))


@recipe("Expand")
def expand(c: Case) -> None:
    shape = c.shape()
    c.apply(data(c, c.broadcasting_to(shape)), c.ints(c.broadcasting_to(shape)))


@recipe("Tile")
def tile(c: Case) -> None:
    shape = c.shape(0, 3)
    c.apply(data(c, shape), c.ints(c.sizes(len(shape), c.pick(0, 1, 1), 3)))


@recipe("Concat")
def concat(c: Case) -> None:
    shape = c.shape(1)
    axis, parts = c.axis(len(shape)), []
    for size in c.sizes(c.between(1, 4), 0):
        shape[axis] = size
        parts.append(data(c, shape))
    c.apply(*parts, axis=axis)


@recipe("Split")
def split(c: Case) -> None:
    shape, sizes = c.shape(1), c.sizes(c.between(1, 4), 0)
    axis, count = c.axis(len(shape)), len(sizes)
    if c.chance():
        shape[axis] = sum(sizes)
        listed = c.ints(sizes) if c.opset >= 13 else ""
        pieces = c.apply(data(c, shape), listed, outputs=count, axis=axis, split=sizes)
    else:
        shape[axis] = c.between(count, 12) if c.opset >= 18 else count * c.between(1, 3)
        pieces = c.apply(data(c, shape), outputs=count, axis=axis, num_outputs=count)
    c.outputs = pieces[: c.between(1, count)]


@recipe("Slice")
def cut(c: Case) -> None:
    shape = c.shape(1)
    axes = c.axes(len(shape))
    limit = 2 ** c.pick(31, 63)
    starts, ends = ([c.pick(*c.sizes(6, -6, 6), limit - 1, -limit) for _ in axes] for _ in range(2))
    if c.opset < 10:
        c.apply(data(c, shape), starts=starts, ends=ends, axes=axes)
        return
    steps = [c.pick(1, 1, 2, 3, -1, -1, -2, 50, -50) for _ in axes]
    dtype = np.int32 if limit == 2**31 else np.int64
    lists = (starts, ends, c.maybe(axes, axes), c.maybe(steps, steps))
    c.apply(data(c, shape), *("" if x is None else c.given(x, dtype) for x in lists))


@recipe("DepthToSpace SpaceToDepth")
def shuffle(c: Case) -> None:
    block, (batch, channels, height, width) = c.between(1, 3), c.sizes(4)
    deep = [batch, channels * block**2, height, width]
    wide = [batch, channels, height * block, width * block]
    x = data(c, deep if c.name == "DepthToSpace" else wide)
    c.apply(x, blocksize=block, mode=c.maybe("DCR", "CRD"))


@recipe("Trilu")
def triangle(c: Case) -> None:
    diagonal = c.ints(c.between(-6, 6)) if c.chance(0.8) else ""
    c.apply(data(c, c.shape(2)), diagonal, upper=c.maybe(0, 1))


@recipe("Pad")
def pad(c: Case) -> None:
    shape = c.sizes(c.between(1, 3), 1, 7)
    lists_axes = c.opset >= 18 and c.chance()
    axes = c.axes(len(shape)) if lists_axes else list(range(len(shape)))
    mode = c.maybe("constant", "reflect", "edge", "wrap" if c.opset >= 19 else "edge")
    pads = c.sizes(2 * len(axes), c.pick(0, -2), c.pick(2, 5))
    if c.opset < 11:
        c.apply(data(c, shape), pads=pads, mode=mode, value=c.maybe(1.5))
        return
    value = data(c, []) if c.chance() else ""
    c.apply(data(c, shape), c.ints(pads), value, c.ints(axes) if lists_axes else "", mode=mode)


@recipe("CenterCropPad")
def center(c: Case) -> None:
    shape = c.sizes(c.between(1, 3), 1, 8)
    axes = c.maybe(c.axes(len(shape)))
    c.apply(data(c, shape), c.ints(c.sizes(len(axes or shape), 1, 8)), axes=axes)


@recipe("Constant")
def constant(c: Case) -> None:
    forms = [{"value": numpy_helper.from_array(c.values(c.shape(), c.pick(*FLOATS[:3])))}]
    if c.opset >= 12:
        forms += [{"value_int": 2**60 + 1}, {"value_ints": c.sizes(3)}, {"value_float": 0.1}]
        forms += [{"value_floats": [0.1, -np.inf]}]
    c.apply(**c.pick(*forms))


@recipe("ConstantOfShape")
def fill(c: Case) -> None:
    value = numpy_helper.from_array(c.values([1], c.pick(*NUMPY_DTYPES), special=EXTREMES))
    c.apply(c.ints(c.shape()), value=c.maybe(value, value))


@recipe("EyeLike")
def eye(c: Case) -> None:
    dtype = c.maybe(code_of(c.pick(*NUMPY_DTYPES)))
    c.apply(data(c, c.shape(2, 2)), k=c.maybe(c.between(-5, 5)), dtype=dtype)


@recipe("Range")
def count_up(c: Case) -> None:
    if c.dtype in INTEGERS:
        start = c.between(-9, 9) + (c.pick(0, 2**40, 2**60) if c.dtype == np.int64 else 0)
        numbers: list[float] = [start, start + c.between(-20, 20), c.pick(1, 2, 7, -1, -3)]
    else:
        numbers = [c.between(-20, 20) / 10, c.between(-30, 30) / 10, c.pick(0.1, 0.3, 1, -0.2)]
    c.apply(*(c.given(number, c.dtype) for number in numbers))


@recipe("OneHot")
def one_hot(c: Case) -> None:
    shape, depth = c.shape(1, 3), c.between(1, 5)
    # ONNX Runtime has few of the combinations.
    c.dtype = c.pick(np.dtype("int64"), np.dtype("float32"), c.dtype)
    least = -depth - 2 if c.opset >= 11 and c.dtype != np.uint8 else 0
    c.apply(
        c.given(c.numpy.integers(least, depth + 2, shape), c.dtype),
        c.given(c.pick(depth, [depth]), c.pick(np.int64, c.dtype)),
        c.tensor([2], c.pick(np.float32, np.int64), special=EXTREMES),
        axis=c.maybe(c.axis(len(shape) + 1)),
    )


@recipe("RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def draw(c: Case) -> None:
    c.is_random = True
    shape = c.shape(1)
    x = c.tensor(shape, c.pick(np.float32, np.float64)) if c.name.endswith("Like") else ""
    dtype = c.maybe(code_of(np.float32), code_of(np.float64))
    c.apply(x, shape=shape, dtype=dtype, mean=c.maybe(2.0), high=c.maybe(3.0), seed=c.maybe(1.0))


@recipe("Dropout")
def dropout(c: Case) -> None:
    x = data(c, c.shape())
    if c.opset < 12:
        c.apply(x, ratio=c.maybe(0.3))
        return
    ratio = c.pick(0, 0.5)
    training = c.given(ratio == 0 and c.chance()) if c.chance() else ""
    c.apply(x, c.given(ratio, np.float32), training, outputs=c.between(1, 2))


@recipe("Gather")
def gather(c: Case) -> None:
    shape = c.shape(1, empty=False)
    axis = c.axis(len(shape))
    chosen = c.given(indices(c, shape[axis], c.shape(0, 2)), c.pick(np.int32, np.int64))
    c.apply(data(c, shape), chosen, axis=axis)


@recipe("GatherElements")
def gather_elements(c: Case) -> None:
    shape = c.shape(1, empty=False)
    axis = c.axis(len(shape))
    sizes = [c.pick(size, c.between(1, size)) for size in shape]
    sizes[axis] = c.between(1, 6)
    chosen = c.given(indices(c, shape[axis], sizes), c.pick(np.int32, np.int64))
    c.apply(data(c, shape), chosen, axis=axis)


@recipe("GatherND")
def gather_slices(c: Case) -> None:
    shape = c.shape(1, empty=False)
    batch = c.between(0, len(shape) - 1) if c.opset >= 12 else 0
    outer = [*shape[:batch], *c.sizes(c.between(0, 2))]
    indexed = shape[batch : c.between(batch + 1, len(shape))]
    tuples = np.stack([indices(c, size, outer) for size in indexed], -1)
    c.apply(data(c, shape), c.ints(tuples), batch_dims=batch)


def scatter_reduction(c: Case) -> str | None:
    reductions = ["add", "mul"] * (c.opset >= 16) + ["max", "min"] * (c.opset >= 18)
    return c.random.choice([None, *reductions])


@recipe("Scatter ScatterElements")
def scatter_elements(c: Case) -> None:
    if c.name == "Scatter":
        c.opset = c.pick(9, 10)
    shape, reduction = c.shape(1, empty=False), scatter_reduction(c)
    axis = c.axis(len(shape))
    sizes = [c.pick(size, c.between(1, size)) for size in shape]
    # With no reduction, a place must not be written twice.
    chosen = c.numpy.random(sizes).argsort(axis) - c.pick(0, shape[axis] * (c.opset >= 11))
    c.apply(
        c.tensor(shape, special=INFINITIES),
        c.given(indices(c, shape[axis], sizes) if reduction else chosen, c.pick("int32", "int64")),
        c.tensor(sizes, special=INFINITIES),
        axis=axis,
        reduction=reduction,
    )


@recipe("ScatterND")
def scatter_slices(c: Case) -> None:
    shape, reduction = c.shape(1, empty=False), scatter_reduction(c)
    depth = c.between(1, len(shape))
    places = prod(shape[:depth])
    outer = c.pick([], [1, min(places, 3)], [c.between(0, min(places, 5))])
    flat = c.numpy.choice(places, prod(outer), replace=reduction is not None).reshape(outer)
    tuples = np.stack(np.unravel_index(flat, shape[:depth]), -1) - c.pick(0, shape[:depth])
    updates = c.tensor([*outer, *shape[depth:]], special=INFINITIES)
    c.apply(c.tensor(shape, special=INFINITIES), c.ints(tuples), updates, reduction=reduction)


@recipe("Compress")
def compress(c: Case) -> None:
    shape = c.shape(1)
    axis = c.maybe(c.axis(len(shape)))
    size = prod(shape) if axis is None else shape[axis]
    c.apply(data(c, shape), c.tensor([c.pick(size, c.between(0, size))], bool), axis=axis)


@recipe("ReverseSequence")
def reverse_sequences(c: Case) -> None:
    shape, time = c.shape(2, empty=False), c.pick(0, 1)
    lengths = c.ints(c.sizes(shape[1 - time], 0, shape[time]))
    c.apply(data(c, shape), lengths, time_axis=time, batch_axis=1 - time)


@recipe("TensorScatter")
def scatter_tokens(c: Case) -> None:
    shape, mode = c.shape(3, empty=False), c.maybe("linear", "circular")
    axis = c.between(1, len(shape) - 1)
    update = [*shape[:axis], c.between(1, shape[axis]), *shape[axis + 1 :]]
    last = 9 if mode == "circular" else shape[axis] - update[axis]
    starts = c.ints(c.sizes(shape[0], 0, last)) if c.chance(0.8) else ""
    c.apply(
        c.tensor(shape), c.tensor(update), starts, axis=c.pick(axis, axis - len(shape)), mode=mode
    )


@recipe("Bernoulli Multinomial")
def draw_classes(c: Case) -> None:
    """Each draw is certain. But ONNX Runtime's Bernoulli gives 1 with the probability 1 - p."""
    c.is_random = c.name == "Bernoulli"
    chosen = np.eye(4)[c.numpy.integers(0, 4, c.between(1, 3))]
    x = c.given(chosen if c.name == "Bernoulli" else chosen * 1e3, c.dtype)
    c.apply(x, dtype=c.maybe(code_of(np.int64)), sample_size=c.maybe(3), seed=c.maybe(1.0))
