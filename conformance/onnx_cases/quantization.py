"""Recipes for the quantized operators, and for the patterns that become integer layers.

Scales are powers of two. Float32 arithmetic is then exact, so the levels must be equal, ties too.
"""

from math import ceil
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .case import Array, Case, Shape, code_of, recipe
from .fusions import either_order, finish, usually
from .layers import windows

MICROSOFT = "com.microsoft."
Grid = tuple[str, str]


def levels(c: Case, shape: Shape, dtype: DTypeLike, is_weight: bool = False) -> Array:
    """Without VNNI, ONNX Runtime saturates on int8 weights that have all 8 bits."""
    limits = np.iinfo(np.dtype(dtype).name)
    shrink = 2 if is_weight and limits.min < 0 else 1
    return np.array(c.numpy.integers(limits.min // shrink, limits.max // shrink + 1, shape), dtype)


def scales(c: Case, shape: Shape = (), exponent: int = -4) -> Array:
    return np.array(2.0 ** c.numpy.integers(exponent, exponent + 3, shape), np.float32)


def grid(c: Case, dtype: DTypeLike, shape: Shape = (), exponent: int = -4) -> Grid:
    zero_points = levels(c, shape, dtype) * c.between(0, 1)
    return c.given(scales(c, shape, exponent), stored=0.95), c.given(zero_points, stored=0.95)


def byte_dtype(c: Case) -> str:
    c.dtype = np.dtype("float32")
    return str(c.pick("uint8", "uint8", "int8"))


def weight_dtype(c: Case, of_input: str) -> str:
    return str(c.pick("int8", of_input))


@recipe("QuantizeLinear DequantizeLinear")
def conversion(c: Case) -> None:
    dtype = c.pick(byte_dtype(c), *["int16", "uint16"] * (c.opset >= 21))
    shape = c.shape(1)
    axis, block_size, scale_shape = c.axis(len(shape)), None, []
    if c.opset >= 13 and c.chance():
        scale_shape = [shape[axis]]
        if c.opset >= 21 and c.chance():
            block_size, scale_shape = c.between(1, 4), list(shape)
            scale_shape[axis] = ceil(shape[axis] / block_size)
    scale, zero_point = grid(c, dtype, scale_shape)
    x = levels(c, shape, dtype)
    if c.name == "QuantizeLinear":
        x = np.array(c.numpy.integers(-999, 999, shape) / 32, np.float32)
    c.apply(c.given(x), scale, c.pick(zero_point, zero_point, ""), axis=axis, block_size=block_size)


@recipe("DynamicQuantizeLinear")
def dynamic_conversion(c: Case) -> None:
    x = c.values(c.shape(1, empty=False))
    c.apply(c.given(c.pick(x, x, abs(x), -abs(x), 0 * x), np.float32), outputs=3)


class Product:
    """The levels of a matrix product's or a convolution's two factors."""

    def __init__(self, c: Case, convolves: bool, is_matrix: bool = False) -> None:
        self.dtype = byte_dtype(c)
        self.weight_dtype = weight_dtype(c, self.dtype)
        self.attributes: dict[str, Any] = {}
        inputs, self.channels = c.between(1, 6), c.pick(1, 3, 4, 20)
        if convolves:
            rank, groups = c.pick(1, 2, 2, 3), c.pick(1, 1, self.channels)
            inputs = c.pick(1, inputs)
            self.attributes = windows(c, rank) | {"group": groups}
            shape = [c.between(1, 2), groups * inputs, *c.sizes(rank, 3, 6)]
            weight = [self.channels, inputs, *self.attributes["kernel_shape"]]
        else:
            batch = [] if is_matrix else c.sizes(c.between(0, 2))
            shape = [*batch, c.between(1, 5), inputs]
            weight = [*usually(c, [], c.broadcasting_to(batch)), inputs, self.channels]
        self.x = c.given(levels(c, shape, self.dtype))
        self.weight = c.given(levels(c, weight, self.weight_dtype, True), stored=0.85)
        self.rank, self.weight_rank = len(shape), len(weight)
        by_channel = c.chance() and (convolves or len(weight) == 2)
        self.grid_shape = [self.channels] if by_channel else []

    def weight_grid(self, c: Case) -> Grid:
        """The zero points are alike, as ONNX Runtime's convolutions need them to be."""
        zero_point = levels(c, [], self.weight_dtype, True) * c.between(0, 1)
        zero_points = np.full(self.grid_shape, zero_point, self.weight_dtype)
        return c.constant(scales(c, self.grid_shape), np.float32), c.given(zero_points, stored=0.95)

    def bias(self, c: Case) -> str:
        return c.constant(c.numpy.integers(-999, 999, self.channels), np.int32)


@recipe("MatMulInteger ConvInteger QLinearMatMul QLinearConv")
def integer_product(c: Case) -> None:
    p = Product(c, "Conv" in c.name)
    if c.name == "ConvInteger":
        p.grid_shape = []
    of_x, of_weight = grid(c, p.dtype), p.weight_grid(c)
    if c.name.endswith("Integer"):
        c.apply(p.x, p.weight, c.pick(of_x[1], ""), c.pick(of_weight[1], ""), **p.attributes)
        return
    bias = [p.bias(c)] if c.name == "QLinearConv" and c.chance() else []
    c.apply(p.x, *of_x, p.weight, *of_weight, *grid(c, p.dtype, (), 0), *bias, **p.attributes)


def dequantized(c: Case, x: str, of_x: Grid, **attributes: Any) -> str:
    return c.node("DequantizeLinear", x, *of_x, **attributes)


def rounded(c: Case, y: str, dtype: str) -> tuple[str, Grid]:
    if c.chance(0.3):
        y = c.node("Relu", y)
    elif c.chance(0.2):
        y = c.node("Clip", y, c.constant(c.pick(0, -3.3)), c.constant(c.pick(6, 900)))
    of_y = grid(c, usually(c, dtype, "int8", "uint8"), (), c.pick(-3, 0))
    return c.node("QuantizeLinear", y, *of_y), of_y


@recipe("static-quantization")
def static_quantization(c: Case) -> None:
    c.opset = max(c.opset, 13)
    kind = c.pick("Conv", "Conv", "MatMul", "Gemm")
    p = Product(c, kind == "Conv", kind == "Gemm")
    of_x, of_weight = grid(c, p.dtype), p.weight_grid(c)
    axis = usually(c, 0 if kind == "Conv" else c.pick(-1, p.weight_rank - 1), 0, 1)
    inputs = [dequantized(c, p.x, of_x), dequantized(c, p.weight, of_weight, axis=axis)]
    if kind != "MatMul" and c.chance(0.7):
        known = c.fed | c.stored
        scale = c.constant(known[of_x[0]] * known[of_weight[0]] * usually(c, 1, 2))
        inputs.append(c.node("DequantizeLinear", p.bias(c), scale, axis=0))
    y = c.node(kind, *inputs, **p.attributes)
    for _ in range(c.between(0, 2)):
        q, of_y = rounded(c, y, p.dtype)
        y = dequantized(c, q, usually(c, of_y, (c.constant(0.5), of_y[1])))
        step = c.pick("Add", "Add", "Transpose", "none")
        if step == "Add":
            # A layer's own result has the shape that lets the sum join its epilogue.
            other = c.node("Neg", c.node(kind, *inputs, **p.attributes))
            other = usually(c, other, c.constant([3.0]))
            y = either_order(c, "Add", y, dequantized(c, *rounded(c, other, p.dtype)))
        elif step == "Transpose":
            y = dequantized(c, c.node("QuantizeLinear", c.node("Transpose", y), *of_y), of_y)
            break
    finish(c, rounded(c, y, p.dtype)[0] if c.chance(0.8) else y)


@recipe("dynamic-quantization")
def dynamic_quantization(c: Case) -> None:
    convolves = c.chance()
    p = Product(c, convolves)
    x = c.node("Cast", p.x, to=code_of("float32"))
    q, scale, zero_point = c.nodes_of("DynamicQuantizeLinear", x, outputs=3)
    by_channel = [p.channels, *[1] * (p.rank - 2)] if convolves else [p.channels]
    p.grid_shape = []
    kind = "ConvInteger" if convolves else "MatMulInteger"
    sums = c.node(kind, q, p.weight, zero_point, p.weight_grid(c)[1], **p.attributes)
    odd_shapes = [1] * (p.rank + 1), [p.channels], [2, *[1] * p.rank]
    factor = c.constant(scales(c, usually(c, c.pick([], by_channel), *odd_shapes)))
    y = c.node("Cast", sums, to=code_of("float32"))
    y = either_order(c, "Mul", y, c.node("Mul", scale, factor))
    for _ in range(c.between(0, 2)):
        y = either_order(c, "Add", y, c.weight(usually(c, by_channel, *odd_shapes), scale=99))
    finish(c, c.node("Relu", y) if c.chance() else y)


def activations(c: Case, shape: Shape) -> str:
    """Products with packed weights round each 32 to steps of their largest, which keeps these."""
    steps = c.numpy.integers(-127, 128, shape)
    steps[..., ::32] = 127
    return c.given(steps / 64, c.dtype)


@recipe("weight-only-quantization")
def weight_only_quantization(c: Case) -> None:
    c.opset, dtype = max(c.opset, 21), byte_dtype(c)
    inputs, outputs, transposed = c.pick(32, 64, 40), c.pick(1, 32, 35), c.chance()
    shape = [outputs, inputs] if transposed else [inputs, outputs]
    axis, block_size = c.between(0, 1), c.pick(None, None, 16, 32)
    scale_shape = c.pick([], [shape[axis]])
    if block_size:
        scale_shape = [ceil(n / block_size) if i == axis else n for i, n in enumerate(shape)]
    weight = c.constant(levels(c, shape, dtype) // c.pick(1, 16), dtype)
    w = dequantized(c, weight, grid(c, dtype, scale_shape), axis=axis, block_size=block_size)
    x, bias = activations(c, [c.between(1, 5), inputs]), c.weight(usually(c, [outputs], [1]))
    y = c.node("Gemm", x, w, bias, transB=1) if transposed else c.node("MatMul", x, w)
    finish(c, c.node("Relu", c.node("Add", y, bias)) if c.chance() else y)


@recipe(MICROSOFT + "MatMulNBits")
def nbits_product(c: Case) -> None:
    c.dtype = np.dtype(c.pick("float32", "float32", "float16"))
    bits, block_size = c.pick(4, 4, 8, 2), c.pick(16, 32, 32, 64)
    inputs, outputs = c.pick(32, 96, 128, 40), c.pick(1, 32, 35)
    blocks = ceil(inputs / block_size)
    packed = levels(c, [outputs, ceil(blocks * bits / 8)], "uint8")
    zero_points = c.pick("", c.constant(packed, np.uint8), c.constant(c.values([outputs, blocks])))
    groups = c.constant(c.numpy.integers(0, blocks, inputs), np.int32)
    c.apply(
        activations(c, [*c.sizes(c.between(1, 2)), inputs]),
        c.constant(levels(c, [outputs, blocks, block_size * bits // 8], "uint8"), np.uint8),
        c.constant(c.values([outputs, blocks], scale=0.1)),
        zero_points,
        # With these groups, ONNX Runtime ignores packed zero points, and misreads levels of 2 bits.
        "" if zero_points or bits == 2 else c.pick("", groups),
        c.weight([outputs]) if c.chance() else "",
        K=inputs,
        N=outputs,
        bits=bits,
        block_size=block_size,
    )


@recipe(MICROSOFT + "MatMulBnb4")
def bitsandbytes_product(c: Case) -> None:
    c.dtype = np.dtype("float32")
    inputs, outputs, block_size = c.pick(32, 7), c.pick(1, 5, 32), c.pick(16, 64)
    c.apply(
        c.tensor([c.between(1, 3), inputs]),
        c.constant(levels(c, [ceil(inputs * outputs / 2)], "uint8"), np.uint8),
        c.constant(c.values([ceil(inputs * outputs / block_size)])),
        K=inputs,
        N=outputs,
        block_size=block_size,
        quant_type=c.between(0, 1),
    )


@recipe(MICROSOFT + "GatherBlockQuantized")
def gathered_blocks(c: Case) -> None:
    c.dtype = np.dtype("float32")
    bits, rows, blocks = c.pick(4, 8), c.between(1, 5), c.between(1, 3)
    zero_points = c.constant(levels(c, [rows, ceil(blocks * bits / 8)], "uint8"), np.uint8)
    c.apply(
        c.constant(levels(c, [rows, 2 * bits * blocks], "uint8"), np.uint8),
        c.ints(c.numpy.integers(-rows, rows, c.shape(1, 2, empty=False))),
        c.constant(scales(c, [rows, blocks])),
        c.pick(zero_points, ""),
        bits=bits,
        block_size=16,
    )


@recipe(
    " ".join(
        MICROSOFT + name for name in ("QGemm", "MatMulIntegerToFloat", "DynamicQuantizeMatMul")
    )
)
def scaled_product(c: Case) -> None:
    p = Product(c, False, c.name.endswith("QGemm"))
    (x_scale, x_zero), (scale, zero_point) = grid(c, p.dtype), p.weight_grid(c)
    bias = c.weight([p.channels]) if c.chance() else ""
    if c.name.endswith("QGemm"):
        result = grid(c, p.dtype, (), 0) if c.chance() else ()
        inputs = p.x, x_scale, x_zero, p.weight, scale, zero_point, c.pick(p.bias(c), ""), *result
        c.apply(*inputs, alpha=c.maybe(0.5))
    elif c.name.endswith("ToFloat"):
        c.apply(p.x, p.weight, x_scale, scale, x_zero, zero_point, bias)
    else:
        c.apply(c.node("Cast", p.x, to=code_of("float32")), p.weight, scale, zero_point, bias)


@recipe("qlinear-operators")
def qlinear_operator(c: Case) -> None:
    """Its zero points are even, as ONNX Runtime adds some of them before it rounds."""
    dtype, shape = byte_dtype(c), [c.between(1, 2), 4, 4, 4]

    def even_grid(exponent: int = -4) -> Grid:
        zero_point = levels(c, [], dtype) // 2 * 2
        return c.constant(scales(c, (), exponent)), c.constant(zero_point, dtype)

    def operand(sizes: Shape = shape) -> tuple[str, str, str]:
        return c.given(levels(c, sizes, dtype)), *even_grid()

    kinds = "Add Mul Sigmoid LeakyRelu GlobalAveragePool AveragePool Concat Where"
    kind = c.pick(*kinds.split())
    inputs: list[str] = [*operand(), *even_grid(-6 if kind == "Sigmoid" else -3)]
    attributes: dict[str, Any] = {}
    if kind in ("Add", "Mul"):
        inputs[3:3] = operand(c.broadcasting_to(shape))
    elif kind == "LeakyRelu":
        attributes = {"alpha": 0.25}
    elif kind == "Concat":
        inputs, attributes = [*inputs[3:], *inputs[:3], *operand()], {"axis": c.axis(4)}
    elif kind == "Where":
        inputs = [c.tensor(shape, "bool"), *operand(), *inputs]
    elif kind.endswith("Pool"):
        attributes = {"channels_last": c.between(0, 1)}
        attributes |= {"kernel_shape": [2, 2], "strides": [1, 2]} if kind == "AveragePool" else {}
    c.node(f"{MICROSOFT}QLinear{kind}", *inputs, **attributes)
