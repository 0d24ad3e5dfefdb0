#include <cmath>

#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/fused.hpp"

namespace wick::onnx {
namespace {

/// [batch, heads, tokens, width], from that or from [batch, tokens, heads * width].
Tensor in_heads(const Call& c, const Tensor& x, std::string_view count) {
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
    bias = padded(bias, {0}, {keys - bias.size(-1)}, -kInfinity);
  }
  if (c.flag("is_causal"))
    hide_all_but(positions(keys, q.device()) <=
                 along(positions(q.size(2), q.device()) + past, 0, 2));
  if (c.has(6)) hide_all_but(positions(keys, q.device()) < along(c[6], 0, 4));
  return bias;
}

Values attend(const Call& c) {
  const Tensor q = in_heads(c, c[0], "q_num_heads");
  const auto after_past = [&](std::size_t input, std::size_t past) {
    const Tensor x = in_heads(c, c[input], "kv_num_heads");
    return c.has(past) ? cat({c[past], x}, 2) : x;
  };
  const Tensor k = after_past(1, 4);
  const Tensor v = after_past(2, 5);
  const double scale = c.real("scale", 1 / std::sqrt(q.size(3)));
  const double cap = c.real("softcap", 0);
  const Tensor bias = bias_of(c, q, k.size(2), c.has(4) ? c[4].size(2) : 0);
  if (cap == 0 && c.outputs() < 4) {
    const AttentionOptions options{.attn_mask = bias, .scale = scale, .enable_gqa = true};
    return {like_input(c, scaled_dot_product_attention(q, k, v, options)), k, v};
  }
  const auto for_each_head = [&](const Tensor& x) {
    return repeat_interleave(x, q.size(1) / positive(x.size(1), "the heads"), 1);
  };
  const Tensor scores = matmul(q * scale, for_each_head(k).mT());
  const Tensor masked = bias.defined() ? scores + bias : scores;
  const Tensor capped = cap == 0 ? masked : tanh(masked / cap) * cap;
  const Tensor weights = softmax(capped, -1);
  return {like_input(c, matmul(weights, for_each_head(v))), k, v,
          std::array{scores, masked, capped, weights}[c.integer("qk_matmul_output_mode", 0)]};
}

/// Whether an input can be read out as a number, and so join the attention's own scale.
bool is_number(const Call& c, std::size_t input) {
  const Tensor& x = c.given(input);
  return x.numel() == 1 && x.dim() <= 2 && x.device().is_cpu() && !x.requires_grad();
}

Tensor fused_attention(const Call& c) {
  double scale = 1;
  const auto scaled = [&](const Tensor& x, std::size_t factor) {
    if (!c.has(factor)) return x;
    if (!is_number(c, factor) || x.dim() < 2) return x * c[factor];
    scale *= c.scalar(factor).real();
    return x;
  };
  const Tensor q = scaled(c[kQueries], kQueryFactor);
  const Tensor k = scaled(c[kKeys], kKeyFactor);
  const Tensor v = c[kValues];
  const Tensor mask = c.optional(kMask);
  const int64_t axis = c.integer("axis", -1);
  const auto is_plain = [&](std::size_t input) { return !c.has(input) || is_number(c, input); };
  const auto is_like_queries = [&](const Tensor& x) {
    return x.dim() == q.dim() && x.dtype() == q.dtype();
  };
  const auto mask_fits = [&] {
    const Shape batch = broadcast_shapes(sizes_of(q, 0, q.dim() - 2), sizes_of(k, 0, k.dim() - 2));
    return mask.dtype() == q.dtype() &&
           broadcasts_to(mask.shape(), joined({batch, {q.size(-2), k.size(-1)}}));
  };
  if (q.dim() >= 2 && is_like_queries(k) && is_like_queries(v) &&
      (axis == -1 || axis == q.dim() - 1) && is_plain(kScoreFactor) && is_plain(kScoreDivisor) &&
      (!mask.defined() || mask_fits())) {
    if (c.has(kScoreFactor)) scale *= c.scalar(kScoreFactor).real();
    if (c.has(kScoreDivisor)) scale /= c.scalar(kScoreDivisor).real();
    return scaled_dot_product_attention(q, k.mT(), v, {.attn_mask = mask, .scale = scale});
  }
  Tensor scores = matmul(q, k) * scale;
  if (c.has(kScoreFactor)) scores = scores * c[kScoreFactor];
  if (c.has(kScoreDivisor)) scores = scores / c[kScoreDivisor];
  if (mask.defined()) scores = scores + mask;
  const Tensor rows = c.opset() < 13 ? scores.flatten(axis) : scores;
  Tensor weights = softmax(rows, wrap_dim(axis, scores.dim())).reshape(scores.shape());
  if (c.flag("zeroes_nan")) weights = where(isnan(weights), 0, weights);
  return matmul(weights.to(v.dtype()), v);
}

Tensor rotate(const Call& c) {
  const Tensor x = in_heads(c, c[0], "num_heads");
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
      {"RotaryEmbedding", 4, "interleaved num_heads rotary_embedding_dim", rotate},
  };
}

}  // namespace wick::onnx
