"""Recipes for elementwise operators, activations, reductions and products."""

import numpy as np

from .case import (
    DTYPES,
    EXTREMES,
    FLOATS,
    INFINITIES,
    INTEGERS,
    NOT_FINITE,
    Case,
    code_of,
    recipe,
)


@recipe(
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu "
    "HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Mish Neg Not Reciprocal Relu Round "
    "Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu"
)
def unary(c: Case) -> None:
    # Shrinking an integer at its limit may overflow, which is undefined.
    special = NOT_FINITE if c.name == "Shrink" else EXTREMES
    c.apply(
        c.tensor(c.shape(), scale=c.pick(1, 5), special=special),
        alpha=c.maybe(0.3, 1.0, 2.5, 1 / 6, -0.5),
        beta=c.maybe(0.5, -0.2),
        gamma=c.maybe(0.7, 3.0),
        bias=c.maybe(1.5, -2.0),
        lambd=c.maybe(0.0, 2.0),
        approximate=c.maybe("none", "tanh"),
        detect_negative=c.maybe(0, 1),
        detect_positive=c.maybe(0, 1),
    )


@recipe(
    "Add And BitwiseAnd BitwiseOr BitwiseXor Equal Greater GreaterOrEqual Less LessOrEqual Mul Or "
    "Sub Xor"
)
def binary(c: Case) -> None:
    shape = c.shape()
    c.apply(*(c.tensor(c.broadcasting_to(shape), special=EXTREMES) for _ in range(2)))


@recipe("Div Mod")
def division(c: Case) -> None:
    shape = c.shape()
    divisor = c.values(c.broadcasting_to(shape), special=EXTREMES)
    if c.dtype in INTEGERS:
        # Dividing by 0, or the least integer by -1, is undefined and may trap in the peer.
        divisor[np.isin(divisor, (0, -1))] = 3
    dividend = c.tensor(c.broadcasting_to(shape), scale=5, special=EXTREMES)
    c.apply(dividend, c.given(divisor), fmod=1 if c.dtype in FLOATS else c.maybe(0, 1))


@recipe("BitShift")
def shift(c: Case) -> None:
    shape = c.shape()
    counts = c.given(c.numpy.integers(0, 12, c.broadcasting_to(shape)), c.dtype)
    c.apply(c.tensor(shape, special=EXTREMES), counts, direction=c.pick("LEFT", "RIGHT"))


@recipe("Pow")
def power(c: Case) -> None:
    shape = c.shape()
    dtype = c.pick(c.dtype, c.pick(*c.dtypes_of(1)))
    exponent_shape = c.pick([], [1], c.broadcasting_to(shape))
    if c.dtype in INTEGERS:
        # The results pass float32's 24 bits, and still fit.
        base = c.numpy.integers(1, 1200 if c.dtype == np.int32 else 200_000, shape)
        whole = dtype in INTEGERS or c.chance()
        exponents = [0, 1, 2, 3] + ([] if dtype == np.uint8 else [-1]) + ([] if whole else [0.5])
        sign = c.pick(1, -1) if whole else 1
        exponent = c.numpy.choice(exponents, exponent_shape)
        c.apply(c.given(sign * base, c.dtype), c.given(exponent, dtype))
    elif dtype in INTEGERS[:3] and c.chance(0.3):
        # An odd exponent that the base's dtype would round to an even one.
        odd = 2049 if dtype == np.int16 else 2**24 + 1
        c.apply(c.given(np.full(shape, -1), c.dtype), c.given(np.full(exponent_shape, odd), dtype))
    else:
        exponent_name = c.tensor(exponent_shape, dtype, scale=0.5, special=(2.0, 0.5, *NOT_FINITE))
        c.apply(c.tensor(shape, scale=3, special=EXTREMES), exponent_name)


@recipe("Max Min Sum Mean")
def variadic(c: Case) -> None:
    shape, scale = c.shape(), c.pick(1, 2e4)
    shapes = [c.broadcasting_to(shape) if c.opset >= 8 else shape for _ in range(c.between(1, 4))]
    c.apply(*(c.tensor(each, scale=scale, special=NOT_FINITE) for each in shapes))


