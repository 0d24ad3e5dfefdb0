"""Compares the tiled, threaded and fused paths with PyTorch, at odd sizes that span several tiles.

The reference is PyTorch in float64. Sums of many terms round in an order of their own, so in a
narrower dtype Wick may be as far from it as a few times PyTorch's own distance.
"""

import sys
import unittest
from pathlib import Path

import torch
from torch.nn import functional
from torch.utils._pytree import tree_leaves, tree_map_only

sys.path.insert(0, str(Path(__file__).parents[2] / "conformance"))
import bridge


def normal(*shape):
    return torch.randn(shape).bfloat16().double()


def below(limit, *shape):
    return torch.randint(limit, shape)


def distinct(*shape):
    """With no ties, which bfloat16 would have."""
    count = torch.Size(shape).numel()
    return (torch.randperm(count) / count).double().view(shape)


def row(name, *args, **kwargs):
    return name, args, kwargs


def products():
    yield row("matmul", normal(1039, 401), normal(401, 211))
    yield row("matmul", normal(3, 1, 77, 391), normal(5, 131, 391).mT)
    yield row("F.linear", normal(3, 773), normal(397, 773), normal(397))
    yield row("F.linear", normal(7, 43, 389), normal(199, 389), normal(199))
    yield row("einsum", "bij,bkj->ikb", normal(3, 67, 131), normal(3, 53, 131))


def convolutions():
    images = normal(3, 38, 29, 31)
    yield row("F.conv2d", images, normal(70, 38, 3, 3), normal(70), padding=1)
    yield row("F.conv2d", normal(5, 131, 7, 5), normal(67, 131, 3, 3), padding=(2, 0))
    yield row("F.conv2d", images, normal(34, 19, 5, 3), stride=2, dilation=(1, 2), groups=2)
    yield row("F.conv2d", images, normal(38, 1, 3, 3), padding=1, groups=38)
    yield row("F.conv2d", images, normal(201, 38, 1, 1))
    yield row("F.conv2d", normal(2, 3, 67, 61), normal(65, 3, 7, 7), stride=2, padding=3)
    yield row("F.conv1d", normal(3, 37, 1031), normal(41, 37, 5), normal(41), stride=3)
    yield row("F.conv3d", normal(2, 11, 9, 13, 15), normal(19, 11, 3, 3, 3), padding=1)
    yield row("F.conv_transpose2d", images, normal(38, 21, 4, 3), normal(21), stride=2, padding=1)
    yield row("F.conv_transpose3d", normal(2, 17, 5, 7, 9), normal(17, 7, 3, 3, 3), stride=2)


def poolings():
    yield row("F.max_pool2d", distinct(3, 37, 45, 43), 3, stride=2, padding=1, ceil_mode=True)
    yield row("F.max_pool3d", distinct(2, 19, 11, 13, 15), 3, stride=2, return_indices=True)
    yield row("F.adaptive_max_pool2d", distinct(3, 37, 45, 43), (7, 11))
    yield row("F.avg_pool2d", normal(3, 37, 45, 43), 3, stride=2, padding=1)
    yield row("F.adaptive_avg_pool2d", normal(3, 37, 45, 43), (7, 11))


def norms():
    scale, shift = normal(37), normal(37)
    images = normal(9, 37, 33, 35)
    yield row("F.batch_norm", images, None, None, weight=scale, bias=shift, training=True)
    yield row("F.instance_norm", images, weight=scale, bias=shift)
    yield row("F.group_norm", images, 1, weight=scale, bias=shift)
    yield row("F.layer_norm", normal(3, 71, 1031), (1031,), normal(1031), normal(1031))
    yield row("F.rms_norm", normal(213, 517), (517,), normal(517), eps=1e-6)
    for name in ("softmax", "log_softmax"):
        yield row(name, normal(131, 1031), 1)
        yield row(name, normal(131, 67, 5), 1)
    logits, target = normal(131, 1031), below(1031, 131)
    yield row("F.cross_entropy", logits, target, label_smoothing=0.1, ignore_index=int(target[0]))
    yield row("F.cross_entropy", normal(5, 19, 23, 29), below(19, 5, 23, 29), reduction="none")


