"""Recipes for convolutions, pooling, resampling, norms, attention, recurrent layers and losses."""

from math import prod
from typing import Any

import numpy as np

from .case import INFINITIES, INTEGERS, NOT_FINITE, Case, recipe


def windows(c: Case, rank: int) -> dict[str, Any]:
    kernel = c.sizes(rank, 1, 3)
    padding = c.maybe(None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    before, after = ([c.between(0, size - 1) for size in kernel] for _ in range(2))
    return {
        "kernel_shape": kernel,
        "auto_pad": padding,
        "pads": c.maybe(before * 2, before + after) if padding in (None, "NOTSET") else None,
        "strides": c.maybe(c.sizes(rank, 1, 3), c.sizes(rank, 1, 3)),
        "dilations": c.maybe(c.sizes(rank, 1, 2)),
    }


@recipe("Conv")
def convolution(c: Case) -> None:
    rank, groups = c.pick(1, 2, 2, 3), c.pick(1, 1, 2, 3)
    attributes, (inputs, outputs) = windows(c, rank), c.sizes(2)
    c.apply(
        c.tensor([c.between(1, 2), groups * inputs, *c.sizes(rank, 3, 8)], special=(np.nan,)),
        c.weight([groups * outputs, inputs, *attributes["kernel_shape"]]),
        c.weight([groups * outputs]) if c.chance() else "",
        group=groups,
        **attributes,
    )


@recipe("ConvTranspose")
def transposed_convolution(c: Case) -> None:
    rank, groups = c.pick(1, 2, 2, 3), c.pick(1, 1, 2)
    attributes, (inputs, outputs), sizes = windows(c, rank), c.sizes(2), c.sizes(rank, 2, 5)
    strides = attributes["strides"] or [1] * rank
    if c.chance(0.3):
        wanted = [n * stride + c.between(-1, 1) for n, stride in zip(sizes, strides, strict=True)]
        attributes |= {"output_shape": wanted, "pads": None}
    c.apply(
        c.tensor([c.between(1, 2), groups * inputs, *sizes]),
        c.weight([groups * inputs, outputs, *attributes["kernel_shape"]]),
        c.weight([groups * outputs]) if c.chance() else "",
        group=groups,
        output_padding=c.maybe([c.between(0, stride - 1) for stride in strides]),
        **attributes,
    )


@recipe("AveragePool LpPool MaxPool")
def pooling(c: Case) -> None:
    rank = c.between(1, 3)
    shape = [*c.sizes(2, 1, 3), *c.sizes(rank, 3, 8)]
    is_max = c.name == "MaxPool"
    scale = c.pick(c.loudness(), 1e4)
    attributes = windows(c, rank)
    if attributes["dilations"] and attributes["strides"] and attributes["auto_pad"]:
        # A longer stride may make SAME crop, which no peer gets right together with dilations.
        attributes["strides"] = [min(stride, 2) for stride in attributes["strides"]]
    c.apply(
        c.tensor(shape, scale=scale, special=(1.0, 0.0, np.inf) if is_max else NOT_FINITE),
        outputs=c.between(1, 2) if is_max and c.opset >= 8 else 1,
        ceil_mode=c.maybe(0, 1),
        count_include_pad=c.maybe(0, 1),
        storage_order=c.maybe(0, 1),
        p=c.maybe(1, 2, 3),
        **attributes,
    )


@recipe("GlobalAveragePool GlobalLpPool GlobalMaxPool")
def global_pooling(c: Case) -> None:
    x = c.tensor(c.shape(3, 5, empty=False), scale=c.pick(1, 1e4), special=INFINITIES)
    c.apply(x, p=c.maybe(1, 3))


@recipe("MaxUnpool")
def unpooling(c: Case) -> None:
    rank = c.between(1, 3)
    shape, kernel, strides = c.sizes(rank + 2), c.sizes(rank, 2, 3), c.maybe(c.sizes(rank, 1, 3))
    steps = zip(shape[2:], strides or [1] * rank, kernel, strict=True)
    result = [*shape[:2], *((size - 1) * stride + width for size, stride, width in steps)]
    places = c.numpy.choice(prod(result), prod(shape), replace=False).reshape(shape)
    given = c.ints([*result[:-1], result[-1] + c.between(0, 1)]) if c.chance() else ""
    c.apply(c.tensor(shape), c.ints(places), given, kernel_shape=kernel, strides=strides)


@recipe("Resize")
def resize(c: Case) -> None:
    c.opset = max(c.opset, 11)
    shape = c.pick([], c.sizes(2, 1, 2)) + c.sizes(2, 1, c.pick(8, 30))
    # A round size times a scale in tenths is on the edge of a whole number.
    shape[-1] = c.pick(shape[-1], 10 * c.between(1, 3))
    mode = c.maybe("nearest", "linear", "linear", "cubic")
    transformations = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    transformations += ["tf_crop_and_resize"] + ["half_pixel_symmetric"] * (c.opset >= 19)
    transformations += ["tf_half_pixel_for_nn"] * (c.opset < 13)
    transformation = c.maybe(*transformations)
    axes = c.maybe([len(shape) - 2, len(shape) - 1], [-1, -2]) if c.opset >= 18 else None
    kept = [] if axes else shape[:-2]
    absent = c.constant([], np.float32) if c.opset < 13 else ""
    region, scales, sizes, policy = absent, absent, "", None
    factors = [0.2, 1 / 3, 0.5, 0.7, 0.9, 1, 1.1, 1.3, 1.5, 2, 2.1, 3, c.random.uniform(0.2, 3)]
    if transformation == "tf_crop_and_resize":
        # These are exact in binary, so that the reference's float64 decides ties as float32 does.
        factors = [0.25, 0.5, 1, 1.5, 2, 3]
        starts = [0] * len(kept) + [c.pick(0, 0.25, 0.375, -0.25) for _ in range(2)]
        ends = [1] * len(kept) + [c.pick(1, 0.625, 0.75, 1.25) for _ in range(2)]
        region = c.given(starts + ends, np.float32)
    if c.chance():
        scales = c.given([1] * len(kept) + c.random.choices(factors, k=2), np.float32)
    else:
        sizes = c.ints(kept + c.sizes(2, 1, 24))
        policy = c.maybe("stretch", "not_larger", "not_smaller") if axes else None
    antialias = c.maybe(0, 1) if mode in ("linear", "cubic") else None
    c.apply(
        c.tensor(shape, scale=10 if c.dtype in INTEGERS else c.loudness()),
        region,
        scales,
        sizes,
        mode=mode,
        coordinate_transformation_mode=transformation,
        nearest_mode=c.maybe("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        axes=axes,
        keep_aspect_ratio_policy=policy,
        antialias=antialias,
        cubic_coeff_a=c.maybe(-0.5),
        exclude_outside=c.maybe(0, 1) if mode == "cubic" or (antialias and c.opset >= 18) else None,
        extrapolation_value=c.maybe(7.0),
    )


@recipe("GridSample")
def grid_sample(c: Case) -> None:
    c.dtype = c.pick(*c.dtypes_of(1))
    rank = c.pick(2, 2, 3) if c.opset >= 20 else 2
    modes = ("linear", "cubic") if c.opset >= 20 else ("bilinear", "bicubic")
    batch = c.between(1, 2)
    c.apply(
        c.tensor([batch, c.between(1, 3), *c.sizes(rank, 1, 6)]),
        c.tensor([batch, *c.sizes(rank), rank], scale=c.pick(0.5, 2), special=(1.0, -1.0, 0.0)),
        mode=c.maybe("nearest", *modes),
        padding_mode=c.maybe("zeros", "border", "reflection"),
        align_corners=c.maybe(0, 1),
    )


def signal(c: Case, shape: list[int]) -> str:
    """What a norm takes. Some are all zeros, which leaves nothing to divide by."""
    return c.tensor(shape, scale=c.loudness(), special=(0.0,))


@recipe("BatchNormalization")
def batch_norm(c: Case) -> None:
    shape = c.shape(2, 5, empty=False)
    training = c.opset >= 14 and c.chance(0.3)
    shape[0] += 4 * training
    channels, statistics = [shape[1]], c.pick(c.dtype, np.float32) if c.opset >= 15 else c.dtype
    c.apply(
        signal(c, shape),
        *(c.weight(channels) for _ in range(2)),
        *(c.positive(channels, statistics) for _ in range(2)),
        outputs=3 if training else 1,
        epsilon=c.maybe(0.1),
        momentum=c.maybe(0.7),
        training_mode=int(training),
    )


@recipe("LayerNormalization RMSNormalization")
def layer_norm(c: Case) -> None:
    shape = [*c.shape(0, 3, empty=False), c.between(3, 20)]
    axis = c.maybe(c.axis(len(shape)), c.axis(len(shape)))
    sizes = shape[-1 if axis is None else axis :]
    is_rms = c.name == "RMSNormalization"
    count = 1 if is_rms else c.between(1, 2)
    parts = [c.weight(c.pick(sizes, sizes, c.broadcasting_to(shape))) for _ in range(count)]
    outputs = 1 if is_rms else c.pick(1, 3)
    c.apply(signal(c, shape), *parts, outputs=outputs, axis=axis, epsilon=c.maybe(0.1))


@recipe("GroupNormalization InstanceNormalization")
def group_norm(c: Case) -> None:
    groups, each = c.sizes(2, 1, 3)
    shape = [c.between(1, 3), groups * each, *c.sizes(c.between(1, 3), 3, 5)]
    count = groups if c.name == "GroupNormalization" and c.opset < 21 else groups * each
    parts = (c.weight([count]) for _ in range(2))
    c.apply(signal(c, shape), *parts, num_groups=groups, epsilon=c.maybe(0.1))


@recipe("LpNormalization")
def lp_norm(c: Case) -> None:
    shape = c.shape(1)
    x = c.tensor(shape, scale=c.pick(1, 1e4, 1e-4), special=(0.0,))
    c.apply(x, axis=c.maybe(c.axis(len(shape))), p=c.maybe(1, 2))


@recipe("LRN")
def local_response_norm(c: Case) -> None:
    x = signal(c, c.shape(4, 4, empty=False))
    c.apply(x, size=c.pick(1, 3, 5), alpha=c.maybe(0.5), beta=c.maybe(0.5), bias=c.maybe(2.0))


@recipe("MeanVarianceNormalization")
def moments(c: Case) -> None:
    c.apply(signal(c, c.sizes(4, 4, 6)), axes=c.maybe(c.axes(4)))


@recipe("Attention")
def attention(c: Case) -> None:
    batch, key_heads, shared, queries, keys = c.sizes(3, 1, 2) + c.sizes(2, 1, 5)
    heads, width, value_width = key_heads * shared, c.pick(2, 8), c.pick(2, 8, 3)
    is_flat, past = c.chance(), c.pick(0, 0, 3)

    def in_heads(count: int, tokens: int, size: int) -> str:
        return c.tensor([batch, tokens, count * size] if is_flat else [batch, count, tokens, size])

    mask = ""
    if c.chance(0.6):
        length = past + keys - (c.opset >= 24 and keys > 1 and c.chance(0.2))
        shape = [*c.broadcasting_to([batch, heads]), queries, length]
        mask = c.tensor(shape, c.pick(bool, c.dtype), special=(-np.inf,))
    caches = [c.tensor([batch, key_heads, past, n]) if past else "" for n in (width, value_width)]
    counts_keys = c.opset >= 24 and not past and c.chance()
    outputs = c.apply(
        in_heads(heads, queries, width),
        in_heads(key_heads, keys, width),
        in_heads(key_heads, keys, value_width),
        mask,
        *caches,
        c.ints(c.sizes(batch, 0, keys)) if counts_keys else "",
        outputs=c.pick(3 if past else 1, 4),
        q_num_heads=heads if is_flat else None,
        kv_num_heads=key_heads if is_flat else None,
        is_causal=c.maybe(0, 1, 1),
        scale=c.maybe(0.3),
        softcap=c.maybe(0.0, 2.0),
        left_window_size=c.maybe(None, -1, 0, 2),
        right_window_size=c.maybe(None, -1, 0, 1),
        qk_matmul_output_mode=c.maybe(0, 1, 2, 3),
    )
    if not past and len(outputs) == 4:
        c.nodes[-1].output[1:3] = ["", ""]


@recipe("RotaryEmbedding")
def rotary_embedding(c: Case) -> None:
    (batch, heads, tokens), width = c.sizes(3), c.pick(4, 8)
    rotated, is_flat, has_positions = c.maybe(0, 2, 4), c.chance(), c.chance()
    table = [*([9] if has_positions else [batch, tokens]), (rotated or width) // 2]
    c.apply(
        c.tensor([batch, tokens, heads * width] if is_flat else [batch, heads, tokens, width]),
        *(c.weight(table) for _ in range(2)),
        c.ints(c.numpy.integers(0, 9, [batch, tokens])) if has_positions else "",
        interleaved=c.maybe(0, 1),
        num_heads=heads if is_flat or rotated else None,
        rotary_embedding_dim=rotated,
    )


def cell_activations(c: Case, count: int) -> dict[str, Any]:
    """ONNX Runtime's RNN gives each direction an alpha and a beta, even if it has no use for it."""
    settings = {"Affine": 2, "HardSigmoid": 2, "ScaledTanh": 2, "Elu": 1, "LeakyRelu": 1}
    settings |= dict.fromkeys(["Relu", "Sigmoid", "Softplus", "Softsign", "Tanh"], 0)
    names = [c.pick(*settings) for _ in range(count)]
    if c.name == "RNN":
        names = names[:1] * count
    alphas, betas = ([c.pick(0.25, 0.5) for name in names if settings[name] > i] for i in (0, 1))
    return {"activations": names, "activation_alpha": alphas, "activation_beta": betas}


@recipe("RNN GRU LSTM")
def recurrent(c: Case) -> None:
    steps, batch, width, hidden = c.sizes(4)
    gates = {"RNN": 1, "GRU": 3, "LSTM": 4}[c.name]
    direction = c.maybe("forward", "reverse", "bidirectional")
    ways = 2 if direction == "bidirectional" else 1

    def optional(*shape: int) -> str:
        return c.tensor(shape, scale=0.5) if c.chance() else ""

    inputs = [
        c.tensor([steps, batch, width]),
        c.weight([ways, gates * hidden, width], scale=0.5),
        c.weight([ways, gates * hidden, hidden], scale=0.5),
        optional(ways, 2 * gates * hidden),
        c.given(c.sizes(batch, c.pick(0, 1, 1), steps), np.int32) if c.chance() else "",
        optional(ways, batch, hidden),
    ]
    if gates == 4:
        inputs += [optional(ways, batch, hidden), optional(ways, 3 * hidden)]
    c.apply(
        *inputs,
        outputs=3 if gates == 4 else 2,
        hidden_size=hidden,
        direction=direction,
        linear_before_reset=c.maybe(0, 1),
        clip=c.maybe(None, None, 0.5),
        input_forget=c.maybe(None, 0, 1),
        **(cell_activations(c, ways * max(gates - 1, 1)) if c.chance() else {}),
    )


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(c: Case) -> None:
    shape = c.shape(2, empty=False)
    ignored = c.maybe(0, -1, 100)
    targets = c.numpy.integers(0, shape[1], [shape[0], *shape[2:]])
    if ignored is not None:
        targets[c.numpy.random(targets.shape) < 0.3] = ignored
    c.apply(
        c.tensor(shape, scale=c.loudness()),
        c.given(targets, c.pick(np.int32, np.int64)),
        c.positive([shape[1]]) if c.chance() else "",
        outputs=c.between(1, 2) if c.name.startswith("Softmax") else 1,
        ignore_index=ignored,
        reduction=c.maybe("none", "sum", "mean"),
    )
