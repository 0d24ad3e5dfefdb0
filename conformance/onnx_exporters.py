"""Compares files of older operator sets with ONNX Runtime, which also runs those that Wick saves.

With --quick, it leaves out the exports from Keras, which need TensorFlow.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import abi
import numpy as np
import onnx
import onnxruntime
import torch
from abi_models import invoke
from onnx import helper, numpy_helper
from onnx_abi import Model, tensor_of
from onnx_cases.case import Array
from onnx_networks import FOLDER, Tagger, UNet
from onnx_old_forms import old_forms
from onnxruntime.transformers.float16 import convert_float_to_float16
from torch import Tensor, nn

ROOT = Path(__file__).resolve().parents[1]
OPSETS = (9, 11, 17)
# Of 1 + |y|. ONNX Runtime computes a float16 model in float32, where Wick rounds after each layer.
TOLERANCE, HALF_TOLERANCE = 1e-4, 2e-2
Outcomes = Iterator[tuple[str, bool]]


class Encoder(nn.Module):
    """PyTorch's own layer needs operator set 14."""

    def __init__(self) -> None:
        super().__init__()
        self.norm, self.heads, self.out = nn.LayerNorm(16), nn.Linear(16, 48), nn.Linear(16, 16)

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = self.heads(self.norm(x)).view(2, 5, 6, 8).transpose(1, 2).chunk(3, 1)
        y = (q @ k.transpose(2, 3) / 8**0.5).softmax(-1) @ v
        result: Tensor = x + nn.functional.gelu(self.out(y.transpose(1, 2).reshape(2, 5, 16)))
        return result


def convolutions() -> nn.Module:
    """Its norms are fresh, so the exporter stores their equal vectors once."""
    return nn.Sequential(
        *(nn.ReflectionPad2d(1), nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU6()),
        *(nn.AvgPool2d(3, 2, 1), nn.Conv2d(8, 8, 3), nn.BatchNorm2d(8), nn.PReLU(8)),
        *(nn.Upsample(scale_factor=2), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 4)),
    )


NETWORKS: dict[str, tuple[Callable[[], nn.Module], Tensor]] = {
    "convolutions": (convolutions, torch.zeros(2, 3, 16, 16)),
    "u-net": (UNet, torch.zeros(2, 3, 16, 12)),
    "lstm": (Tagger, torch.zeros(2, 6, dtype=torch.int64)),
    "transformer": (Encoder, torch.zeros(2, 5, 16)),
}


def random_inputs(graph: onnx.GraphProto) -> dict[str, Array]:
    generator = np.random.default_rng(0)
    stored = {tensor.name for tensor in graph.initializer}
    inputs = {}
    for value in graph.input:
        declared = value.type.tensor_type
        dtype = helper.tensor_dtype_to_np_dtype(declared.elem_type)
        x = generator.standard_normal([size.dim_value or 3 for size in declared.shape.dim])
        if value.name not in stored:
            inputs[value.name] = np.array(x if dtype.kind == "f" else np.abs(x) * 9 + 1, dtype)
    return inputs


def agrees(
    model: Model, file: Path | bytes, inputs: dict[str, Array], tolerance: float = TOLERANCE
) -> bool:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    theirs = onnxruntime.InferenceSession(file, options).run(None, inputs)
    with abi.scope(no_grad=True):
        results = model.run({name: tensor_of(x) for name, x in inputs.items()})
        ours = [abi.to_torch(y).numpy() for y in results.values()]
    return all(
        (a.shape, a.dtype) == (b.shape, b.dtype) and np.allclose(a, b, tolerance, tolerance)
        for a, b in zip(ours, theirs, strict=True)
    )


def runs_alike(model: onnx.ModelProto, tolerance: float = TOLERANCE) -> bool:
    file, inputs = model.SerializeToString(), random_inputs(model.graph)
    try:
        return all(agrees(Model(file, fuse), file, inputs, tolerance) for fuse in (True, False))
    except abi.WickError as error:
        print(error)
        return False