@recipe("PRelu")
def parametric_relu(c: Case) -> None:
    shape = c.shape()
    c.apply(c.tensor(shape, special=EXTREMES), c.weight(c.broadcasting_to(shape)))


@recipe("Clip")
def clip(c: Case) -> None:
    x = c.tensor(c.shape(), special=EXTREMES)
    if c.opset < 11:
        c.apply(x, min=c.maybe(-1.0), max=c.maybe(0.5))
    else:
        # ONNX Runtime takes bfloat16 as float32, whose default bounds are others.
        often = 1 if c.dtype == FLOATS[-1] else 0.7
        c.apply(x, *(c.tensor([], special=INFINITIES) if c.chance(often) else "" for _ in range(2)))


@recipe("Where")
def where(c: Case) -> None:
    shape, dtype = c.shape(), c.pick(*c.dtypes_of(1))
    choices = (c.tensor(c.broadcasting_to(shape), dtype, special=EXTREMES) for _ in range(2))
    c.apply(c.tensor(c.broadcasting_to(shape)), *choices)


@recipe("Cast CastLike")
def cast(c: Case) -> None:
    # NumPy cannot take bfloat16 from ONNX Runtime.
    target = c.pick(*(dtype for dtype in DTYPES if dtype != FLOATS[-1]))
    if c.dtype in FLOATS and target in INTEGERS:
        # A float that the integers cannot hold has no defined result.
        least = 0 if target == np.uint8 else -120
        x = c.given(c.numpy.uniform(least, 120, c.shape()), c.dtype)
    else:
        x = c.tensor(c.shape(), scale=c.pick(1, 300), special=EXTREMES)
    c.apply(x, c.tensor([1], target) if c.name == "CastLike" else "", to=code_of(target))


@recipe("Softmax LogSoftmax Hardmax")
def softmax(c: Case) -> None:
    shape = c.shape(2)
    special = (1.0, 0.0) if c.name == "Hardmax" else (-np.inf, 1.0)
    x = c.tensor(shape, scale=c.loudness(), special=special)
    c.apply(x, axis=c.maybe(c.axis(len(shape)), c.axis(len(shape))))


@recipe(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
    "ReduceSum ReduceSumSquare"
)
def reduction(c: Case) -> None:
    # No integer holds the logarithm of 0.
    shape = c.shape(empty=not ("Log" in c.name and c.dtype in INTEGERS))
    scale = c.loudness()
    if c.dtype in INTEGERS:
        large = {"ReduceProd": 0.3, "ReduceSumSquare": 50, "ReduceLogSumExp": 1}.get(c.name, 1e5)
        scale = c.pick(min(large, 1), large)
    elif c.name == "ReduceProd":
        scale = 1
    x = c.values(shape, scale=scale, special=NOT_FINITE)
    if c.name == "ReduceLogSum":
        x = np.array(np.abs(x) + (c.dtype in INTEGERS), c.dtype)
    axes = c.maybe(c.axes(len(shape)), c.axes(len(shape), 0))
    c.with_axes(
        c.name, c.given(x), axes, keepdims=c.maybe(0, 1), noop_with_empty_axes=c.maybe(0, 1)
    )


@recipe("ArgMax ArgMin")
def position(c: Case) -> None:
    shape = c.shape(1, empty=False)
    c.apply(
        c.tensor(shape, special=INFINITIES),
        axis=c.maybe(c.axis(len(shape))),
        keepdims=c.maybe(0, 1),
        select_last_index=c.maybe(0, 1),
    )


@recipe("CumProd CumSum")
def running_sum(c: Case) -> None:
    shape = c.shape(1)
    x = c.tensor(shape, scale=c.loudness() if c.name == "CumSum" else 1, special=NOT_FINITE)
    axis = c.given(c.axis(len(shape)), c.pick(np.int32, np.int64))
    c.apply(x, axis, exclusive=c.maybe(0, 1), reverse=c.maybe(0, 1))


