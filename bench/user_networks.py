"""The networks of the rows user-…, as people write them. user_networks.cpp has their twins."""

import torch
from torch import Tensor, nn
from torch.nn import functional

NODES, EDGES = 8192, 65536


class RmsNorm(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * self.weight


def _with_rope(x: Tensor) -> Tensor:
    tokens, width = x.shape[-2:]
    rates = torch.pow(10000.0, torch.arange(0, width, 2) / -width)
    angles = torch.outer(torch.arange(tokens), rates).repeat(1, 2)
    first, second = x.chunk(2, -1)
    return x * angles.cos() + torch.cat((-second, first), -1) * angles.sin()


class LlamaBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = RmsNorm(256), RmsNorm(256)
        self.q, self.k, self.v, self.o = (nn.Linear(256, 256, bias=False) for _ in range(4))
        self.gate, self.up = (nn.Linear(256, 688, bias=False) for _ in range(2))
        self.down = nn.Linear(688, 256, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        h = self.norm1(x)
        q, k, v = (f(h).unflatten(2, (4, -1)).transpose(1, 2) for f in (self.q, self.k, self.v))
        heads = functional.scaled_dot_product_attention(
            _with_rope(q), _with_rope(k), v, is_causal=True
        )
        x = x + self.o(heads.transpose(1, 2).flatten(2))
        h = self.norm2(x)
        return torch.add(x, self.down(functional.silu(self.gate(h)) * self.up(h)))


def llama() -> nn.Sequential:
    return nn.Sequential(
        *(nn.Embedding(256, 256), LlamaBlock(), LlamaBlock(), RmsNorm(256)),
        *(nn.Linear(256, 256, bias=False), nn.Flatten(0, 1)),
    )


class TimedBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.GroupNorm(8, inputs), nn.GroupNorm(8, outputs)
        self.conv1 = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1)
        self.time = nn.Linear(64, outputs)
        self.skip = nn.Conv2d(inputs, outputs, 1)

    def forward(self, x: Tensor, time: Tensor) -> Tensor:
        h = self.conv1(functional.silu(self.norm1(x))) + self.time(time)[:, :, None, None]
        return torch.add(self.skip(x), self.conv2(functional.silu(self.norm2(h))))


class DiffusionUNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("time", torch.randn(16, 64))
        self.first, self.last = nn.Conv2d(3, 32, 3, padding=1), nn.Conv2d(32, 3, 3, padding=1)
        self.down1, self.down2 = TimedBlock(32, 32), TimedBlock(32, 64)
        self.middle = TimedBlock(64, 64)
        self.up2, self.up1 = TimedBlock(128, 64), TimedBlock(96, 32)

    def forward(self, x: Tensor) -> Tensor:
        def joined(low: Tensor, skipped: Tensor) -> Tensor:
            return torch.cat((functional.interpolate(low, scale_factor=2.0), skipped), 1)

        large = self.down1(self.first(x), self.time)
        small = self.down2(functional.avg_pool2d(large, 2), self.time)
        h = self.middle(functional.avg_pool2d(small, 2), self.time)
        h = self.up1(joined(self.up2(joined(h, small), self.time), large), self.time)
        y: Tensor = self.last(functional.silu(h))
        return y


def unet() -> nn.Sequential:
    return nn.Sequential(DiffusionUNet())


class InvertedResidual(nn.Module):
    """A block of MobileNetV3, with squeeze-and-excite."""

    def __init__(self, inputs: int, outputs: int, size: int, stride: int) -> None:
        super().__init__()
        wide = 4 * inputs
        self.expand = nn.Conv2d(inputs, wide, 1, bias=False)
        self.depthwise = nn.Conv2d(wide, wide, size, stride, size // 2, groups=wide, bias=False)
        self.squeeze, self.excite = nn.Conv2d(wide, inputs, 1), nn.Conv2d(inputs, wide, 1)
        self.project = nn.Conv2d(wide, outputs, 1, bias=False)
        self.norm1, self.norm2, self.norm3 = (nn.BatchNorm2d(n) for n in (wide, wide, outputs))

    def forward(self, x: Tensor) -> Tensor:
        h = functional.hardswish(self.norm1(self.expand(x)))
        h = functional.hardswish(self.norm2(self.depthwise(h)))
        gates = self.excite(self.squeeze(h.mean((2, 3), keepdim=True)).relu())
        y: Tensor = self.norm3(self.project(h * functional.hardsigmoid(gates)))
        return y + x if y.shape == x.shape else y


def mobilenet() -> nn.Sequential:
    blocks = ((16, 24, 3, 2), (24, 24, 3, 1), (24, 40, 5, 2), (40, 40, 5, 1), (40, 80, 3, 2))
    return nn.Sequential(
        *(nn.Conv2d(3, 16, 3, 2, 1, bias=False), nn.BatchNorm2d(16), nn.Hardswish()),
        *(InvertedResidual(*block) for block in blocks),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(80, 10)),
    )


class Laplacian(nn.Module):
    """The Laplacian of a network of sines, which a physics-informed loss compares with a source."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(2, 64), nn.Linear(64, 1, bias=False)
        self.second, self.third = nn.Linear(64, 64), nn.Linear(64, 64)

    def forward(self, points: Tensor) -> Tensor:
        x = points.detach().requires_grad_()
        u = self.last(self.third(self.second(self.first(x).sin()).sin()).sin())
        slopes = torch.autograd.grad(u.sum(), x, create_graph=True)[0]
        xx, yy = (
            torch.autograd.grad(slopes[:, i].sum(), x, create_graph=True)[0][:, i] for i in (0, 1)
        )
        return xx + yy


def pinn() -> nn.Sequential:
    return nn.Sequential(Laplacian())


class GraphAttention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("edges", torch.randint(NODES, (2, EDGES)))
        self.project, self.score = nn.Linear(64, 64), nn.Linear(64, 2)
        self.norm = nn.LayerNorm(64)

    def forward(self, x: Tensor) -> Tensor:
        source, target = self.get_buffer("edges")
        h = self.project(x)
        scores = self.score(h)
        weights = functional.leaky_relu(scores[:, 0][source] + scores[:, 1][target]).exp()
        totals = torch.zeros(NODES).index_add(0, target, weights)
        messages = h.index_select(0, source) * (weights / totals[target]).unsqueeze(1)
        gathered = torch.zeros_like(h).index_add(0, target, messages)
        return x + functional.elu(self.norm(gathered))


def graph() -> nn.Sequential:
    return nn.Sequential(GraphAttention(), GraphAttention(), nn.Linear(64, 10))
