"""Compares Resize, as PyTorch exports it, with `interpolate` over many sizes and scales.

ONNX Runtime cannot judge this: it takes a rounded scale at its word, so 30 by 2.1 gives it 62.
"""

import io
import sys
import warnings
from itertools import product
from typing import Any

import abi
import onnx
import torch
from onnx import TensorProto, helper
from onnx_abi import Model
from torch.nn.functional import interpolate

SIZES = (*range(1, 41), 50, 75, 100, 224, 300)
SCALES = (*(n / 10 for n in range(1, 31)), 0.25, 0.29, 0.57, 1.15, 1 / 3, 2 / 3, 1 / 7, 7 / 3, 4)
# Each is a rank, a mode, and align_corners.
MODES = [
    *((rank, "nearest", None) for rank in (3, 4, 5)),
    *((3, "linear", corners) for corners in (False, True)),
    *((4, mode, corners) for mode in ("bilinear", "bicubic") for corners in (False, True)),
]
# PyTorch's own coordinates are float32, which is off by up to 3e-5 of a pixel at these sizes.
TOLERANCE = 2e-4


def exported(rank: int, mode: str, corners: bool | None, by: str) -> Model:
    """The exporter's own Resize node, with its scales or sizes as an input."""
    file = io.BytesIO()
    layer = torch.nn.Upsample(scale_factor=2, mode=mode, align_corners=corners)
    example = (torch.zeros([2] * rank),)
    torch.onnx.export(layer, example, file, dynamo=False)  # type: ignore[arg-type]
    model = onnx.load_from_string(file.getvalue())
    (node,) = (node for node in model.graph.node if node.op_type == "Resize")
    node.input[:] = ["x", "", "by"] if by == "scale_factor" else ["x", "", "", "by"]
    node.output[:] = ["y"]
    types = {"x": TensorProto.FLOAT, "by": TensorProto.INT64 if by == "size" else TensorProto.FLOAT}
    inputs = [helper.make_tensor_value_info(name, code, None) for name, code in types.items()]
    output = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
    model.graph.CopyFrom(helper.make_graph([node], "resize", inputs, [output]))
    return Model(model.SerializeToString())


def main() -> str | None:
    torch.manual_seed(0)
    compared = wrong = 0
    for (rank, mode, corners), by in product(MODES, ("scale_factor", "size")):
        model = exported(rank, mode, corners, by)
        for size, amount in product(SIZES, SIZES if by == "size" else SCALES):
            if by == "scale_factor" and size * amount < 1:
                continue
            x = torch.rand(1, 1, *[2] * (rank - 3), size)
            amounts = [3] * (rank - 3) + [amount]
            how: dict[str, Any] = {by: amounts}
            expected = interpolate(x, mode=mode, align_corners=corners, **how)
            given = torch.tensor([1, 1, *amounts], dtype=torch.int64 if by == "size" else x.dtype)
            with abi.scope(no_grad=True):
                actual = abi.to_torch(model.run({"x": x, "by": given})["y"])
            compared += 1
            tolerance = 0 if mode == "nearest" else TOLERANCE
            if actual.shape != expected.shape or not actual.allclose(expected, 0, tolerance):
                wrong += 1
                print(f"{mode} of {tuple(x.shape)}, align_corners={corners}, {by}={amount}: wrong")
    print(f"Resize against PyTorch {torch.__version__}: {compared} compared, {wrong} wrong")
    return "a result is wrong" if wrong else None


if __name__ == "__main__":
    # The older exporter is deprecated. It writes the same node as the newer, much sooner.
    warnings.simplefilter("ignore", DeprecationWarning)
    sys.exit(main())
