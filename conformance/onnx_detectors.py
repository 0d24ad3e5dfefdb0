"""Detectors with random weights, exported with their non-maximum suppression."""

from collections.abc import Callable
from pathlib import Path

import torch
import torchvision
from onnx_cases.case import Array
from torch import Tensor, nn
from torchvision.models import detection


class Yolo(nn.Module):
    """A YOLO-style head: a box and class scores for each cell of a grid."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(3, 16, 3, 2, 1), nn.SiLU(), nn.Conv2d(16, 4 + 5, 3, 2, 1)
        )

    def forward(self, pictures: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        maps = (self.layers(pictures)[0] * 30).sigmoid()
        rows, columns = (torch.arange(size) for size in maps.shape[1:])
        cells = torch.stack(torch.meshgrid(columns, rows, indexing="xy"))
        centres, sizes = (cells + maps[:2]).flatten(1).T, maps[2:4].flatten(1).T * 8
        boxes = torch.cat([centres - sizes / 2, centres + sizes / 2], 1)
        scores, labels = maps[4:].flatten(1).max(0)
        # Each class is moved far from the others, so that one suppression serves them all.
        kept = torchvision.ops.nms(boxes + labels[:, None] * 1000, scores, 0.3)[:50]
        return boxes[kept], scores[kept], labels[kept]


def faster_rcnn() -> nn.Module:
    """torchvision's region proposals, RoiAlign and two suppressions, on a small backbone."""
    backbone = nn.Sequential(nn.Conv2d(3, 8, 4, 4), nn.ReLU(), nn.Conv2d(8, 16, 2, 2), nn.ReLU())
    backbone.out_channels = 16  # type: ignore[assignment]
    network: nn.Module = detection.FasterRCNN(
        backbone,
        num_classes=4,
        min_size=128,
        rpn_anchor_generator=detection.rpn.AnchorGenerator(((16, 32, 64),)),
        box_roi_pool=torchvision.ops.MultiScaleRoIAlign(["0"], 7, 2),
        rpn_post_nms_top_n_test=100,
        box_detections_per_img=20,
    )
    # At their usual size, random weights give scores that differ only by rounding.
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight, a=1)
    return network


DETECTORS: dict[str, Callable[[], nn.Module]] = {"yolo": Yolo, "faster-rcnn": faster_rcnn}


def export_detector(name: str, file: Path) -> dict[str, Array]:
    """Returns an input, which is not the one that was traced."""
    traced, other = torch.rand(2, 1, 3, 128, 160)
    network = DETECTORS[name]().eval()
    torch.onnx.export(network, (traced,), file, input_names=["x"], opset_version=17, dynamo=False)
    return {"x": other.numpy()}