def saves_alike(source: Path, from_memory: bool, tolerance: float = TOLERANCE) -> bool:
    """An untouched model gives the same bytes. A changed one gives ONNX Runtime Wick's outputs."""
    model = Model(source.read_bytes() if from_memory else source)
    copy = source.with_name("copy.onnx")
    invoke("onnx_save", model.handle, bytes(copy))
    has_data = copy.with_name("copy.onnx.data").exists()
    if not has_data and copy.read_bytes() != source.read_bytes():
        return False
    with abi.scope(no_grad=True):
        for weight in model.parameters().values():
            change = 0.05 * torch.randn_like(abi.to_torch(weight))
            abi.call("add_", {"x": weight, "other": abi.from_torch(change)})
    invoke("onnx_save", model.handle, bytes(copy))
    inputs = random_inputs(onnx.load(copy).graph)
    return agrees(model, copy, inputs, tolerance) and not agrees(model, source, inputs, tolerance)


def with_typed_fields(model: onnx.ModelProto) -> onnx.ModelProto:
    for tensor in model.graph.initializer:
        values = numpy_helper.to_array(tensor)
        tensor.CopyFrom(helper.make_tensor(tensor.name, tensor.data_type, values.shape, values))
    return model


def savings(label: str, file: Path) -> Outcomes:
    def stored(model: onnx.ModelProto, **options: object) -> Path:
        path = Path(tempfile.mkdtemp(dir=file.parent)) / "model.onnx"
        onnx.save(model, path, **options)
        return path

    for from_memory in (False, True):
        yield f"{label}, saved", saves_alike(stored(onnx.load(file)), from_memory)
        listed = stored(with_typed_fields(onnx.load(file)))
        yield f"{label}, saved in typed fields", saves_alike(listed, from_memory)
    for one_file in (True, False):
        apart = stored(
            onnx.load(file),
            save_as_external_data=True,
            all_tensors_to_one_file=one_file,
            size_threshold=100,
        )
        yield f"{label}, saved with external data", saves_alike(apart, False)


def pytorch_exports(folder: Path) -> Outcomes:
    file = folder / "model.onnx"

    def export(name: str, **options: object) -> onnx.ModelProto:
        torch.manual_seed(0)
        make, x = NETWORKS[name]
        torch.onnx.export(make().eval(), (x,), file, dynamo=False, **options)  # type: ignore[arg-type]
        return onnx.load(file)

    for name in NETWORKS:
        for opset in OPSETS:
            yield f"{name} at set {opset}", runs_alike(export(name, opset_version=opset))
        model = export(name, opset_version=17, do_constant_folding=False)
        yield from savings(name, file)
        model.graph.node.reverse()
        yield f"{name}, with its nodes reversed", runs_alike(model)

    model = export("transformer", opset_version=17, export_modules_as_functions=True)
    yield "modules as functions", len(model.functions) > 0 and runs_alike(model)
    yield from savings("modules as functions", file)

    half = convert_float_to_float16(export("transformer", opset_version=17), keep_io_types=True)
    yield "the float16 converter", runs_alike(half, HALF_TOLERANCE)
    onnx.save(with_typed_fields(half), file)
    yield "float16, saved in typed fields", saves_alike(file, False, HALF_TOLERANCE)

    model = export("convolutions", opset_version=11, keep_initializers_as_inputs=True)
    halved = {w.name: numpy_helper.to_array(w) / 2 for w in model.graph.initializer[::2]}
    yield "weights as inputs", agrees(Model(file), file, random_inputs(model.graph) | halved)


def keras_exports() -> Outcomes:
    folder = FOLDER / "keras"
    script = ROOT / "conformance/keras_exports.py"
    subprocess.run((ROOT / "tools/with_tensorflow.sh", "python", script, folder), check=True)
    for file in sorted(folder.glob("*.onnx")):
        yield f"Keras's {file.stem}", runs_alike(onnx.load(file))


def main() -> str | None:
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        groups = {
            "Old forms": ((label, runs_alike(model)) for label, model in old_forms()),
            "PyTorch's exports and saved files": pytorch_exports(Path(folder)),
        }
        if "--quick" not in sys.argv:
            groups["Keras's exports"] = keras_exports()
        for title, group in groups.items():
            outcomes = list(group)
            wrong = [label for label, passed in outcomes if not passed]
            summary = f"{title}: {len(outcomes) - len(wrong)} of {len(outcomes)} match ONNX Runtime"
            print(summary, *wrong, sep="\n  wrong: ", flush=True)
            failures += len(wrong)
    return f"{failures} comparisons failed" if failures else None


if __name__ == "__main__":
    # The exporter warns that it is the older one, and of each operator set before 11.
    warnings.simplefilter("ignore")
    sys.exit(main())
