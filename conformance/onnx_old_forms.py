"""Graphs in the forms of older operator sets, and in the shapes that other exporters leave.

Each is written in ONNX's text syntax, with the sets in which it has that form.
"""

from collections.abc import Iterator

import onnx
from onnx import parser

X = "float[2,4,5,6] x"
SCAN_BODY = """body = step (float[3] s, float[3] a, float[3] b) => (float[3] t, float[3] u) {
    p = Mul(a, b)  t = Add(s, p)  u = Neg(t) }"""
SCANNED = "float[2,3] s0, float[2,4,3] a0, float[2,4,3] b0"
NORM = "float[2,3,4] x, float{0} g, float{0} b, float{0} m, float{0} w"


def floats(name: str, *values: float) -> str:
    listed = ", ".join(map(str, values))
    return f"{name} = Constant<value = float[{len(values)}] {{{listed}}}>()"


# The operator sets, the inputs, and nodes whose results are y and perhaps z.
FORMS: list[tuple[range, str, str]] = [
    *((range(7, 11), X, f"y = Clip{a}(x)") for a in ("", "<min=-0.5>", "<min=0.0, max=0.7>")),
    *(
        (range(7, 11), X, f"y = Pad<pads=[0,0,1,2,0,0,2,-1]{more}>(x)")
        for more in ("", ", value=1.5", ', mode="reflect"', ', mode="edge"')
    ),
    (range(7, 10), X, "y = Slice<starts=[1,-3], ends=[9,-1]>(x)"),
    (range(7, 10), X, "y = Slice<starts=[1,2], ends=[-1,99], axes=[3,1]>(x)"),
    (range(7, 10), X, "y, z = TopK<k=3, axis=2>(x)"),
    (range(7, 13), X, "y, z = Split<split=[1,3], axis=1>(x)"),
    (range(7, 13), X, "a = Unsqueeze<axes=[0,3]>(x)  y = Squeeze<axes=[3]>(a)  z = Squeeze(a)"),
    (range(7, 13), X, "y = ReduceSum<axes=[1,2], keepdims=0>(x)  z = ReduceSum(x)"),
    (range(7, 18), X, "y = ReduceMean<axes=[3]>(x)  z = ReduceLogSumExp<axes=[0,2]>(x)"),
    *(
        (range(7, 14), X, f"y = {operator}(x)  z = {operator}<axis=2>(x)")
        for operator in ("Softmax", "LogSoftmax", "Hardmax")
    ),
    (range(7, 12), X, "y = Dropout<ratio=0.3>(x)"),
    *(
        (
            range(7, 9),
            NORM.format(shape),
            f"v = Exp(w)  y = BatchNormalization<spatial={spatial}>(x, g, b, m, v)",
        )
        for spatial, shape in ((1, [3]), (0, [3, 4]))
    ),
    *(
        form
        for mode in ('mode="nearest"', 'mode="linear"')
        for form in (
            (range(7, 9), X, f"y = Upsample<{mode}, scales=[1.0,1.0,2.0,1.7]>(x)"),
            (range(9, 10), X, f"{floats('s', 1, 1, 1.3, 3)}  y = Upsample<{mode}>(x, s)"),
            (range(10, 11), X, f"{floats('s', 1, 1, 0.7, 2.4)}  y = Resize<{mode}>(x, s)"),
        )
    ),
    (
        range(9, 11),
        "float[3,2] x, float[1,2] u",
        "i = Constant<value = int64[1,2] {2, 0}>()  y = Scatter(x, i, u)",
    ),
    (
        range(8, 9),
        SCANNED,
        f'y, z = Scan<num_scan_inputs=2, directions=[0,1], {SCAN_BODY}>("", s0, a0, b0)',
    ),
    (
        range(8, 9),
        SCANNED,
        "n = Constant<value = int64[2] {2, 4}>()"
        f"  y, z = Scan<num_scan_inputs=2, directions=[1,0], {SCAN_BODY}>(n, s0, a0, b0)",
    ),
    (
        range(18, 21),
        f"{X}, float[2] g, float[2] b",
        "y = GroupNormalization<num_groups=2>(x, g, b)",
    ),
    *(
        (range(16, 20), f"{X}, float[2,3,3,2] g", f"y = GridSample{mode}(x, g)")
        for mode in ("", '<mode="bilinear">', '<mode="bicubic">')
    ),
    (
        range(10, 17),
        X,
        "r = Constant<value = float[1,4] {0.5, 1, 4, 3.5}>()  i = Constant<value = int64[1] {1}>()"
        "  y = RoiAlign<output_height=2, output_width=3>(x, r, i)",
    ),
    (range(17, 20), "float[2,4,5,2] x", "y = DFT(x)  z = DFT<axis=2>(x)"),
    (range(7, 10), X, "y = Affine<alpha=2.0, beta=0.5>(x)  z = Scale<scale=3.0>(x)"),
    (range(7, 10), X, "y = ScaledTanh<alpha=2.0, beta=0.5>(x)"),
    (range(7, 10), X, "y = ParametricSoftplus<alpha=2.0, beta=0.5>(x)"),
    (range(7, 10), X, "y = ThresholdedRelu<alpha=0.2>(x)"),
    (range(7, 10), X, "y = ImageScaler<scale=0.5, bias=[1.0,2.0,3.0,4.0]>(x)"),
    (range(7, 10), X, "y = Crop<border=[1,2,0,1]>(x)  z = Crop<border=[2,1,0,0], scale=[3,2]>(x)"),
    (
        range(7, 10),
        X,
        "a = Constant<value = int64[1] {1}>()  b = Constant<value = int64[1] {3}>()"
        "  y = DynamicSlice(x, a, b, b)",
    ),
    *(
        (
            range(7, 9),
            X,
            f"y = MeanVarianceNormalization<across_channels={a}, normalize_variance={n}>(x)",
        )
        for a in (0, 1)
        for n in (0, 1)
    ),
]

FUNCTIONS = """
<ir_version: 10, opset_import: ["" : 18, "local" : 1]>
main (float[2,3] x, bool c) => (float[2,3] y, float[2,3] z) {
    a = local.Leaky<slope = 0.3>(x)
    b = local.Leaky(a)
    y, z = local.Outer<slope = 0.7>(b, c)
}
<domain: "local", opset_import: ["" : 18]>
Leaky <slope: float = 0.5> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }
<domain: "local", opset_import: ["" : 18, "local" : 1]>
Outer <slope, axis> (x, c, limit) => (y, z) {
    a = Clip(x, limit)
    y = If(c) <
        then_branch = one () => (float[2,3] t) { t = local.Leaky<slope: float = @slope>(a) },
        else_branch = other () => (float[2,3] e) { e = Neg(x) }>
    z = Softmax<axis: int = @axis>(a)
}
"""


def parsed(opset: int, inputs: str, nodes: str) -> onnx.ModelProto:
    model = parser.parse_model(
        f'<ir_version: 8, opset_import: ["" : {opset}]> main ({inputs}) => (y) {{ {nodes} }}'
    )
    if any("z" in node.output for node in model.graph.node):
        model.graph.output.add(name="z")
    return model


def old_forms() -> Iterator[tuple[str, onnx.ModelProto]]:
    for opsets, inputs, nodes in FORMS:
        for opset in opsets:
            yield f"set {opset}: {nodes}", parsed(opset, inputs, nodes)
    yield "local functions", parser.parse_model(FUNCTIONS)
