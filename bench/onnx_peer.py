"""ONNX Runtime's and OpenVINO's side of the inference rows. It runs in an environment of its own.

onnx_peer.py ROW FOLDER           writes the row's models there, and prints the variants' names
onnx_peer.py ROW FOLDER VARIANT   speaks as wick_bench does, with the inputs and results there
"""

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import onnxruntime
import openvino
import pretrained
import torch
from harness import peak_memory, timer_of
from onnxruntime.transformers import optimizer
from tensor_files import load_file, save_file

CALLERS = 16
# A variant is a model's file, and for a server, whether each request keeps to one thread.
ONE_THREAD = ",one-thread"
# This variant is OpenVINO, on the exported file with static shapes.
OPENVINO = "static"

Feed = dict[str, Any]


def export_network(name: str, x: torch.Tensor, file: Path) -> None:
    if name.endswith("resnet18"):
        network = pretrained.resnet18(load_file(pretrained.weights_file(pretrained.RESNET18)))
    else:
        from exported_networks import calibrated

        network = calibrated(name, x)
    torch.onnx.export(network, (x,), file, input_names=["x"], dynamo=False)


def write_models(name: str, folder: Path) -> Iterator[str]:
    if name.startswith("onnx"):
        yield OPENVINO
    if "minilm" not in name:
        export_network(name, load_file(folder / "inputs")["x"], folder / "exported")
        yield "exported"
        return
    file = pretrained.download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx") / "onnx/model.onnx"
    (folder / "exported").write_bytes(file.read_bytes())
    fused = optimizer.optimize_model(str(file), "bert", num_heads=12, hidden_size=384)
    fused.save_model_to_file(str(folder / "fused"))
    for model in ("exported", "fused"):
        yield model
        if name.startswith("serve"):
            yield model + ONE_THREAD


def seconds_for_each_request(call: Callable[[], object], count: int) -> float:
    with ThreadPoolExecutor(CALLERS) as callers:
        return timer_of(lambda: list(callers.map(lambda _: call(), range(count))))(1) / count


def on_onnx_runtime(folder: Path, variant: str, feed: Feed) -> Callable[[], list[object]]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    alone = variant.endswith(ONE_THREAD)
    options.intra_op_num_threads = 1 if alone else int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(folder / variant.removesuffix(ONE_THREAD), options)
    return lambda: list(session.run(None, feed))


def on_openvino(folder: Path, feed: Feed) -> Callable[[], list[object]]:
    core = openvino.Core()
    model = core.read_model(model=(folder / "exported").read_bytes())
    model.reshape({name: list(x.shape) for name, x in feed.items()})
    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": os.environ["OMP_NUM_THREADS"],
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: list(request.infer(feed, share_inputs=True, share_outputs=True).values())


def serve(name: str, folder: Path, variant: str) -> None:
    idle = peak_memory()
    x = load_file(folder / "inputs")["x"].numpy()
    feed = {"x": x}
    if "minilm" in name:
        feed = {"input_ids": x, "attention_mask": x * 0 + 1, "token_type_ids": x * 0}
    call = (
        on_openvino(folder, feed) if variant == OPENVINO else on_onnx_runtime(folder, variant, feed)
    )
    save_file({"y": torch.tensor(call()[0])}, folder / "theirs")
    print(peak_memory() - idle, flush=True)
    timer = partial(seconds_for_each_request, call) if name.startswith("serve") else timer_of(call)
    for count in map(int, sys.stdin):
        print(timer(count), flush=True)


if __name__ == "__main__":
    if len(sys.argv) > 3:
        serve(sys.argv[1], Path(sys.argv[2]), sys.argv[3].partition("/")[2])
    else:
        variants = write_models(sys.argv[1], Path(sys.argv[2]))
        print(*(f"{'OpenVINO' if own == OPENVINO else 'ONNX-Runtime'}/{own}" for own in variants))
