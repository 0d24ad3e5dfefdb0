"""Compares exported networks with ONNX Runtime's outputs, and with PyTorch's gradients.

With --quick, it leaves out the files that take longest to export.
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import abi
import hub
import onnxruntime
import torch
import transformers
from onnx_abi import Model
from onnx_networks import NETWORKS, exported, made, padded_words, pictures
from torch import Tensor, nn

TOLERANCE = 1e-4
BATCHES = (1, 3)
BOTH = ("resnet18", "mobilenet-v3", "vit", "u-net", "lstm-tagger", "gpt2")
# A network, an exporter, and its options.
FILES: list[tuple[str, str, dict[str, object]]] = [
    *((name, exporter, {}) for name in BOTH for exporter in ("torchscript", "dynamo")),
    ("scripted", "torchscript", {}),
    ("resnet18", "torchscript", {"do_constant_folding": False}),
    ("u-net", "torchscript", {"opset_version": 13}),
    ("vit", "torchscript", {"opset_version": 14}),
    ("vit", "dynamo", {"opset_version": 23}),
]
Inputs = dict[str, Tensor]


def sentences(batch: int, length: int) -> Inputs:
    inputs = padded_words(batch, length)
    return inputs | {"token_type_ids": torch.randint(2, (batch, length))}


def outputs_agree(
    label: str,
    file_for: Callable[[int], Path],
    inputs_for: Callable[[int, int], Inputs],
    lengths: tuple[int, int],
) -> bool:
    """As `allclose` counts, with the tolerance both absolute and relative."""
    largest = scaled = 0.0
    loaded = None
    for length in lengths:
        if (file := file_for(length)) != loaded:
            model, session, loaded = Model(file), onnxruntime.InferenceSession(file), file
        for batch in BATCHES:
            torch.manual_seed(batch)
            inputs = inputs_for(batch, length)
            theirs = session.run(None, {name: x.numpy() for name, x in inputs.items()})
            with abi.scope(no_grad=True):
                ours = [abi.to_torch(y) for y in model.run(inputs).values()]
            for actual, expected in zip(ours, map(torch.from_numpy, theirs), strict=True):
                assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
                error = (actual - expected).abs().nan_to_num(torch.inf)
                largest = max(largest, float(error.max()))
                scaled = max(scaled, float((error / (1 + expected.abs())).nan_to_num(1).max()))
    print(f"{label}: outputs differ by {largest:.1e}, or {scaled:.1e} of 1 + |y|", flush=True)
    return scaled <= TOLERANCE


def counterpart(values: Tensor, name: str, network: nn.Module) -> Tensor:
    """The gradient of the same weight. The exporter renames a matrix that it has transposed."""
    parameters = dict(network.named_parameters())
    if name in parameters:
        gradient = parameters[name].grad
    else:
        (found,) = (w for w in parameters.values() if w.dim() == 2 and w.T.equal(values.to(w)))
        gradient = found.grad.T if found.grad is not None else None
    assert gradient is not None
    return gradient


def gradients_agree(label: str, file: Path, network: nn.Module, inputs: Inputs) -> bool:
    """PyTorch's are in float64, so that its own rounding tips no ReLU."""
    result = network.double()(**{k: x.double() if k == "x" else x for k, x in inputs.items()})
    y = result if isinstance(result, Tensor) else result[0]
    upstream = torch.randn(y.shape)
    y.backward(upstream.double())
    expected_count = sum(w.grad is not None for w in network.parameters())
    model = Model(file)
    with abi.scope():
        parameters = model.parameters()
        output = next(iter(model.run(inputs).values()))
        ours = abi.grad([output], list(parameters.values()), [abi.from_torch(upstream)], False)
        pairs = [
            (abi.to_torch(actual), counterpart(abi.to_torch(weight), name, network))
            for (name, weight), actual in zip(parameters.items(), ours, strict=True)
            if actual is not None
        ]
    # The keys' bias has a gradient of 0, of which only rounding is left.
    floor = 1e-3 * max(float(expected.abs().max()) for _, expected in pairs)
    worst = max(float((a - e).abs().max()) / max(float(e.abs().max()), floor) for a, e in pairs)
    print(f"{label}: {len(pairs)} of {expected_count} gradients, within {worst:.1e} of the largest")
    return len(pairs) == expected_count and worst <= TOLERANCE


def outcomes(quick: bool) -> Iterator[bool]:
    minilm = hub.download_onnx(hub.MINILM_ONNX)
    yield outputs_agree(hub.MINILM_ONNX, lambda _: minilm, sentences, (16, 77))
    for name, exporter, options in FILES:
        if quick and (name == "gpt2" or (exporter == "dynamo" and name != "vit")):
            continue
        label = " ".join([name, exporter, *(f"{key}={value}" for key, value in options.items())])
        file_for = partial(exported, name, exporter, **options)
        yield outputs_agree(label, file_for, NETWORKS[name].inputs, NETWORKS[name].lengths)

    # Exporters fold a batch norm into the weights before it, unless they are told not to.
    resnet = exported("resnet18", "torchscript", 224, do_constant_folding=False)
    network = made("resnet18")
    yield gradients_agree("resnet18", resnet, network, pictures(2, 64))
    bert = transformers.BertModel.from_pretrained(hub.download(hub.MINILM)).eval()
    yield gradients_agree(hub.MINILM_ONNX, minilm, bert, sentences(3, 12))


if __name__ == "__main__":
    transformers.logging.disable_progress_bar()
    failures = list(outcomes("--quick" in sys.argv)).count(False)
    sys.exit(f"{failures} comparisons failed" if failures else None)
