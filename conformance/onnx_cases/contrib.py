"""Recipes for ONNX Runtime's own float operators, where it has a kernel for the CPU."""

import numpy as np

from .case import Case, recipe


def contrib(names: str) -> str:
    return " ".join(f"com.microsoft.{name}" for name in names.split())


def projected(c: Case, shape: list[int]) -> str:
    """Half of these come from a linear layer, which Wick fuses with what follows."""
    if c.chance():
        return c.tensor(shape)
    return c.node("MatMul", c.tensor([*shape[:-1], 5]), c.weight([5, shape[-1]], scale=0.5))


@recipe(contrib("Gelu BiasGelu FastGelu QuickGelu"))
def gelu(c: Case) -> None:
    # For float64, ONNX Runtime spells these out with constants that are rounded to float32.
    c.dtype = np.dtype(c.pick("float32", "float16"))
    shape = c.sizes(3)
    has_bias = c.name.endswith("BiasGelu") or (c.name.endswith("FastGelu") and c.chance())
    alpha = c.maybe(1.0, 0.7) if c.name.endswith("QuickGelu") else None
    c.apply(projected(c, shape), c.weight(shape[-1:]) if has_bias else "", alpha=alpha)


@recipe(contrib("SkipLayerNormalization SkipSimplifiedLayerNormalization"))
def skip_norm(c: Case) -> None:
    shape = [*c.sizes(2), c.between(4, 20)]
    optional = 1 if "Simplified" in c.name else 2
    names = c.apply(
        projected(c, shape),
        c.tensor(c.pick(shape, shape, shape[1:], [1, *shape[1:]])),
        c.weight(shape[-1:]),
        *(c.weight(shape[-1:]) if c.chance() else "" for _ in range(optional)),
        outputs=c.pick(1, 4),
        epsilon=c.maybe(0.1),
    )
    if len(names) == 4:
        c.nodes[-1].output[1:3] = ["", ""]


@recipe("SimplifiedLayerNormalization")
def rms_norm(c: Case) -> None:
    shape, axis = c.sizes(3, 2, 6), c.maybe(-1, 1)
    c.apply(c.tensor(shape), c.weight(shape[axis or -1 :]), axis=axis, epsilon=c.maybe(0.1))


@recipe(contrib("EmbedLayerNormalization"))
def embedding_norm(c: Case) -> None:
    (batch, tokens), width, has_segments = c.sizes(2), c.between(4, 9), c.chance()

    def ids(rows: int, count: int) -> str:
        return c.given(c.numpy.integers(0, count, (rows, tokens)), np.int32)

    padding = np.arange(tokens) < c.numpy.integers(1, tokens + 1, (batch, 1))
    c.apply(
        ids(batch, 7),
        ids(batch, 2) if has_segments else "",
        c.weight([7, width]),
        c.weight([6, width]),
        c.weight([2, width]) if has_segments else "",
        *(c.weight([width]) for _ in range(2)),
        c.given(padding, np.int32) if c.chance() else "",
        ids(c.pick(1, batch), 6) if c.chance() else "",
        outputs=c.between(2, 3),
        epsilon=c.maybe(0.1),
    )


@recipe(contrib("FusedConv"))
def fused_convolution(c: Case) -> None:
    settings = {"LeakyRelu": [0.1], "Clip": c.pick([0.0, 6.0], [-1.0, 0.5])}
    settings["HardSigmoid"] = c.pick([1 / 6, 0.5], [0.3, 0.4])
    activation, (batch, inputs, outputs) = c.pick("Relu", "Tanh", "Sigmoid", *settings), c.sizes(3)
    c.apply(
        c.tensor([batch, inputs, 5, 6]),
        c.weight([outputs, inputs, 3, 3]),
        c.weight([outputs]) if c.chance() else "",
        c.tensor([batch, outputs, 5, 6]) if c.chance() else "",
        pads=[1] * 4,
        activation=activation,
        activation_params=settings.get(activation),
    )