@recipe("TopK")
def top(c: Case) -> None:
    shape = c.shape(1, empty=False)
    axis = c.axis(len(shape))
    shape[axis] = c.pick(shape[axis], 300)
    count = c.between(0, shape[axis])
    x, k = c.tensor(shape, special=INFINITIES), c.ints([count]) if c.opset >= 10 else ""
    c.apply(x, k, outputs=2, k=count, axis=axis, largest=c.maybe(0, 1), sorted=c.maybe(1))


@recipe("Unique")
def unique(c: Case) -> None:
    shape = c.shape(1, 3, empty=False)
    x = c.given(c.numpy.integers(0, c.pick(2, 5), shape), c.dtype)
    c.apply(x, outputs=c.between(1, 4), axis=c.maybe(c.axis(len(shape))), sorted=c.maybe(0, 1))


@recipe("MatMul")
def matmul(c: Case) -> None:
    batch, (rows, inner, columns) = c.sizes(c.between(0, 2)), c.shape(3, 3)
    left = c.pick([inner], *[[*c.broadcasting_to(batch), rows, inner]] * 3)
    right = c.pick([inner], [inner, columns], *[[*c.broadcasting_to(batch), inner, columns]] * 2)
    scale = c.pick(1, 500) if c.dtype in INTEGERS else 1
    c.apply(c.tensor(left, scale=scale, special=NOT_FINITE), c.weight(right, scale=scale))


@recipe("Gemm")
def gemm(c: Case) -> None:
    rows, inner, columns = c.shape(3, 3)
    turn_a, turn_b = c.maybe(0, 1), c.maybe(0, 1)
    scale = c.pick(1, 200)
    has_addend = c.opset < 11 or c.chance(0.8)
    c.apply(
        c.tensor([inner, rows] if turn_a else [rows, inner], scale=scale),
        c.weight([columns, inner] if turn_b else [inner, columns], scale=scale),
        c.weight(c.broadcasting_to([rows, columns]), special=NOT_FINITE) if has_addend else "",
        transA=turn_a,
        transB=turn_b,
        alpha=c.maybe(1.0, 2.0, -1.0, 2**-7),
        beta=c.maybe(1.0, 0.0, 0.0, -0.5),
    )


@recipe("Einsum")
def einsum(c: Case) -> None:
    sizes = dict(zip("abiB", c.sizes(4), strict=True))
    batch = c.sizes(c.between(1, 2)) if c.chance(0.3) else []
    dots = "..." if batch else ""
    terms = ["".join(c.random.choices("abiB", k=c.between(1, 3))) for _ in range(c.between(1, 3))]
    letters = sorted(set("".join(terms)))
    result = "".join(c.random.sample(letters, c.between(0, len(letters))))
    equation = c.pick(",", " , ").join(dots + term for term in terms)
    equation += c.pick("", f"->{dots}{result}", f" -> {result}{dots}")
    # The product of the first two may overflow float16 where that of all three does not.
    scales = c.pick((1, 1, 1), (300, 300, 1e-3)) if len(terms) == 3 else (1, 1)
    operands = (
        c.tensor([*batch, *(sizes[letter] for letter in term)], scale=scale)
        for term, scale in zip(terms, scales, strict=False)
    )
    c.apply(*operands, equation=equation)


@recipe("Det")
def determinant(c: Case) -> None:
    n = c.between(1, 5)
    c.apply(c.tensor([*c.sizes(c.between(0, 2)), n, n], special=(0.0,)))


@recipe("BitCast")
def bit_cast(c: Case) -> None:
    pairs = [("float32", "int32"), ("float64", "int64"), ("float16", "int16"), ("int8", "uint8")]
    source, target = c.pick(*pairs)
    c.dtype = np.dtype(source)
    c.node(
        "BitCast", c.node("BitCast", c.tensor(c.shape()), to=code_of(target)), to=code_of(source)
    )
    c.outputs = [node.output[0] for node in c.nodes]
