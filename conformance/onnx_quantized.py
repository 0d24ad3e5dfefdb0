"""Compares quantized networks with ONNX Runtime, in each form that its quantizers write.

Where activations are rounded, one float's last bit can move a level, and the layers after it then
round differently too. So each layer is checked on ONNX Runtime's own inputs. The whole network is
measured against what quantization itself costs, which is the distance from the float file's result.
With --quick, it takes fewer files.
"""

import logging
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import abi
import hub
import onnx
import onnxruntime
import torch
from onnx import helper
from onnx_abi import Model, tensor_of
from onnx_cases.case import code_of
from onnx_models import Inputs, sentences
from onnx_networks import NETWORKS, exported
from onnx_published import KOKORO, kokoro_feed
from onnxruntime import quantization
from onnxruntime.quantization import QuantFormat, QuantType, matmul_nbits_quantizer
from onnxruntime.transformers import optimizer


class Limits(NamedTuple):
    # Wick's distance from ONNX Runtime, as a share of what quantization costs.
    distance: float = 1
    # The share of the levels that may move by one step, in a layer-by-layer comparison.
    moved: float = 1e-3


ROUNDED = Limits()
FLOATS = Limits(distance=2e-3)
# The average of four levels is a tie a quarter of the time, and a float's last bit then decides.
WITH_TIES = Limits(moved=1e-2)
WITH_16_BITS = Limits(moved=256 * ROUNDED.moved)
ROUNDS = re.compile("QuantizeLinear|DynamicQuantizeLinear|QLinear")
# Without VNNI, ONNX Runtime saturates on weights that have all 8 bits.
REDUCE_RANGE = "vnni" not in Path("/proc/cpuinfo").read_text()
dynamically = partial(quantization.quantize_dynamic, reduce_range=REDUCE_RANGE)
Quantizer = Callable[[Path, Path], object]


def peer_results(model: onnx.ModelProto, inputs: Inputs) -> Inputs:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # With more, its LSTM quantizes each thread's rows of the batch apart.
    options.intra_op_num_threads = 1
    # By default, it rounds the activations that a dequantized weight multiplies to int8.
    options.add_session_config_entry("session.qdq_matmulnbits_accuracy_level", "1")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    results = session.run(None, {name: x.numpy() for name, x in inputs.items()})
    return {y.name: tensor_of(x) for y, x in zip(model.graph.output, results, strict=True)}


def wick_results(model: onnx.ModelProto, inputs: Inputs) -> Inputs:
    loaded = Model(model.SerializeToString())
    with abi.scope(no_grad=True):
        return {name: abi.to_torch(y) for name, y in loaded.run(inputs).items()}


def layers_agree(
    model: onnx.ModelProto, inputs: Inputs, limits: Limits, unchecked: str = ""
) -> bool:
    """Cuts the graph at each rounding, so that every layer starts from ONNX Runtime's levels.

    It leaves out the values whose names have the word `unchecked`.
    """
    graph = model.graph
    stored = {tensor.name for tensor in graph.initializer}
    rounding = [n for n in graph.node if ROUNDS.match(n.op_type) and n.input[0] not in stored]
    cuts = {name for node in rounding for name in node.output} - {y.name for y in graph.output}
    graph.output.extend(map(helper.make_empty_tensor_value_info, cuts))
    theirs = peer_results(model, inputs)
    for node in graph.node:
        node.input[:] = [f"given {name}" if name in cuts else name for name in node.input]
    for output in graph.output:
        code = output.type.tensor_type.elem_type = code_of(theirs[output.name].numpy().dtype)
        if output.name in cuts:
            graph.input.append(helper.make_tensor_value_info(f"given {output.name}", code, None))
    ours = wick_results(model, inputs | {f"given {name}": theirs[name] for name in cuts})
    levels = [name for name in cuts if not theirs[name].is_floating_point()]
    levels = [name for name in levels if not unchecked or unchecked not in name]
    steps = [(ours[name].int() - theirs[name].int()).abs().flatten() for name in levels]
    moves = torch.cat([*steps, torch.zeros(1)])
    moved, furthest = float((moves > 0).double().mean()), float(moves.max())
    print(f"Layer by layer, {moved:.1e} of the levels move, by {furthest:.0f} at most", flush=True)
    return moved <= limits.moved and furthest <= 1


def agrees(label: str, file: Path, original: Path, inputs: Inputs, limits: Limits) -> bool:
    model = onnx.load(file)
    theirs, ours, unquantized = (
        next(iter(results.values()))
        for results in (
            peer_results(model, inputs),
            wick_results(model, inputs),
            peer_results(onnx.load(original), inputs),
        )
    )
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    distance, cost = (float((y - theirs).norm() / theirs.norm()) for y in (ours, unquantized))
    print(f"{label}: {distance:.1e} apart, where quantization costs {cost:.1e}. ", end="")
    return layers_agree(model, inputs, limits) and distance <= limits.distance * cost