@recipe(contrib("FusedGemm"))
def fused_gemm(c: Case) -> None:
    (rows, inner, columns), turned = c.sizes(3), c.pick(0, 1)
    activation = c.pick("Relu", "Tanh", "Sigmoid", "Softplus", "LeakyRelu", "Elu", "HardSigmoid")
    c.apply(
        c.tensor([rows, inner]),
        c.weight([columns, inner] if turned else [inner, columns]),
        c.weight([columns]) if c.chance() else "",
        transB=turned,
        alpha=c.maybe(1.0, 0.5),
        activation=activation,
        activation_alpha=0.3 if activation in ("LeakyRelu", "Elu", "HardSigmoid") else None,
        activation_beta=0.4 if activation == "HardSigmoid" else None,
    )


@recipe(contrib("FusedMatMul"))
def fused_matmul(c: Case) -> None:
    (rows, inner, columns), batch = c.sizes(3), c.sizes(c.between(0, 2))
    attributes: dict[str, float | None] = {"alpha": c.maybe(0.25)}

    def operand(letter: str, leading: list[int], matrix: list[int], may_move: bool) -> str:
        turned, moved = c.pick(0, 1), int(may_move and c.chance(0.3))
        attributes.update({f"trans{letter}": turned, f"transBatch{letter}": moved})
        first, last = matrix[::-1] if turned else matrix
        return c.weight([first, *leading, last] if moved else [*leading, first, last])

    other = c.pick(batch, batch, [])
    a = operand("A", batch, [rows, inner], bool(other))
    b = operand("B", other, [inner, columns], bool(other))
    (y,) = c.nodes_of(c.name, a, b, outputs=1, **attributes)
    if c.chance():
        c.node("MatMul", c.node("Softmax", y, axis=-1), c.tensor([*batch, columns, 3]))


@recipe(contrib("Inverse"))
def inverse(c: Case) -> None:
    n = c.between(1, 5)
    regular = c.values([*c.sizes(c.between(0, 2)), n, n], scale=0.3) + 3 * np.eye(n)
    c.apply(c.given(regular[..., c.numpy.permutation(n), :], c.dtype))


def key_mask(c: Case, batch: int, queries: int, keys: int, has_starts: bool) -> str:
    """Each query sees the first key that is no padding, so that no rounding of -10000 counts."""
    ends = c.numpy.integers(1, keys + 1, batch)
    forms = [ends, np.arange(keys) < ends[:, None]]
    forms.append((c.numpy.random((batch, queries, keys)) < 0.6) | (np.arange(keys) == 0))
    if has_starts:
        forms.append(np.hstack([ends, c.numpy.integers(0, ends)]))
    return c.given(c.pick(*forms), np.int32) if c.chance(0.7) else ""


def score_bias(c: Case, batch: int, heads: int, queries: int, keys: int) -> str:
    return c.tensor([c.pick(1, batch), c.pick(1, heads), queries, keys]) if c.chance(0.4) else ""


@recipe(contrib("Attention"))
def attention(c: Case) -> None:
    (batch, heads, tokens), width, past = c.sizes(3), c.pick(2, 8), c.maybe(0, 3)
    sizes = [heads * width] * 2 + [heads * (c.pick(width, 3) if past is None else width)]
    causal, keys = c.maybe(0, 1), tokens + (past or 0)
    c.apply(
        c.tensor([batch, tokens, 6]),
        c.weight([6, sum(sizes)], scale=0.4),
        c.weight([sum(sizes)]),
        key_mask(c, batch, tokens, keys, not causal),
        "" if past is None else c.tensor([2, batch, heads, past, width]),
        score_bias(c, batch, heads, tokens, keys) if past is None else "",
        outputs=1 if past is None else 2,
        num_heads=heads,
        qkv_hidden_sizes=sizes if sizes[0] != sizes[2] or c.chance() else None,
        unidirectional=causal,
        scale=c.maybe(0.3),
        mask_filter_value=c.maybe(-3.4e38, -2.0),
    )


@recipe(contrib("MultiHeadAttention"))
def multi_head_attention(c: Case) -> None:
    (batch, heads, queries), width = c.sizes(3), c.pick(2, 8)
    keys, is_cached = c.pick(queries, c.between(1, 5)), c.chance(0.2)
    past = None if is_cached else c.maybe(0, 3)
    total = keys + (past or 0)
    shape = [batch, heads, keys, width] if is_cached else [batch, keys, heads * width]
    c.apply(
        c.tensor([batch, queries, heads * width]),
        *(c.tensor(shape) for _ in range(2)),
        c.weight([3 * heads * width]) if c.chance() else "",
        key_mask(c, batch, queries, total, False),
        score_bias(c, batch, heads, queries, total),
        *("" if past is None else c.tensor([batch, heads, past, width]) for _ in range(2)),
        outputs=1 if is_cached else c.pick(3, 3 if past is not None else 1, 4),
        num_heads=heads,
        unidirectional=c.maybe(0, 1),
        scale=c.maybe(0.3),
    )


