"""Compares whole models with ONNX Runtime: optimized transformers, detectors and speech models.

Arguments pick the checks whose names contain them. With --quick, only the small ones run.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import abi
import hub
import numpy as np
import onnx
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from onnx_abi import Model, array_of, tensor_of
from onnx_cases.case import Array
from onnx_detectors import DETECTORS, export_detector
from onnx_transformers import SIZES, TRANSFORMERS, export_transformer
from onnxruntime.transformers.float16 import convert_float_to_float16
from onnxruntime.transformers.optimizer import optimize_model

Feed = dict[str, Array]
Check = Callable[[Path], bool]

# Each is relative to an output's largest magnitude.
TOLERANCE = 1e-4
# ONNX Runtime's CPU computes float16 layers in float32, and Wick rounds after each of them.
FLOAT16_TOLERANCE = 1e-2
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
# The durations of the phonemes, the pitch, the energy and the features that the vocoder takes. The
# vocoder sums the pitch into a phase, which magnifies any rounding.
KOKORO_BEFORE_ITS_PHASE = (
    "/encoder/CumSum_output_0",
    "/encoder/F0_proj/Conv_output_0",
    "/encoder/N_proj/Conv_output_0",
    "/decoder/decoder/decode.3/Mul_output_0",
)
# The magnitudes and the phases of the spectrum of that sum.
KOKORO_PHASE = "/decoder/decoder/generator/Concat_3_output_0"


def session_of(file: Path, saved: Path | None = None) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    if saved:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(saved)
    return onnxruntime.InferenceSession(file, options)


def wick_outputs(file: Path, feed: Feed) -> list[Array]:
    with abi.scope(no_grad=True):
        outputs = Model(file).run({name: tensor_of(x) for name, x in feed.items()})
        return [array_of(abi.to_torch(y)) for y in outputs.values()]


def error_of(actual: Array, expected: Array) -> float:
    """Relative to the largest magnitude. Integers must be equal, and no output may be empty."""
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype) or expected.size == 0:
        return np.inf
    if expected.dtype.kind != "f":
        return 0 if np.array_equal(actual, expected) else np.inf
    errors = np.nan_to_num(abs(actual.astype(np.float64) - expected), nan=np.inf)
    return float(errors.max() / abs(expected).max())


def agree(label: str, ours: list[Array], theirs: list[Array], tolerance: float = TOLERANCE) -> bool:
    error = max(error_of(*pair) for pair in zip(ours, theirs, strict=True))
    print(f"{label}: outputs differ by {error:.1e} of their largest", flush=True)
    return error <= tolerance


def file_agrees(label: str, file: Path, feed: Feed, tolerance: float = TOLERANCE) -> bool:
    return agree(label, wick_outputs(file, feed), session_of(file).run(None, feed), tolerance)


def fused_operators(file: Path) -> list[str]:
    nodes = onnx.load(file).graph.node
    return sorted(
        {node.op_type for node in nodes if node.domain or not onnx.defs.has(node.op_type)}
    )


def optimized_agree(name: str, plain: Path, feed: Feed, folder: Path, *family: Any) -> bool:
    """The plain file is the reference, because some fused operators have no kernel for the CPU.

    `family` has the optimizer's name for the model's kind, its number of heads and its width.
    """
    by_tool, by_session = folder / "optimizer.onnx", folder / "extended.onnx"
    expected = session_of(plain, by_session).run(None, feed)
    optimize_model(str(plain), *family, opt_level=0).save_model_to_file(str(by_tool))
    outcomes = []
    for file in (by_tool, by_session):
        # The optimizer may narrow the inputs to int32.
        types = {x.name: x.type.tensor_type.elem_type for x in onnx.load(file).graph.input}
        given = {
            k: x.astype(onnx.helper.tensor_dtype_to_np_dtype(types[k])) for k, x in feed.items()
        }
        fused = fused_operators(file)
        label = f"{name}, {file.stem} ({' '.join(fused)})"
        outcomes.append(agree(label, wick_outputs(file, given), expected) and bool(fused))
    return all(outcomes)


def padded_sentences() -> Feed:
    random = np.random.default_rng(0)
    return {
        "input_ids": random.integers(1000, 20000, (3, 21)),
        "attention_mask": (np.arange(21) < np.array([[21], [9], [14]])).astype(np.int64),
        "token_type_ids": random.integers(0, 2, (3, 21)),
    }


def minilm_optimized(folder: Path) -> bool:
    plain = hub.download_onnx(hub.MINILM_ONNX)
    return optimized_agree("MiniLM", plain, padded_sentences(), folder, "bert", 12, 384)


def minilm_float16(folder: Path) -> bool:
    plain, file = str(hub.download_onnx(hub.MINILM_ONNX)), folder / "model.onnx"
    onnx.save(convert_float_to_float16(onnx.load(plain), keep_io_types=True), file)
    converted = file_agrees("MiniLM, float16", file, padded_sentences(), FLOAT16_TOLERANCE)
    optimized = optimize_model(plain, "bert", opt_level=0)
    optimized.convert_float_to_float16()
    optimized.save_model_to_file(str(file))
    label = "MiniLM, optimizer and float16"
    return file_agrees(label, file, padded_sentences(), FLOAT16_TOLERANCE) and converted


def transformer(name: str, folder: Path) -> bool:
    feed = export_transformer(name, folder / "plain.onnx")
    family = TRANSFORMERS[name].kind, SIZES["num_attention_heads"], SIZES["hidden_size"]
    return optimized_agree(name, folder / "plain.onnx", feed, folder, *family)


def detector(name: str, folder: Path) -> bool:
    feed = export_detector(name, folder / "model.onnx")
    return file_agrees(name, folder / "model.onnx", feed)


def kokoro_feed() -> Feed:
    return {
        "input_ids": np.array([[0, 50, 83, 54, 156, 57, 135, 16, 65, 156, 87, 158, 54, 46, 0]]),
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def kokoro(folder: Path) -> bool:
    """Wick's own waveform must be finite. With ONNX Runtime's phase it must be the same too."""
    model, file = onnx.load(hf_hub_download(KOKORO, "onnx/model.onnx")), folder / "model.onnx"
    for value in (*KOKORO_BEFORE_ITS_PHASE, KOKORO_PHASE):
        code = onnx.TensorProto.INT64 if "CumSum" in value else onnx.TensorProto.FLOAT
        model.graph.output.append(onnx.helper.make_tensor_value_info(value, code, None))
    onnx.save(model, file)
    feed = kokoro_feed()
    sound, *ours, _ = wick_outputs(file, feed)
    expected, *theirs, phase = session_of(file).run(None, feed)
    outcomes = [sound.shape == expected.shape and np.isfinite(sound).all()]
    outcomes.append(agree("Kokoro, before its phase", ours, theirs))

    model.graph.input.append(model.graph.output.pop())
    model.graph.node.remove(next(node for node in model.graph.node if KOKORO_PHASE in node.output))
    onnx.save(model, file)
    sound = wick_outputs(file, feed | {KOKORO_PHASE: phase})[0]
    outcomes.append(agree("Kokoro, given that phase", [sound], [expected]))
    return all(outcomes)


def piper(_: Path) -> bool:
    """Its two scales of noise are 0, so its random draws do not count."""
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    phonemes = [1, 0, 20, 0, 59, 0, 24, 0, 120, 0, 27, 0, 100, 0, 3, 0, 35, 0, 120, 0, 62, 0, 2]
    feed = {
        "input": np.array([phonemes]),
        "input_lengths": np.array([len(phonemes)]),
        "scales": np.array([0, 1, 0], np.float32),
    }
    return file_agrees("Piper", Path(hf_hub_download("rhasspy/piper-voices", voice)), feed)


def checks(quick: bool) -> Iterator[tuple[str, Check]]:
    yield "minilm-optimized", minilm_optimized
    yield "minilm-float16", minilm_float16
    for name in ["yolo"] if quick else DETECTORS:
        yield name, partial(detector, name)
    if quick:
        return
    for name in TRANSFORMERS:
        yield name, partial(transformer, name)
    yield "piper", piper
    yield "kokoro", kokoro


def main(arguments: list[str]) -> str | None:
    words, failed = [word for word in arguments if word != "--quick"], []
    for name, check in checks("--quick" in arguments):
        if words and not any(word in name for word in words):
            continue
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            if not check(Path(folder)):
                failed.append(name)
    return f"these differ: {', '.join(failed)}" if failed else None


if __name__ == "__main__":
    # The exporter warns of each traced condition, and the converter of each tiny weight.
    warnings.simplefilter("ignore")
    sys.exit(main(sys.argv[1:]))
