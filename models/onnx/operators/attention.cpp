#include <cmath>

#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/fused.hpp"

namespace wick::onnx {
namespace {

/// [batch, heads, tokens, width], from that or from [batch, tokens, heads * width].
Tensor split_heads(const Call& c, const Tensor& x, std::string_view count) {
  check_rank(x, 3, 4, "each of the queries, keys and values");
  if (x.dim() == 4) return x;
  return x.unflatten(2, {positive(c.attribute<int64_t>(count), "the heads"), -1}).transpose(1, 2);
}

Tensor like_input(const Call& c, const Tensor& y) {
  return c.given(0).dim() == 4 ? y : y.transpose(1, 2).flatten(2);
}

/// What Attention adds to its scores, or undefined. The first query follows `past` keys.
Tensor bias_of(const Call& c, const Tensor& q, int64_t keys, int64_t past) {
  Tensor bias;
  const auto hide_all_but = [&](const Tensor& seen) {
    bias = where(seen, bias.defined() ? bias : zeros({}, {q.dtype(), q.device()}), -kInfinity);
  };
  if (c.has(3)) {
    check_rank(c[3], 1, 4, "the mask");
    if (c[3].dtype() == DType::Bool) {
      hide_all_but(c[3]);
    } else {
      bias = c[3].to(q.dtype());
    }
    if (bias.size(-1) > keys)
      fail(ErrorKind::Shape, "the mask {} is longer than the {} keys", bias.shape(), keys);
    bias = padded(bias, {0}, {keys - bias.size(-1)}, -kInfinity);
  }
  if (c.flag("is_causal")) {
    // The queries are the last tokens before the padding in the KV cache.
    const Tensor queries = along(positions(q.size(2), q.device()), 0, 2);
    const Tensor last_seen =
        c.has(6) && !c.has(4) ? queries + (along(c[6], 0, 4) - q.size(2)) : queries + past;
    hide_all_but(positions(keys, q.device()) <= last_seen);
  }
  if (c.has(6)) hide_all_but(positions(keys, q.device()) < along(c[6], 0, 4));
  return bias;
}

/// The unused end of a KV cache may hold anything, and a weight of 0 would not hide a NaN there.
Tensor without_padding(const Call& c, const Tensor& x) {
  if (!c.has(6)) return x;
  return where(along(positions(x.size(2), x.device()), 2, 4) < along(c[6], 0, 4), x, 0);
}

Values attend(const Call& c) {
  const Tensor q = split_heads(c, c[0], "q_num_heads");
  const auto after_past = [&](std::size_t input, std::size_t past) {
    const Tensor x = split_heads(c, c[input], "kv_num_heads");
    return c.has(past) ? cat({c[past], x}, 2) : x;
  };
  const Tensor k = after_past(1, 4);
  const Tensor v = after_past(2, 5);
  const double scale = c.real("scale", 1 / std::sqrt(q.size(3)));
  const double cap = c.real("softcap", 0);
  const Tensor bias = bias_of(c, q, k.size(2), c.has(4) ? c[4].size(2) : 0);
  if (cap <= 0 && c.outputs() < 4) {
    const AttentionOptions options{.attn_mask = bias, .scale = scale, .enable_gqa = true};
    const Tensor y =
        scaled_dot_product_attention(q, without_padding(c, k), without_padding(c, v), options);
    return {like_input(c, y), k, v};
  }
  const DType wide = accumulator_dtype(q.dtype());
  const auto for_each_head = [&](const Tensor& x) {
    return repeat_interleave(x.to(wide), q.size(1) / positive(x.size(1), "the heads"), 1);
  };
  const Tensor scores = matmul(q.to(wide) * scale, for_each_head(k).mT());
  // The soft cap comes before the mask, or it would turn the masked keys' -inf into finite scores.
  const Tensor capped = cap > 0 ? tanh(scores / cap) * cap : scores;
  const Tensor masked = bias.defined() ? where(isneginf(bias), -kInfinity, capped + bias) : capped;
  // A query that sees no key gives 0. Its row is replaced first, so that no gradient is NaN.
  const Tensor fully_masked = all(isneginf(bias.defined() ? bias : masked), -1, true);
  const Tensor weights = where(fully_masked, 0, softmax(where(fully_masked, 0, masked), -1));
  const std::array stages{scores, capped, masked, weights};
  return {like_input(c, matmul(weights, for_each_head(without_padding(c, v))).to(q.dtype())), k, v,
          stages[c.integer("qk_matmul_output_mode", 0)].to(q.dtype())};
}

Tensor rotate(const Call& c) {
  const Tensor x = split_heads(c, c[0], "num_heads");
  const int64_t given = c.integer("rotary_embedding_dim", 0);
  const int64_t width = given == 0 ? x.size(3) : given;
  const auto at_positions = [&](const Tensor& table) {
    return (c.has(3) ? embedding(c[3], table) : table).narrow(-1, 0, width / 2).unsqueeze(1);
  };
  const Tensor cosine = at_positions(c[1]);
  const Tensor sine = at_positions(c[2]);
  const int64_t pair_axis = c.flag("interleaved") ? 4 : 3;
  const std::vector<Tensor> pair = x.narrow(3, 0, width)
                                       .unflatten(3, pair_axis == 4 ? Shape{-1, 2} : Shape{2, -1})
                                       .unbind(pair_axis);
  const Tensor turned =
      stack({pair[0] * cosine - pair[1] * sine, pair[0] * sine + pair[1] * cosine}, pair_axis);
  return like_input(c, cat({turned.flatten(3), x.narrow(3, width, x.size(3) - width)}, 3));
}

}  // namespace

Operators attention_operators() {
  return {
      // Half floats take their softmax in float32 anyway.
      {"Attention", 7,
       "is_causal kv_num_heads q_num_heads qk_matmul_output_mode=0|1|2|3 scale softcap "
       "softmax_precision",
       attend},
      {"FusedAttention", kAnyNumber, "", fused_attention},
      {"RotaryEmbedding", 4, "interleaved num_heads rotary_embedding_dim", in_float32<rotate>},
  };
}

}  // namespace wick::onnx