class Calibration:
    """Gives ONNX Runtime's quantizer one batch."""

    def __init__(self, inputs: Inputs) -> None:
        self.batches = iter([{name: x.numpy() for name, x in inputs.items()}])

    def get_next(self) -> dict[str, Any] | None:
        return next(self.batches, None)


def statically(inputs: Inputs, **options: Any) -> Quantizer:
    def quantize(source: Path, file: Path) -> None:
        quantization.quant_pre_process(source, file, skip_symbolic_shape=True)
        quantization.quantize_static(
            file, file, Calibration(inputs), reduce_range=REDUCE_RANGE, **options
        )

    return quantize


def in_blocks(source: Path, file: Path, **options: Any) -> None:
    # This quantizer takes no Gemm, which is what GPT-2's layers are exported as.
    plain = quantization.onnx_model.ONNXModel(onnx.load(source))
    plain.replace_gemm_with_matmul()
    quantizer = matmul_nbits_quantizer.MatMulNBitsQuantizer(plain.model, **options)
    quantizer.process()
    quantizer.model.save_model_to_file(str(file))


def after_the_optimizer(source: Path, file: Path) -> None:
    """This gives QAttention and QEmbedLayerNormalization."""
    optimizer.optimize_model(str(source), "bert", 12, 384, opt_level=0).save_model_to_file(
        str(file)
    )
    extra = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    dynamically(file, file, extra_options=extra)


def kokoro_agrees() -> bool:
    """Its layers are compared up to its vocoder, whose phase magnifies any rounding."""
    model = onnx.load(hub.download_onnx(KOKORO, "model_quantized"))
    inputs = {name: tensor_of(x) for name, x in kokoro_feed().items()}
    ours, theirs = (run(model, inputs)["waveform"] for run in (wick_results, peer_results))
    print(f"Kokoro: {ours.numel()} samples, for ONNX Runtime's {theirs.numel()}. ", end="")
    is_alike = 0.5 < ours.std() / theirs.std() < 2 and abs(ours.numel() / theirs.numel() - 1) < 0.1
    return layers_agree(model, inputs, ROUNDED, "/generator/") and bool(is_alike)


def quantized_networks(quick: bool) -> Iterator[tuple[str, str, Quantizer, Limits]]:
    def calibrated(name: str, **options: Any) -> Quantizer:
        return statically(NETWORKS[name].inputs(2, NETWORKS[name].lengths[0]), **options)

    operators = {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8}
    unsigned = calibrated("resnet18", per_channel=True, activation_type=QuantType.QUInt8)
    yield "resnet18", "QDQ", unsigned, ROUNDED
    yield "mobilenet-v3", "QLinear", calibrated("mobilenet-v3", **operators), ROUNDED
    yield "lstm-tagger", "dynamic", dynamically, ROUNDED
    yield "vit", "4 bits", partial(in_blocks, block_size=32), FLOATS
    if quick:
        return
    yield "resnet18", "QLinear", calibrated("resnet18", **operators), ROUNDED
    yield "resnet18", "dynamic", partial(dynamically, weight_type=QuantType.QUInt8), ROUNDED
    for name in ("resnet18", "mobilenet-v3", "u-net", "vit"):
        yield name, "QDQ in int8", calibrated(name), WITH_TIES if name == "u-net" else ROUNDED
    yield "vit", "QLinear", calibrated("vit", **operators), ROUNDED
    sixteen = calibrated("vit", activation_type=QuantType.QUInt16)
    yield "vit", "QDQ with 16-bit activations", sixteen, WITH_16_BITS
    yield "vit", "4 bits as QDQ", partial(in_blocks, quant_format=QuantFormat.QDQ), FLOATS
    yield "gpt2", "4 bits", partial(in_blocks, block_size=32, is_symmetric=True), FLOATS
    yield "gpt2", "4 bits with int8 activations", partial(in_blocks, accuracy_level=4), ROUNDED


def outcomes(quick: bool, file: Path) -> Iterator[bool]:
    torch.manual_seed(0)
    minilm, texts = hub.download_onnx(hub.MINILM_ONNX), sentences(3, 40)
    published = hub.download_onnx(hub.MINILM_ONNX, "model_quantized")
    yield agrees("MiniLM as published", published, minilm, texts, ROUNDED)
    if not quick:
        yield kokoro_agrees()
        after_the_optimizer(minilm, file)
        yield agrees("MiniLM, optimized", file, minilm, texts, ROUNDED)
    for name, form, quantize, limits in quantized_networks(quick):
        length = NETWORKS[name].lengths[0]
        original = exported(name, "torchscript", length)
        quantize(original, file)
        yield agrees(f"{name}, {form}", file, original, NETWORKS[name].inputs(2, length), limits)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        failures = list(outcomes("--quick" in sys.argv, Path(folder, "model.onnx"))).count(False)
    sys.exit(f"{failures} comparisons failed" if failures else None)
