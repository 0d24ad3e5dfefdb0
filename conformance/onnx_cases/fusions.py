"""Recipes for what the passes match, and for near misses that they must leave or handle."""

from math import pi, sqrt
from typing import Any

import numpy as np
from onnx_abi import BFLOAT16

from .case import NOT_FINITE, Case, Shape, code_of, recipe


def choose_dtype(c: Case) -> None:
    """Not bfloat16, whose rounding after each node would hide a wrong constant."""
    if c.dtype == BFLOAT16:
        c.dtype = np.dtype("float32")


def usually(c: Case, usual: Any, *misses: Any) -> Any:
    return c.pick(*misses) if c.chance(0.12) else usual


def number(c: Case, value: float) -> str:
    """A formula's constant. It may be a little off, or have dimensions that broadcast."""
    shape = usually(c, [], [1], [1, 1, 1, 1, 1])
    return c.constant(np.full(shape, value * usually(c, 1, 1.01, 0.5)))


def either_order(c: Case, operator: str, a: str, b: str) -> str:
    return c.node(operator, *c.random.sample([a, b], 2))


def finish(c: Case, y: str) -> None:
    """Some graphs also give out a value from the middle, which a fusion must not lose."""
    middle = c.pick(*c.nodes).output[0]
    c.outputs = [y] if middle == y or c.chance(0.8) else [y, middle]


def gelu(c: Case, x: str, other: str) -> str:
    def mul(a: str, b: str) -> str:
        return either_order(c, "Mul", a, b)

    if c.chance():
        inner = c.node("Div", x, number(c, sqrt(2))) if c.chance() else mul(x, number(c, sqrt(0.5)))
        curve = c.node(usually(c, "Erf", "Tanh"), inner)
    else:
        if c.chance():
            cube = c.node("Pow", x, c.constant(usually(c, 3, 2, 3 + 3e-7)))
        else:
            cube = mul(mul(x, x), usually(c, x, other))
        cubic = either_order(c, "Add", x, mul(cube, number(c, 0.044715)))
        curve = c.node("Tanh", mul(cubic, number(c, sqrt(2 / pi))))
    gate = either_order(c, usually(c, "Add", "Sub"), curve, number(c, 1))
    first, second, third = c.random.sample([gate, usually(c, x, other), number(c, 0.5)], 3)
    return mul(mul(first, second), third)


def activation(c: Case, x: str, other: str) -> str:
    """`other` stands in for `x` in a near miss."""
    kinds = ["Relu", "Tanh", "Sigmoid", "LeakyRelu", "spelled gelu", "spelled gelu", "gated"]
    kind = c.pick(*kinds, *["Gelu"] * (c.opset >= 20), *["Swish"] * (c.opset >= 24))
    if kind == "spelled gelu":
        return gelu(c, x, other)
    if kind != "gated":
        return c.node(kind, x, approximate=c.maybe("tanh"), alpha=c.maybe(1.0, 1.7))
    gate = c.node(
        c.pick("Sigmoid", "HardSigmoid"), x, alpha=usually(c, 1 / 6, None), beta=c.maybe(0.5, 0.4)
    )
    return either_order(c, "Mul", gate, usually(c, x, other))


@recipe("activations")
def spelled_activation(c: Case) -> None:
    choose_dtype(c)
    shape = c.shape()
    finish(c, activation(c, c.tensor(shape, scale=2, special=(np.nan, 0.0)), c.tensor(shape)))


@recipe("layer-norm")
def spelled_layer_norm(c: Case) -> None:
    choose_dtype(c)
    size = c.between(4, 6)
    shape = [c.pick(size, 1, 3) for _ in range(c.between(0, 2))] + [size, size]

    def mean(of: str) -> str:
        axes = usually(c, [-1], [len(shape) - 1], [-2], [-2, -1], None)
        keeps = usually(c, c.maybe(1), 0 if len(shape) == 2 else 1)
        return c.with_axes(usually(c, "ReduceMean", "ReduceSum"), of, axes, keepdims=keeps)

    x = c.tensor(shape)
    centred = c.node("Sub", x, mean(usually(c, x, c.tensor(shape))))
    if c.chance():
        squares = c.node("Pow", centred, c.constant(usually(c, 2, 4, 2 + 3e-7)))
    else:
        squares = c.node("Mul", centred, centred)
    epsilon = number(c, usually(c, c.pick(1e-5, 0.1), 0, -1e-4))
    deviation = c.node("Sqrt", either_order(c, "Add", mean(squares), epsilon))
    y = c.node("Div", usually(c, centred, x), deviation)
    if c.opset >= 17 and c.chance(0.3):
        y = c.node("LayerNormalization", x, c.weight([size]), axis=c.maybe(-2))
    for operator in usually(c, ["Mul", "Add"], ["Add", "Mul"], ["Mul", "Mul"], ["Add", "Add"]):
        part = c.weight(usually(c, [size], [], [size, 1], [2, 1, 1, 1, size]))
        y = either_order(c, operator, y, part)
    finish(c, y)


