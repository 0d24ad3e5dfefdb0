"""Samples of what `module_db` lacks: some layers, some options, and odd, larger sizes."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import torch
from torch import nn


@dataclass
class Sample:
    """A class, its constructor's arguments, and those of `forward`, which may name `lengths`."""

    cls: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    inputs: tuple[Any, ...]
    options: dict[str, Any] = field(default_factory=dict)


def _recurrent(make: Any) -> Iterator[Sample]:
    steps, batch, inputs, hidden = 5, 37, 19, 83
    kinds: list[tuple[Any, dict[str, Any]]] = [
        (nn.LSTM, {}),
        (nn.LSTM, {"proj_size": 21}),
        (nn.GRU, {}),
        (nn.RNN, {}),
        (nn.RNN, {"nonlinearity": "relu"}),
    ]
    for (cls, own), ragged in product(kinds, (False, True)):
        kwargs = {"num_layers": 2, "bidirectional": True, "batch_first": ragged, **own}
        h = make(4, batch, own.get("proj_size", hidden))
        state = (h, make(4, batch, hidden)) if cls is nn.LSTM else h
        x = make(batch, steps, inputs) if ragged else make(steps, batch, inputs)
        lengths = {"lengths": torch.arange(batch) * 3 % steps + 1} if ragged else {}
        yield Sample(cls, (inputs, hidden), kwargs, (x, state), lengths)


def _attention(make: Any) -> Iterator[Sample]:
    hidden = torch.tensor([[False] * 5, [False, False, True, False, True]])
    for need_weights, extra in product((False, True), repeat=2):
        kwargs = {"kdim": 3, "vdim": 7, "add_bias_kv": extra, "add_zero_attn": extra}
        options = {"need_weights": need_weights, "average_attn_weights": extra}
        sequences = (make(4, 2, 6), make(5, 2, 3), make(5, 2, 7))
        yield Sample(
            nn.MultiheadAttention, (6, 2), kwargs, sequences, options | {"key_padding_mask": hidden}
        )
        yield Sample(
            nn.MultiheadAttention, (6, 2), kwargs, sequences, options | {"attn_mask": make(4, 4, 5)}
        )
    causal = {"tgt_mask": torch.ones(4, 4, dtype=torch.bool).triu(1), "tgt_is_causal": True}
    stack = (nn.TransformerDecoderLayer(6, 2, 8, 0.0), 2, nn.LayerNorm(6))
    yield Sample(
        nn.TransformerDecoder,
        stack,
        {},
        (make(4, 2, 6), make(5, 2, 6)),
        causal | {"memory_key_padding_mask": hidden},
    )


def _convolutions(make: Any) -> Iterator[Sample]:
    for axes in (1, 2, 3):
        x = make(2, 4, *(5, 6, 4)[:axes])
        for mode, padding in product(
            ("reflect", "replicate", "circular"), ((1, 2, 1)[:axes], "same")
        ):
            kwargs = {"padding": padding, "padding_mode": mode, "groups": 2}
            yield Sample(getattr(nn, f"Conv{axes}d"), (4, 2, (2, 3, 2)[:axes]), kwargs, (x,))
        kwargs = {"stride": 2, "padding": 1, "groups": 2}
        yield Sample(
            getattr(nn, f"ConvTranspose{axes}d"),
            (4, 6, 3),
            kwargs,
            (x,),
            {"output_size": (10, 11, 8)[:axes]},
        )


def _rest(make: Any) -> Iterator[Sample]:
    image, a, b, c = make(2, 4, 4, 6), make(3, 5), make(3, 5), make(3, 5)
    indices, offsets = torch.tensor([1, 2, 4, 1, 3]), torch.tensor([0, 2])
    for mode in ("sum", "mean", "max"):
        yield Sample(nn.EmbeddingBag, (5, 3), {"mode": mode, "padding_idx": 4}, (indices, offsets))
    yield Sample(nn.EmbeddingBag, (5, 3), {"mode": "sum"}, (indices[None], None, make(1, 5)))
    yield Sample(nn.Embedding, (5, 3), {"padding_idx": -1, "max_norm": 1.0}, (indices,))
    yield Sample(nn.Upsample, (), {"scale_factor": 2}, (image,))
    yield Sample(nn.Upsample, ((5, 7),), {"mode": "bilinear", "align_corners": True}, (image,))
    yield Sample(nn.Unfold, ((2, 3),), {"dilation": 2, "padding": 1, "stride": (1, 2)}, (image,))
    yield Sample(nn.PixelShuffle, (2,), {}, (image,))
    yield Sample(nn.PixelUnshuffle, (2,), {}, (image,))
    yield Sample(nn.ChannelShuffle, (2,), {}, (image,))
    yield Sample(nn.AlphaDropout, (0.0,), {}, (image,))
    yield Sample(nn.RReLU, (0.25, 0.25), {}, (image,))
    for axes, x in enumerate((image[0], image, image[None]), 1):
        maxima, places = getattr(nn, f"MaxPool{axes}d")(2, return_indices=True)(x.detach())
        unpooled = (maxima.requires_grad_(), places)
        yield Sample(getattr(nn, f"MaxUnpool{axes}d"), (2,), {}, unpooled)
    yield Sample(nn.Flatten, (), {}, (image,))
    yield Sample(nn.Unflatten, (1, (2, 2)), {}, (image,))
    yield Sample(nn.Identity, (), {}, (image,))
    yield Sample(nn.Hardsigmoid, (), {}, (image,))
    for dropout, x in (
        (nn.Dropout, a),
        (nn.Dropout1d, a),
        (nn.Dropout2d, image),
        (nn.Dropout3d, image),
    ):
        yield Sample(dropout, (1.0,), {}, (x,))
    yield Sample(nn.CosineSimilarity, (0,), {}, (a, b))
    yield Sample(nn.PairwiseDistance, (3.0,), {"keepdim": True}, (a, b))
    yield Sample(nn.TripletMarginLoss, (0.5,), {"swap": True, "reduction": "none"}, (a, b, c))


def further_samples(dtype: torch.dtype) -> Iterator[Sample]:
    make = partial(torch.randn, dtype=dtype, requires_grad=True)
    for family in (_recurrent, _attention, _convolutions, _rest):
        yield from family(make)
