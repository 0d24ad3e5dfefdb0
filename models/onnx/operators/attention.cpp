#include <cmath>

#include "models/onnx/operators/fused.hpp"
#include "models/onnx/operators/heads.hpp"

namespace wick::onnx {
namespace {

/// [batch, heads, tokens, width], from that or from [batch, tokens, heads * width].
Tensor split_heads(const Call& c, const Tensor& x, std::string_view count) {
  check_rank(x, 3, 4, "each of the queries, keys and values");
  return x.dim() == 4 ? x : split_into_heads(x, c.attribute<int64_t>(count));
}

Tensor like_input(const Call& c, const Tensor& y) {
  return c.given(0).dim() == 4 ? y : merge_heads(y);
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
  const int64_t left = c.integer("left_window_size", -1);
  const int64_t right = c.flag("is_causal") ? 0 : c.integer("right_window_size", -1);
  if (left >= 0 || right >= 0) {
    // The queries are the last tokens before the padding in the KV cache.
    const Tensor queries = along(positions(q.size(2), q.device()), 0, 2);
    const Tensor places =
        c.has(6) && !c.has(4) ? queries + (along(c[6], 0, 4) - q.size(2)) : queries + past;
    const Tensor ahead = positions(keys, q.device()) - places;
    if (left >= 0) hide_all_but(ahead >= -left);
    if (right >= 0) hide_all_but(ahead <= right);
  }
  if (c.has(6)) hide_all_but(positions(keys, q.device()) < along(c[6], 0, 4));
  return bias;
}

/// The unused end of a KV cache may hold anything, and a weight of 0 would not hide a NaN there.
Tensor without_padding(const Call& c, const Tensor& x) {
  if (!c.has(6)) return x;
  return where(along(positions(x.size(2), x.device()), 2, 4) < along(c[6], 0, 4), x, 0);
}

/// Repeats each head of keys or values for the heads of queries that share it.
Tensor for_each_query_head(const Tensor& x, const Tensor& q, DType dtype) {
  return repeat_interleave(x.to(dtype), q.size(1) / positive(x.size(1), "the heads"), 1);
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
  const Tensor scores = matmul(q.to(wide) * scale, for_each_query_head(k, q, wide).mT());
  // The soft cap comes before the mask, or it would turn the masked keys' -inf into finite scores.
  const Tensor capped = cap > 0 ? tanh(scores / cap) * cap : scores;
  const Tensor masked = bias.defined() ? where(isneginf(bias), -kInfinity, capped + bias) : capped;
  // A query that sees no key gives 0. Its row is replaced first, so that no gradient is NaN.
  const Tensor fully_masked = all(isneginf(bias.defined() ? bias : masked), -1, true);
  const Tensor weights = where(fully_masked, 0, softmax(where(fully_masked, 0, masked), -1));
  const std::array stages{scores, capped, masked, weights};
  const Tensor y = matmul(weights, for_each_query_head(without_padding(c, v), q, wide));
  return {like_input(c, y.to(q.dtype())), k, v,
          stages[c.integer("qk_matmul_output_mode", 0)].to(q.dtype())};
}

/// Attention whose scores and probabilities each pass through a graph.
Tensor flex_attention(const Call& c) {
  for (std::size_t i = 0; i < 3; ++i)
    check_rank(c[i], 4, 4, "each of the queries, keys and values");
  const Tensor q = c[0];
  const DType wide = c.dtype("softmax_precision", accumulator_dtype(q.dtype()));
  const auto modified = [&](const Tensor& x, std::string_view graph) {
    if (!c.has_attribute(graph)) return x;
    const Values results = c.run(graph, {x});
    check_count(results.size(), 1, "the outputs of each graph");
    return results[0].as_tensor().to(x.device());
  };
  const double scale = c.real("scale", 1 / std::sqrt(q.size(3)));
  const Tensor scores = matmul(q.to(wide), for_each_query_head(c[1], q, wide).mT()) * scale;
  const Tensor weights = modified(softmax(modified(scores, "score_mod"), -1), "prob_mod");
  return matmul(weights, for_each_query_head(c[2], q, wide)).to(q.dtype());
}

Tensor rotate(const Call& c) {
  const Tensor x = split_heads(c, c[0], "num_heads");
  const int64_t given = c.integer("rotary_embedding_dim", 0);
  const int64_t width = given == 0 ? x.size(3) : given;
  const auto at_positions = [&](const Tensor& table) {
    return (c.has(3) ? embedding(c[3], table) : table).narrow(-1, 0, width / 2);
  };
  return like_input(c, rotated(x, at_positions(c[1]), at_positions(c[2]), c.flag("interleaved")));
}

}  // namespace

Operators attention_operators() {
  return {
      // Half floats take their softmax in float32 anyway.
      {"Attention", 7,
       "is_causal kv_num_heads left_window_size q_num_heads qk_matmul_output_mode=0|1|2|3 "
       "right_window_size scale softcap softmax_precision",
       attend},
      {"ai.onnx.preview.FlexAttention", 3, "prob_mod scale score_mod softmax_precision=1|10|11|16",
       flex_attention},
      {"FusedAttention", kAnyNumber, "", fused_attention},
      {"RotaryEmbedding", 4, "interleaved num_heads rotary_embedding_dim", in_float32<rotate>},
  };
}

}  // namespace wick::onnx