def epilogue(c: Case, y: str, shape: Shape, has_channels: bool) -> None:
    """Biases, batch norms, residuals and activations, in any order."""
    for _ in range(c.between(1, 4)):
        step = c.pick("bias", "residual", "activation", "norm" if has_channels else "bias")
        if step == "activation":
            y = activation(c, y, c.tensor(shape))
        elif step == "norm":
            parts = [c.weight([shape[1]]) for _ in range(3)] + [c.positive([shape[1]])]
            y = c.node("BatchNormalization", y, *parts, epsilon=c.maybe(0.1))
        else:
            usual = shape[-1:] if step == "bias" else shape
            larger = shape if has_channels else [2, *shape]
            sizes = usually(c, usual, c.broadcasting_to(shape), larger)
            operand = c.weight(sizes) if step == "bias" else c.tensor(sizes, special=(np.nan,))
            y = either_order(c, usually(c, "Add", "Mul", "Sub"), y, usually(c, operand, y))
    finish(c, y)


@recipe("linear")
def linear(c: Case) -> None:
    choose_dtype(c)
    rows, inner, columns = c.pick(c.sizes(3), [3, 3, 3], [7, 9, 20])
    if c.chance():
        turn_a, turn_b = usually(c, 0, 1), c.maybe(0, 1)
        addend = usually(c, [columns], [rows, 1], [], [rows, columns])
        y = c.node(
            "Gemm",
            c.tensor([inner, rows] if turn_a else [rows, inner]),
            c.weight([columns, inner] if turn_b else [inner, columns], scale=0.5),
            c.weight(addend) if c.chance() else "",
            transA=turn_a,
            transB=turn_b,
            alpha=usually(c, None, 0.5),
            beta=usually(c, None, 0.0, 2.0),
        )
        epilogue(c, y, [rows, columns], has_channels=True)
        return
    outer = c.pick([], [rows], [2, rows])
    if c.chance():
        weight = c.weight([inner, columns], scale=0.5)
    else:
        order = usually(c, c.maybe([1, 0]), [0, 1])
        stored = c.weight([inner, columns] if order == [0, 1] else [columns, inner], scale=0.5)
        weight = c.node("Transpose", stored, perm=order)
    y = c.node("MatMul", c.tensor([*outer, inner]), weight)
    epilogue(c, y, [*outer, columns], has_channels=False)


