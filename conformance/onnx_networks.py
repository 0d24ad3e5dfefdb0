"""Networks as their authors would export them, by each of PyTorch's two exporters."""

import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import hub
import torch
import torchvision
import transformers
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

# Exporting takes far longer than comparing, so the files are kept.
FOLDER = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "wick/onnx-exports"


@dataclass(frozen=True)
class Network:
    make: Callable[[], nn.Module]
    # From a batch size and a length.
    inputs: Callable[[int, int], dict[str, Tensor]]
    lengths: tuple[int, int]
    # Those of each input that follow the length.
    length_axes: tuple[int, ...]
    # The newer exporter fixes an LSTM's length, so it makes a file for each.
    dynamo_fixes_length: bool = False


def pictures(batch: int, side: int) -> dict[str, Tensor]:
    return {"x": torch.randn(batch, 3, side, side)}


def words(batch: int, length: int) -> dict[str, Tensor]:
    return {"ids": torch.randint(1000, (batch, length))}


def padded_words(batch: int, length: int) -> dict[str, Tensor]:
    lengths = length - 2 * torch.arange(batch)
    mask = (torch.arange(length) < lengths[:, None]).long()
    return {"input_ids": torch.randint(1000, 20000, (batch, length)), "attention_mask": mask}


def resnet18() -> nn.Module:
    network: nn.Module = torchvision.models.resnet18()
    network.load_state_dict(load_file(hub.download(hub.RESNET) / "model.safetensors"))
    return network


def calibrated(network: nn.Module) -> nn.Module:
    """Untrained, with the statistics of a batch. Without them the signal would die away."""
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
            nn.init.normal_(layer.bias, std=0.2)
    network.train()(torch.randn(8, 3, 96, 96))
    return network


def vit() -> nn.Module:
    network: nn.Module = torchvision.models.VisionTransformer(64, 8, 3, 4, 96, 192, num_classes=10)
    # Some start as zeros, which would hide mistakes.
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return network


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = ((3, 16), (16, 32), (32, 64), (64, 32), (48, 16))
        self.stages = nn.ModuleList(
            nn.Sequential(
                *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
                *(nn.Conv2d(outputs, outputs, 3, padding=1), nn.GroupNorm(4, outputs), nn.SiLU()),
            )
            for inputs, outputs in widths
        )
        self.up, self.head = nn.ConvTranspose2d(64, 32, 2, 2), nn.Conv2d(16, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        first = self.stages[0](x)
        second = self.stages[1](functional.max_pool2d(first, 2))
        y = self.up(self.stages[2](functional.avg_pool2d(second, 2)))
        y = functional.interpolate(y, second.shape[2:], mode="nearest")
        y = self.stages[3](torch.cat([y, second], 1))
        y = functional.interpolate(y, first.shape[2:], mode="bilinear")
        logits: Tensor = self.head(self.stages[4](torch.cat([y, first], 1)))
        return logits


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.words, self.tags = nn.Embedding(1000, 32), nn.Linear(96, 12)
        self.lstm = nn.LSTM(32, 48, 2, batch_first=True, bidirectional=True)

    def forward(self, ids: Tensor) -> Tensor:
        return functional.log_softmax(self.tags(self.lstm(self.words(ids))[0]), -1)


class Logits(nn.Module):
    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        logits: Tensor = self.model(input_ids, attention_mask=attention_mask, use_cache=False)[0]
        return logits


def gpt2() -> nn.Module:
    return Logits(transformers.GPT2LMHeadModel.from_pretrained(hub.download(hub.GPT2)))


class Scripted(nn.Module):
    """Its branch, its loop and its list become If, Loop and a sequence."""

    def __init__(self) -> None:
        super().__init__()
        self.words, self.step = nn.Embedding(1000, 16), nn.Linear(16, 16)

    def forward(self, ids: Tensor) -> Tensor:
        x = self.words(ids)
        state, states = x[:, 0], []
        for i in range(x.size(1)):
            state = torch.tanh(self.step(state) + x[:, i])
            state = state * 0.5 if bool(state.sum() > 0) else -state
            states.append(state)
        return torch.einsum("ble,bme->blm", torch.stack(states, 1), x).topk(3)[0]


NETWORKS = {
    "resnet18": Network(resnet18, pictures, (224, 97), (2, 3)),
    "mobilenet-v3": Network(
        lambda: calibrated(torchvision.models.mobilenet_v3_small()), pictures, (224, 97), (2, 3)
    ),
    "vit": Network(vit, pictures, (64, 64), ()),
    "u-net": Network(lambda: calibrated(UNet()), pictures, (64, 45), (2, 3)),
    "lstm-tagger": Network(Tagger, words, (12, 31), (1,), dynamo_fixes_length=True),
    "scripted": Network(lambda: torch.jit.script(Scripted()), words, (5, 9), (1,)),
    "gpt2": Network(gpt2, padded_words, (12, 31), (1,)),
}


def made(name: str) -> nn.Module:
    torch.manual_seed(0)
    return NETWORKS[name].make().eval()


def exported(name: str, exporter: str, length: int, /, **options: object) -> Path:
    network = NETWORKS[name]
    fixed = exporter == "dynamo" and network.dynamo_fixes_length
    length = length if fixed else network.lengths[0]
    words = [
        name,
        exporter,
        *[str(length)] * fixed,
        *(f"{key}={value}" for key, value in options.items()),
    ]
    folder = FOLDER / torch.__version__ / ",".join(words)
    if (folder / "done").exists():
        return folder / "model.onnx"
    folder.mkdir(parents=True, exist_ok=True)
    inputs = network.inputs(2, length)
    axes = {0: "batch"} | {axis: f"length{axis}" for axis in network.length_axes if not fixed}
    if exporter == "dynamo":
        free = dict.fromkeys(axes, torch.export.Dim.DYNAMIC)
        options |= {"dynamo": True, "dynamic_shapes": [free] * len(inputs), "verbose": False}
    else:
        options |= {"dynamo": False, "dynamic_axes": dict.fromkeys(inputs, axes)}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            made(name),
            tuple(inputs.values()),
            folder / "model.onnx",
            input_names=list(inputs),
            output_names=["y"],
            **options,  # type: ignore[arg-type]
        )
    (folder / "done").touch()
    return folder / "model.onnx"
