"""The pretrained networks in bare PyTorch calls, which are quicker than transformers' modules."""

import subprocess
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fuse_conv_bn_eval

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
RESNET18 = "timm/resnet18.a1_in1k"
GPT2 = "openai-community/gpt2"
CROSS_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"
WHISPER = "openai/whisper-tiny"
NEW_TOKENS = 64
WITH_ONNXRUNTIME = str(Path(__file__).parents[1] / "tools/with_onnxruntime.sh")

Step = Callable[[Tensor], Tensor]
# From a weight, a bias and the usual number of rows, to the layer.
MakeLinear = Callable[[Tensor, Tensor | None, int], Step]


@cache
def download(name: str, *files: str) -> Path:
    """Puts the files in the Hugging Face cache, where Wick finds them too, and gives the folder."""
    patterns = [word for file in files for word in ("--include", file)]
    command = [WITH_ONNXRUNTIME, "hf", "download", "--quiet", name, *patterns]
    return Path(subprocess.check_output(command, text=True).splitlines()[-1])


def weights_file(name: str) -> Path:
    return download(name, "*.json", "model.safetensors") / "model.safetensors"


def mkl_linear(weight: Tensor, bias: Tensor | None, _rows: int) -> Step:
    return partial(functional.linear, weight=weight, bias=bias)


def packed_linear(weight: Tensor, bias: Tensor | None, rows: int) -> Step:
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), rows)
    product = torch.ops.mkldnn._linear_pointwise.default
    return lambda x: product(x, packed, bias, "none", [], "")


def _norm(weights: dict[str, Tensor], name: str, eps: float) -> Step:
    weight, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
    return lambda x: functional.layer_norm(x, weight.shape, weight, bias, eps)


def minilm(weights: dict[str, Tensor], make_linear: MakeLinear, rows: int) -> Step:
    """From token ids to the last hidden states."""

    def linear(*names: str) -> Step:
        weight, bias = (torch.cat([weights[f"{n}.{p}"] for n in names]) for p in ("weight", "bias"))
        return make_linear(weight, bias, rows)

    layers = [
        (
            linear(*(f"{at}.attention.self.{part}" for part in ("query", "key", "value"))),
            linear(f"{at}.attention.output.dense"),
            _norm(weights, f"{at}.attention.output.LayerNorm", 1e-12),
            linear(f"{at}.intermediate.dense"),
            linear(f"{at}.output.dense"),
            _norm(weights, f"{at}.output.LayerNorm", 1e-12),
        )
        for at in (f"encoder.layer.{i}" for i in range(6))
    ]
    words, places, kinds = (
        weights[f"embeddings.{name}_embeddings.weight"]
        for name in ("word", "position", "token_type")
    )
    first_norm = _norm(weights, "embeddings.LayerNorm", 1e-12)

    def forward(ids: Tensor) -> Tensor:
        x = first_norm(functional.embedding(ids, words) + kinds[0] + places[: ids.shape[1]])
        for qkv, mix, norm1, up, down, norm2 in layers:
            q, k, v = qkv(x).view(*ids.shape, 36, -1).transpose(1, 2).chunk(3, 1)
            heads = functional.scaled_dot_product_attention(q, k, v)
            x = norm1(mix(heads.transpose(1, 2).flatten(2)).add_(x))
            x = norm2(down(functional.gelu(up(x))).add_(x))
        return x

    return forward


def gpt2(weights: dict[str, Tensor], make_linear: MakeLinear) -> Step:
    """From a prompt's ids to the greedy tokens after it."""

    def linear(name: str) -> Step:
        return make_linear(weights[f"{name}.weight"].t(), weights[f"{name}.bias"], 1)

    blocks = [
        (
            *(_norm(weights, f"h.{i}.{name}", 1e-5) for name in ("ln_1", "ln_2")),
            *(linear(f"h.{i}.attn.{name}") for name in ("c_attn", "c_proj")),
            *(linear(f"h.{i}.mlp.{name}") for name in ("c_fc", "c_proj")),
        )
        for i in range(12)
    ]
    words, places = weights["wte.weight"], weights["wpe.weight"]
    last_norm, head = _norm(weights, "ln_f", 1e-5), make_linear(words, None, 1)

    def next_token(ids: Tensor, start: int, caches: Tensor) -> Tensor:
        end = start + ids.shape[1]
        x = functional.embedding(ids, words) + places[start:end]
        for (norm1, norm2, qkv, mix, up, down), seen in zip(blocks, caches, strict=True):
            parts = qkv(norm1(x)).view(1, -1, 36, 64).transpose(1, 2)
            seen[:, :, start:end] = parts[:, 12:]
            heads = functional.scaled_dot_product_attention(
                parts[:, :12], seen[:, :12, :end], seen[:, 12:, :end], is_causal=start == 0
            )
            x = mix(heads.transpose(1, 2).flatten(2)).add_(x)
            x = down(functional.gelu(up(norm2(x)), approximate="tanh")).add_(x)
        return head(last_norm(x[:, -1:])).argmax(2)

    def generate(prompt: Tensor) -> Tensor:
        length = prompt.shape[1]
        caches = torch.empty(12, 1, 24, length + NEW_TOKENS, 64)
        tokens = [next_token(prompt, 0, caches)]
        for start in range(length, length + NEW_TOKENS - 1):
            tokens.append(next_token(tokens[-1], start, caches))
        return torch.cat(tokens, 1)[0]

    return generate


class _Block(nn.Module):
    def __init__(self, first: nn.Module, second: nn.Module, shortcut: nn.Module) -> None:
        super().__init__()
        self.body, self.shortcut = nn.Sequential(first, nn.ReLU(True), second), shortcut

    def forward(self, x: Tensor) -> Tensor:
        return torch.relu_(self.body(x).add_(self.shortcut(x)))


def resnet18(weights: dict[str, Tensor]) -> nn.Module:
    """With each batch norm folded into its convolution."""

    def loaded(layer: nn.Module, name: str) -> None:
        layer.eval().load_state_dict({key: weights[f"{name}.{key}"] for key in layer.state_dict()})

    def folded(name: str, norm_name: str, stride: int) -> nn.Module:
        outputs, inputs, size, _ = weights[f"{name}.weight"].shape
        conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
        norm = nn.BatchNorm2d(outputs)
        loaded(conv, name)
        loaded(norm, norm_name)
        return fuse_conv_bn_eval(conv, norm)

    def block(at: str) -> _Block:
        halves = f"{at}.downsample.0.weight" in weights
        return _Block(
            folded(f"{at}.conv1", f"{at}.bn1", 2 if halves else 1),
            folded(f"{at}.conv2", f"{at}.bn2", 1),
            folded(f"{at}.downsample.0", f"{at}.downsample.1", 2) if halves else nn.Identity(),
        )

    loaded(head := nn.Linear(512, 1000), "fc")
    return nn.Sequential(
        *(folded("conv1", "bn1", 2), nn.ReLU(True), nn.MaxPool2d(3, 2, 1)),
        *(block(f"layer{stage}.{i}") for stage in range(1, 5) for i in range(2)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), head),
    ).eval()
