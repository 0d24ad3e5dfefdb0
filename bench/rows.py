"""Each row's inputs, and PyTorch's side of it in every variant that might be its best."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import networks
import pretrained
import recommender
import task_inputs
import torch
import user_networks
from tensor_files import Tensors, load_file
from torch import Tensor, nn
from torch.nn import functional

# From the inputs to the results that Wick must match, and the call to time.
Variant = Callable[[Tensors], tuple[Tensors, Callable[[], object]]]
LAYOUTS = {"NCHW": torch.contiguous_format, "channels-last": torch.channels_last}


@dataclass(frozen=True)
class Row:
    inputs: Callable[[], Tensors]
    variants: dict[str, Variant]
    # The least work that the row takes, in the unit that limits it.
    flops: int = 0
    moved_bytes: int = 0
    # The script of the peers that run in processes of their own.
    peer_script: str | None = None


def train(
    network: Callable[[], nn.Module],
    layout: torch.memory_format,
    inputs: Tensors,
    wrap: Callable[[nn.Module], nn.Module] = lambda model: model,
) -> tuple[Tensors, Callable[[], object]]:
    model = network()
    model.load_state_dict(inputs, strict=False)
    model.to(inputs["x"].device).to(memory_format=layout)
    x, target = inputs["x"].to(memory_format=layout), inputs["target"]
    optimizer = torch.optim.AdamW(model.parameters(), fused=True, capturable=x.is_cuda)
    wrapped = wrap(model)
    criterion = functional.mse_loss if target.is_floating_point() else functional.cross_entropy

    def step() -> Tensor:
        optimizer.zero_grad()
        loss = criterion(wrapped(x), target)
        torch.autograd.backward(loss)
        optimizer.step()
        return loss

    step()
    grads = {name: p.grad for name, p in model.named_parameters() if name in inputs}
    # In a wrapper, they may be views of buckets that the next step overwrites.
    results = {name: grad.clone() for name, grad in grads.items() if grad is not None}
    step()
    results["loss"] = step().detach()
    optimizer.param_groups[0]["lr"] = 1e-7
    return results, step


def _training_row(
    network: Callable[[], nn.Module],
    batch: Callable[[], tuple[Tensor, Tensor]],
    products: int = 0,
    first_products: int = 0,
    layouts: dict[str, torch.memory_format] | None = None,
) -> Row:
    """The products are those of one forward pass over the whole batch."""

    def inputs() -> Tensors:
        return {**network().state_dict(), **dict(zip(("x", "target"), batch(), strict=True))}

    variants: dict[str, Variant] = {
        name: partial(train, network, layout)
        for name, layout in (layouts or {"fused": torch.contiguous_format}).items()
    }
    # Forward and two gradients, but the first layer's input needs none.
    return Row(inputs, variants, flops=2 * (3 * products - first_products))


def _classifier_row(
    network: Callable[[], nn.Module], shape: tuple[int, ...], products: tuple[int, ...], count: int
) -> Row:
    """`products` are those of each layer for one of the `count` samples."""
    return _training_row(
        network,
        lambda: (torch.rand(shape), torch.randint(10, (count,))),
        count * sum(products),
        count * products[0],
        LAYOUTS if len(shape) == 4 else None,
    )


def _op(prepare: Callable[..., Callable[[], Tensor]]) -> Variant:
    def variant(inputs: Tensors) -> tuple[Tensors, Callable[[], object]]:
        call = prepare(**inputs)
        return {"y": call().to_dense()}, call

    return variant


def _random(**shapes: tuple[int, ...]) -> Callable[[], Tensors]:
    return lambda: {name: torch.randn(shape) for name, shape in shapes.items()}


def _linear_row(m: int, n: int, k: int) -> Row:
    variants = {
        "MKL": _op(lambda x, w: partial(functional.linear, x, w)),
        "oneDNN": _op(lambda x, w: partial(functional.linear, x.to_mkldnn(), w.to_mkldnn())),
        "oneDNN, packed": _op(lambda x, w: partial(pretrained.packed_linear(w, None, m), x)),
    }
    return Row(_random(x=(m, k), w=(n, k)), variants, flops=2 * m * n * k)


def _bfloat16_row(size: int) -> Row:
    row = _linear_row(size, size, size)
    return Row(lambda: {name: x.bfloat16() for name, x in row.inputs().items()}, row.variants)


def _conv_row(size: int, groups: int) -> Row:
    def variant(convert: Callable[[Tensor], Tensor]) -> Variant:
        return _op(
            lambda x, w: partial(
                torch.conv2d, convert(x), convert(w), padding=size // 2, groups=groups
            )
        )

    variants = {
        name: variant(partial(Tensor.contiguous, memory_format=layout))
        for name, layout in LAYOUTS.items()
    }
    variants["oneDNN"] = variant(Tensor.to_mkldnn)
    outputs = 32 * 64 * 56 * 56
    inputs = _random(x=(32, 64, 56, 56), w=(64, 64 // groups, size, size))
    if groups > 1:
        return Row(inputs, variants, moved_bytes=8 * outputs)
    return Row(inputs, variants, flops=2 * outputs * 64 * size * size)


def _large_row(function: Callable[[Tensor], Tensor], passes: int) -> Row:
    variants = {"eager": _op(lambda x: partial(function, x))}
    return Row(_random(x=(4096, 4096)), variants, moved_bytes=passes * 4 * 4096**2)


def _weights(name: str) -> Tensors:
    return load_file(pretrained.weights_file(name))


def _pretrained_row(
    name: str, x: Callable[[], Tensor], networks: dict[str, Callable[[Tensors], pretrained.Step]]
) -> Row:
    def inputs() -> Tensors:
        # Wick's side finds the model in the cache.
        pretrained.weights_file(name)
        return {"x": x()}

    def variant(network: Callable[[Tensors], pretrained.Step]) -> Variant:
        return _op(lambda x: partial(network(_weights(name)), x))

    return Row(inputs, {label: variant(network) for label, network in networks.items()})


def _minilm_row(batch: int, tokens: int) -> Row:
    row = _pretrained_row(
        pretrained.MINILM,
        lambda: torch.randint(1000, 30000, (batch, tokens)),
        {
            label: partial(pretrained.minilm, make_linear=linear, rows=batch * tokens)
            for label, linear in _LINEARS.items()
        },
    )
    products = 6 * batch * tokens * (12 * 384 * 384 + 2 * tokens * 384)
    return replace(row, flops=2 * products, peer_script="onnx_peer.py")


def _frozen_resnet18(weights: Tensors) -> pretrained.Step:
    network, example = pretrained.resnet18(weights), torch.rand(1, 3, 224, 224)
    traced = torch.jit.trace(network, example)  # type: ignore[no-untyped-call]
    return torch.jit.optimize_for_inference(traced)


def _resnet18_row() -> Row:
    networks: dict[str, Callable[[Tensors], pretrained.Step]] = {
        "NCHW": pretrained.resnet18,
        "channels-last": lambda w: pretrained.resnet18(w).to(memory_format=torch.channels_last),
        "oneDNN, frozen": _frozen_resnet18,
    }
    row = _pretrained_row(pretrained.RESNET18, lambda: torch.randn(1, 3, 224, 224), networks)
    products = sum(_RESNET_PRODUCTS[:2]) * 224**2 // 64**2 + 512 * 1000
    return replace(row, flops=2 * products, peer_script="onnx_peer.py")


def _gpt2_row() -> Row:
    row = _pretrained_row(
        pretrained.GPT2,
        lambda: torch.randint(50000, (1, 32)),
        {label: partial(pretrained.gpt2, make_linear=make) for label, make in _LINEARS.items()},
    )
    # Each token reads all the blocks' weights and the whole vocabulary.
    return replace(row, moved_bytes=pretrained.NEW_TOKENS * 4 * 768 * (12 * 12 * 768 + 50257))


_LINEARS = {"MKL": pretrained.mkl_linear, "oneDNN, packed": pretrained.packed_linear}
_ADD = {"eager": _op(lambda x, w: partial(operator.add, x, w))}
_CNN_PRODUCTS = (28 * 28 * 32 * 9, 14 * 14 * 64 * 288, 3136 * 128, 128 * 10)
_MLP_PRODUCTS = (784 * 256, 256 * 128, 128 * 10)
_CNN = _classifier_row(networks.cnn, (128, 1, 28, 28), _CNN_PRODUCTS, 128)
# Each stage after the first has the same work: it halves the side and doubles the channels.
_RESNET_PRODUCTS = (32 * 32 * 64 * 147, 16 * 16 * 64 * 64 * (36 + 3 * 32), 512 * 10)
_LSTM_PRODUCTS = (64 * 1024 * 128, 64 * 1024 * 3 * 256, 256 * 10)
# For each token. Causal attention needs half of its two products.
_GPT_PRODUCTS = 4 * (12 * 256 * 256 + 128 * 256) + 256 * 256
_LINEAR_SIZES = [(s, s, s) for s in (64, 256, 1024, 2048)] + [
    (128, 256, 784),
    (16, 1536, 384),
    (1, 3072, 768),
]
_EXPORTED_INPUTS = {
    **dict.fromkeys(("mobilenet", "regnet", "swin"), (1, 3, 224, 224)),
    "unet": (1, 3, 256, 256),
    "whisper": (1, 80, 3000),
}


def _tokens(batch: int, length: int) -> Callable[[], Tensors]:
    return lambda: {"x": torch.randint(1000, 30000, (batch, length))}


_QUANTIZED_INPUTS = {
    "int8-minilm-1": _tokens(1, 16),
    "int8-minilm-8": _tokens(8, 128),
    "int8-resnet18": _random(x=(1, 3, 224, 224)),
    "int8-mobilenet": _random(x=(1, 3, 224, 224)),
    **{
        f"int4-gpt2-{length}{form}": _tokens(1, length)
        for length in (1, 128)
        for form in ("", "-rounded")
    },
}

ROWS = {
    "train-cnn": _CNN,
    "train-cnn-unfused": _CNN,
    "train-mlp": _classifier_row(networks.mlp, (128, 784), _MLP_PRODUCTS, 128),
    "train-gpt": _training_row(
        networks.gpt,
        lambda: (torch.randint(256, (8, 128)), torch.randint(256, (8 * 128,))),
        8 * 128 * _GPT_PRODUCTS,
    ),
    "train-resnet18": _classifier_row(networks.resnet18, (32, 3, 64, 64), _RESNET_PRODUCTS, 32),
    "train-lstm": _classifier_row(networks.lstm, (64, 32, 128), _LSTM_PRODUCTS, 32),
    **{
        f"sparse-{kind}": Row(recommender.inputs, {"sparse": partial(recommender.train, kind)})
        for kind in recommender.OPTIMIZERS
    },
    "user-llama": _training_row(
        user_networks.llama, lambda: (torch.randint(256, (8, 128)), torch.randint(256, (8 * 128,)))
    ),
    "user-unet": _training_row(
        user_networks.unet,
        lambda: (torch.randn(16, 3, 32, 32), torch.randn(16, 3, 32, 32)),
        layouts=LAYOUTS,
    ),
    "user-mobilenet": _training_row(
        user_networks.mobilenet,
        lambda: (torch.randn(16, 3, 96, 96), torch.randint(10, (16,))),
        layouts=LAYOUTS,
    ),
    "user-pinn": _training_row(
        user_networks.pinn, lambda: (torch.randn(4096, 2), torch.randn(4096))
    ),
    "user-graph": _training_row(
        user_networks.graph,
        lambda: (torch.randn(user_networks.NODES, 64), torch.randint(10, (user_networks.NODES,))),
    ),
    "infer-minilm-1": _minilm_row(1, 16),
    "infer-minilm-8": _minilm_row(8, 128),
    "infer-resnet18": _resnet18_row(),
    "infer-gpt2": _gpt2_row(),
    "infer-rerank": Row(task_inputs.passages, {}, peer_script="task_peer.py"),
    "infer-whisper": Row(task_inputs.speech, {}, peer_script="task_peer.py"),
    # Wick runs the exported file here, and its peers are ONNX Runtime and OpenVINO.
    "onnx-minilm-1": replace(_minilm_row(1, 16), variants={}),
    "onnx-minilm-8": replace(_minilm_row(8, 128), variants={}),
    "onnx-resnet18": replace(_resnet18_row(), variants={}),
    **{
        f"onnx-{name}": Row(_random(x=shape), {}, peer_script="onnx_peer.py")
        for name, shape in _EXPORTED_INPUTS.items()
    },
    **{
        name: Row(inputs, {}, peer_script="quantized_peer.py")
        for name, inputs in _QUANTIZED_INPUTS.items()
    },
    **{
        f"trees-{library}-{rows}": Row(_random(x=(rows, 28)), {}, peer_script="tree_peer.py")
        for library in ("forest", "lightgbm", "xgboost")
        for rows in (1, 10000)
    },
    "serve-minilm": _minilm_row(1, 16),
    **{f"linear-{m}-{n}-{k}": _linear_row(m, n, k) for m, n, k in _LINEAR_SIZES},
    "linear-bf16": _bfloat16_row(1024),
    "conv3x3": _conv_row(3, 1),
    "conv1x1": _conv_row(1, 1),
    "conv-depthwise": _conv_row(3, 64),
    "add": Row(_random(x=(4096, 4096), w=(4096, 4096)), _ADD, moved_bytes=12 * 4096**2),
    "exp": _large_row(torch.exp, 2),
    "tanh": _large_row(torch.tanh, 2),
    "sum": _large_row(torch.sum, 1),
    "argmax": _large_row(lambda x: x.argmax(1), 1),
    "softmax": _large_row(lambda x: x.softmax(1), 2),
    "layer-norm": _large_row(lambda x: functional.layer_norm(x, x.shape[1:]), 2),
    "transpose-copy": _large_row(lambda x: x.t().contiguous(), 2),
    "randn": _large_row(lambda x: torch.randn(x.shape), 1),
    "add-small": Row(_random(x=(16,), w=(16,)), _ADD),
    "add-small-go": Row(_random(x=(16,), w=(16,)), _ADD),
    "cold-start": Row(lambda: {**networks.cnn().state_dict(), "x": torch.rand(1, 1, 28, 28)}, {}),
}
