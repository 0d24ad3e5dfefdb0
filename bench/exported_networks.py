"""The networks of the rows onnx-… that have random weights, ready to be exported."""

from collections.abc import Callable

import torch
import torchvision
import transformers
from torch import Tensor, nn


def _double_conv(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        *(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
        *(nn.Conv2d(outputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()),
    )


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = (16, 32, 64, 128)
        self.downs = nn.ModuleList(map(_double_conv, (3, *widths), (*widths, 256)))
        self.ups = nn.ModuleList(nn.ConvTranspose2d(2 * w, w, 2, 2) for w in widths[::-1])
        self.joins = nn.ModuleList(_double_conv(2 * w, w) for w in widths[::-1])
        self.last = nn.Conv2d(16, 2, 1)

    def forward(self, x: Tensor) -> Tensor:
        skipped: list[Tensor] = []
        for down in self.downs:
            skipped.append(down(torch.max_pool2d(skipped[-1], 2) if skipped else x))
        y = skipped.pop()
        for up, join in zip(self.ups, self.joins, strict=True):
            y = join(torch.cat((skipped.pop(), up(y)), 1))
        classes: Tensor = self.last(y)
        return classes


class WhisperEncoder(nn.Module):
    """It has the size of whisper-tiny's."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = transformers.WhisperModel(transformers.WhisperConfig()).encoder

    def forward(self, x: Tensor) -> Tensor:
        states: Tensor = self.encoder(x).last_hidden_state
        return states


NETWORKS: dict[str, Callable[[], nn.Module]] = {
    "onnx-mobilenet": torchvision.models.mobilenet_v2,
    "onnx-regnet": torchvision.models.regnet_y_400mf,
    "onnx-unet": UNet,
    "onnx-swin": torchvision.models.swin_t,
    "onnx-whisper": WhisperEncoder,
}


def calibrated(name: str, x: Tensor) -> nn.Module:
    """Fresh batch norms would let the activations shrink to nothing, so they take those of `x`."""
    torch.manual_seed(0)
    network = NETWORKS[name]()
    torch.optim.swa_utils.update_bn([x], network)
    return network.eval()