@recipe(contrib("RotaryEmbedding"))
def rotary_embedding(c: Case) -> None:
    (batch, heads, tokens), width, rotated = c.sizes(3), c.pick(4, 8), c.maybe(0, 2, 4)
    c.apply(
        c.tensor(c.pick([batch, tokens, heads * width], [batch, heads, tokens, width])),
        c.ints(c.pick([c.between(0, 4)], c.numpy.integers(0, 9, [batch, tokens]))),
        *(c.weight([9, (rotated or width) // 2]) for _ in range(2)),
        interleaved=c.maybe(0, 1),
        num_heads=heads if rotated else c.maybe(0, heads),
        rotary_embedding_dim=rotated,
    )


@recipe(contrib("GroupQueryAttention"))
def group_query_attention(c: Case) -> None:
    (kv_heads, shared), tokens, past = c.sizes(2, 1, 2), c.pick(1, 1, 4), c.pick(0, 3, 5)
    # After a past, ONNX Runtime takes several tokens only for a batch of one.
    batch = 1 if past and tokens > 1 else c.between(1, 3)
    heads, width, total, rotates = kv_heads * shared, c.pick(16, 32), past + tokens, c.chance()
    lasts = [total - 1, *(c.between(tokens - 1, total - 1) for _ in range(batch - 1))]
    widths = c.pick([heads, kv_heads, kv_heads], [heads + 2 * kv_heads, 0, 0])
    pairs = c.pick(8, width // 2)
    c.apply(
        *(c.tensor([batch, tokens, count * width]) if count else "" for count in widths),
        *(c.tensor([batch, kv_heads, past, width]) for _ in range(2)),
        c.given(lasts, np.int32),
        c.given(total, np.int32),
        *(c.weight([12, pairs], scale=0.7) if rotates else "" for _ in range(2)),
        c.ints(c.numpy.integers(0, 12, [batch, tokens])) if rotates and c.chance() else "",
        score_bias(c, batch, heads, tokens, total),
        c.weight([heads]) if c.chance(0.2) else "",
        outputs=3,
        num_heads=heads,
        kv_num_heads=kv_heads,
        do_rotary=int(rotates),
        rotary_interleaved=c.maybe(0, 1),
        local_window_size=c.maybe(-1, 1, 3),
        scale=c.maybe(0.0, 0.3),
        softcap=c.maybe(0.0, 2.0),
        smooth_softmax=c.maybe(None, 0, 1),
    )


@recipe(f"CausalConvWithState {contrib('CausalConvWithState')}")
def causal_convolution(c: Case) -> None:
    batch, channels, length, kernel = c.sizes(4)
    c.apply(
        c.tensor([batch, channels, length]),
        c.weight([channels, 1, kernel]),
        c.weight([channels]) if c.chance() else "",
        c.tensor([batch, channels, kernel - 1]) if c.chance() else "",
        outputs=2,
        activation=c.maybe("none", "silu", "swish"),
    )


@recipe(f"LinearAttention {contrib('LinearAttention')}")
def linear_attention(c: Case) -> None:
    (batch, heads, shared), (tokens, keys, values) = c.sizes(3, 1, 2), c.sizes(3, 2, 4)
    rule = c.pick("linear", "gated", "delta", "gated_delta")
    decay = -abs(c.values([batch, tokens, heads * c.pick(1, keys)]))
    c.apply(
        *(c.tensor([batch, tokens, heads * n], scale=0.5) for n in (shared * keys, keys, values)),
        c.tensor([batch, heads, keys, values]) if c.chance() else "",
        c.given(decay) if "gated" in rule else "",
        c.tensor([batch, tokens, c.pick(1, heads)], scale=0.5) if "delta" in rule else "",
        outputs=2,
        q_num_heads=heads * shared,
        kv_num_heads=heads,
        update_rule=rule,
        scale=c.maybe(0.3),
    )