@recipe("convolution")
def convolution(c: Case) -> None:
    choose_dtype(c)
    rank, channels, groups = c.pick(1, 2, 2, 2, 3), c.pick(2, 4, 16), c.pick(1, 1, 2)
    shape = [c.between(1, 2), channels, *[c.pick(4, 5)] * rank]
    y = c.node(
        "Conv",
        c.tensor(shape),
        c.weight([channels, channels // groups, *[3] * rank], scale=1 / sqrt(channels * 3**rank)),
        c.weight([channels]) if c.chance() else "",
        group=groups,
        pads=c.pick([1] * 2 * rank, [0] * rank + [2] * rank),
    )
    epilogue(c, y, shape, has_channels=True)


def attention_scores(c: Case, batch: Shape, queries: int, keys: int) -> str:
    is_whole = c.dtype.kind == "i"

    def scaled(x: str, operator: str) -> str:
        if c.chance(0.6):
            return x
        value = c.pick(2, 3, -2) if is_whole else usually(c, c.pick(0.5, 2), -1.5)
        shape = usually(c, [], [1], [1, 1], [1] * 5, [*batch, 1, 1])
        factor = c.given(np.full(shape, value), c.dtype, stored=0.8)
        is_swapped = operator == "Mul" and c.chance(0.15)
        return c.node(operator, factor, x) if is_swapped else c.node(operator, x, factor)

    width = c.pick(2, 5)
    q, k = (
        c.tensor([*usually(c, batch, c.broadcasting_to(batch)), *sizes], scale=0.4, special=special)
        for sizes, special in (([queries, width], NOT_FINITE[:1]), ([width, keys], ()))
    )
    scores = c.node("MatMul", scaled(q, "Mul"), scaled(k, "Mul"))
    for operator in usually(c, ["Mul", "Div"], ["Div", "Mul"]):
        scores = scaled(scores, operator)
    if c.chance():
        whole = [*batch, queries, keys]
        mask = c.values(usually(c, c.broadcasting_to(whole), [2, *whole]))
        if not is_whole and mask.shape[-1:] == (keys,):
            # Each query still sees the first key. Adding -1e4 in float16 would round the scores
            # away, which ONNX Runtime hides by keeping float32 between the nodes.
            hidden = c.pick(-np.inf, -np.inf if c.dtype == np.float16 else -1e4)
            mask[..., 1:][c.numpy.random(mask[..., 1:].shape) < 0.3] = hidden
        scores = either_order(c, "Add", scores, c.given(mask))
    return scores


@recipe("attention")
def attention(c: Case) -> None:
    choose_dtype(c)
    values_dtype = usually(c, c.dtype, np.dtype("float32"), np.dtype("float64"))
    if c.chance(0.2):
        c.dtype = np.dtype(c.pick("int32", "int64"))
    batch, (queries, keys) = c.sizes(c.between(0, 3), 1, 3), c.sizes(2)
    scores, dtype = attention_scores(c, batch, queries, keys), c.dtype
    # A cast through integers rounds the scores, so that it must not be skipped.
    casts = usually(c, c.pick([], ["float32"]), ["float64"], ["int32", "float32"])
    if c.has_special_values or c.dtype == np.float16 or c.nodes[-1].op_type == "Add":
        casts = casts[-1:]
    for target in casts or ["float32"] * (dtype.kind == "i"):
        scores, dtype = c.node("Cast", scores, to=code_of(target)), np.dtype(target)
    weights = c.node("Softmax", scores, axis=usually(c, -1, None, -2, 0, len(batch) + 1))
    if c.chance(0.3):
        fill = c.constant(usually(c, 0, 0.5), dtype)
        weights = c.node("Where", c.node("IsNaN", weights), fill, weights)
    if dtype != values_dtype or c.chance(0.2):
        weights = c.node("Cast", weights, to=code_of(values_dtype))
    shape = usually(c, [*batch, keys, 3], [keys], [keys, 3], [*c.broadcasting_to(batch), keys, 3])
    finish(c, c.node("MatMul", weights, c.tensor(shape, values_dtype)))


@recipe("reshape")
def reshape_by_own_sizes(c: Case) -> None:
    shape = c.shape(2, empty=False)
    x, other = c.tensor(shape), c.tensor(shape[::-1])

    def size_at(axis: int) -> str:
        source = usually(c, x, other)
        if c.opset >= 15 and c.chance():
            return c.node("Shape", source, start=axis, end=usually(c, axis + 1, axis + 2, axis))
        sizes = c.node("Shape", source, start=usually(c, None, 1))
        size = c.node("Gather", sizes, c.constant(usually(c, axis, -1, 0), np.int64))
        return c.with_axes("Unsqueeze", size, [0])

    parts = [size_at(axis) for axis in range(c.between(1, len(shape)))]
    place = usually(c, len(parts), 0, 1)
    parts.insert(place, c.constant(c.pick([-1], [1, -1], [-1, 1]), np.int64))
    finish(c, c.node("Reshape", x, c.node("Concat", *parts, axis=0), allowzero=c.maybe(0, 1)))


@recipe("folding")
def folding(c: Case) -> None:
    """A tangle of constants, copies and unused values."""
    c.dtype, size = np.dtype("float32"), c.between(1, 3)
    values = [c.tensor([size]), c.constant(c.values([size])), c.constant(c.values([1]))]
    for _ in range(c.between(3, 10)):
        operator = c.pick("Identity", "Dropout", "Neg", "Add", "Mul", "Max")
        count = 2 if operator in ("Add", "Mul", "Max") else 1
        values.append(c.node(operator, *c.random.choices(values, k=count)))
    c.outputs = c.random.sample(values[3:], c.between(1, 3))