def attention():
    name = "F.scaled_dot_product_attention"
    query, key, value = normal(2, 6, 403, 37), normal(2, 6, 531, 37), normal(2, 6, 531, 67)
    yield row(name, query, key, value)
    yield row(name, query, key[:, :2], value[:, :2], is_causal=True, enable_gqa=True)
    yield row(name, query, key, value, attn_mask=torch.rand(2, 1, 403, 531) < 0.5)
    yield row(name, query[:, :, :3], key, value, scale=0.3)
    tokens = normal(3, 301, 5, 64).transpose(1, 2)
    yield row(name, tokens, tokens.flip(2), tokens.flip(0), is_causal=True)


def elementwise():
    x = normal(517, 331)
    for name in ("F.gelu", "F.silu", "F.relu", "exp", "tanh", "sigmoid", "erf"):
        yield row(name, x)
    yield row("F.gelu", x, approximate="tanh")
    yield row("mul", x, normal(331, 517).t())
    yield row("add", x, normal(517, 1))


def reductions():
    x = normal(67, 131, 37)
    for dim in (0, 1, 2):
        for name in ("sum", "var", "logsumexp", "cumsum"):
            yield row(name, x, dim)
        for name in ("max", "sort", "cummax"):
            yield row(name, distinct(67, 131, 37), dim)
    yield row("mean", normal(1_000_003))
    yield row("topk", distinct(13, 50_257), 40)


def indexing():
    yield row("index_select", normal(301, 517), 0, below(301, 1031))
    yield row("gather", normal(301, 517), 1, below(517, 301, 259))
    yield row("index_add", normal(67, 517), 0, below(67, 1031), normal(1031, 517))
    yield row("scatter_add", normal(301, 67), 1, below(67, 301, 259), normal(301, 259))
    yield row("F.embedding", normal(1031, 259), below(1031, 13, 101))


def reference(name, args, kwargs, upstream):
    """PyTorch's results, and then its gradients."""
    args, kwargs = tree_map_only(
        torch.Tensor, lambda x: x.detach().requires_grad_(x.requires_grad), (args, kwargs)
    )
    leaves = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.requires_grad]
    function = getattr(functional if name.startswith("F.") else torch, name.removeprefix("F."))
    results = tree_leaves(function(*(args[::-1] if name == "F.embedding" else args), **kwargs))
    if upstream is None:
        return results
    return [*results, *torch.autograd.grad(results[0], leaves, upstream.to(results[0].dtype))]


class Large(unittest.TestCase):
    def compare(self, name, args, kwargs, dtype):
        def cast(to):
            def leaf(x):
                return x.to(dtype).to(to).detach().requires_grad_() if x.is_floating_point() else x

            return tree_map_only(torch.Tensor, leaf, (args, kwargs))

        first, *others = reference(name, *cast(dtype), None)
        upstream = normal(*first.shape)
        exact = reference(name, *cast(torch.float64), upstream)
        theirs = reference(name, *cast(dtype), upstream)
        args, kwargs = cast(dtype)
        op = name.replace("F.", "nn.functional.")
        ours = tree_leaves(bridge.call(op, *args, **kwargs))
        ours += bridge.gradients(op, [upstream.to(dtype), *[None] * len(others)], *args, **kwargs)
        for number, (actual, peer, wanted) in enumerate(zip(ours, theirs, exact, strict=True)):
            self.assertEqual((actual.shape, actual.dtype), (peer.shape, peer.dtype))
            rtol, atol = torch.testing._comparison.default_tolerances(actual.dtype)
            atol = max(atol, 4 * float((peer.detach() - wanted.detach()).abs().max()))
            with self.subTest(result=number):
                torch.testing.assert_close(actual, wanted, rtol=rtol, atol=atol, check_dtype=False)

    def check(self, rows, dtypes=(torch.float32, torch.float64, torch.bfloat16)):
        torch.manual_seed(0)
        for number, (name, args, kwargs) in enumerate(rows):
            for dtype in dtypes:
                with self.subTest(name, row=number, dtype=dtype):
                    self.compare(name, args, kwargs, dtype)

    def test_products(self):
        self.check(products())

    def test_convolutions(self):
        self.check(convolutions())

    def test_poolings(self):
        self.check(poolings(), (torch.float32, torch.float64))

    def test_norms(self):
        self.check(norms())

    def test_attention(self):
        self.check(attention())

    def test_elementwise(self):
        self.check(elementwise())

    def test_reductions(self):
        self.check(reductions(), (torch.float32, torch.float64))

    def test_indexing(self):
        self.check(indexing())
