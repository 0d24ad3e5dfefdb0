"""Modules and other objects, as people pickle them into checkpoints."""

import collections
import dataclasses
import enum
from typing import Any

import numpy as np
import torch
from torch import nn


class Split(enum.Enum):
    TRAIN = 1


@dataclasses.dataclass
class Config:
    depth: int = 3
    parent: object = None


@dataclasses.dataclass(slots=True)
class Average:
    shadow: dict[str, torch.Tensor]
    module: nn.Module


class Attributes(dict[str, Any]):
    """A dict whose items are its attributes too, as in EasyDict."""

    def __init__(self, **items: object) -> None:
        super().__init__(items)
        self.__dict__.update(items)


Pair = collections.namedtuple("Pair", ["first", "second"])


class Detector(nn.Module):
    """Has each thing that makes a state dict differ from a module's attributes."""

    def __init__(self) -> None:
        super().__init__()
        shared = nn.Linear(2, 2, bias=False)
        self.register_buffer("kept", torch.randn(2))
        self.register_buffer("transient", torch.randn(2), persistent=False)
        self.register_buffer("unset", None)
        self.scale = nn.Parameter(torch.randn(()))
        self.model = nn.Sequential(shared, nn.BatchNorm1d(2), shared, nn.LSTM(2, 1))
        self.heads = nn.ModuleDict({"é": nn.Linear(2, 2)})
        self.heads["é"].weight = shared.weight
        self.extra = nn.ParameterList([torch.randn(1)])
        self.stride = torch.tensor([8.0, 16.0])
        self.names = {0: "cat"}

    def forward(self, x: torch.Tensor) -> Any:
        return self.model(x * self.scale)[0]


def modules() -> dict[str, nn.Module]:
    cyclic = Detector()
    cyclic.model.__dict__["owner"] = cyclic
    cyclic.add_module("absent", None)
    compiled: Any = torch.compile(nn.Linear(2, 2), backend="eager")
    return {
        "half": Detector().half(),
        "cyclic": cyclic,
        "parallel": nn.DataParallel(Detector()),
        "compiled": compiled,
        "graph": torch.fx.symbolic_trace(nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))),
        "normed": nn.Sequential(
            nn.utils.weight_norm(nn.Linear(2, 2)), nn.utils.spectral_norm(nn.Linear(2, 2))
        ),
        "attention": nn.TransformerEncoderLayer(2, 1, 2),
    }


def passed_over(model: nn.Module) -> dict[str, object]:
    """None of these gives a tensor."""
    optimizer = torch.optim.Adam(model.parameters())
    config = Config()
    config.parent = [Config(parent=config)]
    return {
        "enum": Split.TRAIN,
        "config": config,
        "optimizer": optimizer,
        "schedule": torch.optim.lr_scheduler.StepLR(optimizer, 2),
        "random": np.random.RandomState(0),
        "generator": np.random.default_rng(0),
        "date": np.datetime64("2024-01-02"),
        "masked": np.ma.array([1.0]),
    } | other_arrays()


def other_arrays() -> dict[str, Any]:
    return {
        "strings": np.array(["a", "bc"]),
        "bytes": np.array([b"a"]),
        "objects": np.array([{}, None]),
        "dates": np.array(["2024-01-02"], "M8[D]"),
        "spans": np.array([1], "m8[s]"),
        "records": np.zeros(2, "i4,f4"),
    }


def holders() -> tuple[dict[str, object], dict[str, torch.Tensor]]:
    """Objects that hold tensors, and the names that those should get."""
    x, layer = torch.randn(2), nn.Linear(1, 1, bias=False)
    objects = {
        "average": Average({"w": x}, layer),
        "easy": Attributes(w=x, rate=0.5),
        "pair": Pair(1, x),
        "by enum": {Split.TRAIN: x},
    }
    tensors = dict.fromkeys(("average.shadow.w", "easy.w", "pair.1", "by enum.#0"), x)
    return objects, tensors | {"average.module.weight": layer.weight}
