// ONNX Runtime's Attention and MultiHeadAttention, on the flash attention kernel.
#include "models/onnx/operators/heads.hpp"
#include "models/transformer/relative_bias.hpp"

namespace wick::onnx {
namespace {

/// Which keys each query sees, from any of ONNX Runtime's forms of a mask. The result broadcasts to
/// [batch, heads, queries, keys].
Tensor seen_keys(const Tensor& mask, const Tensor& q, int64_t keys) {
  check_rank(mask, 1, 4, "the mask");
  if (mask.dim() == 2) return (mask > 0).unsqueeze(1).unsqueeze(1);
  if (mask.dim() == 3) return (mask > 0).unsqueeze(1);
  // Megatron's mask is a square for the longest sequence.
  if (mask.dim() == 4) return mask.narrow(2, keys - q.size(2), q.size(2)).narrow(3, 0, keys) > 0;
  // A vector has where each sequence ends. Where each starts may follow, or else offsets into
  // packed sequences, which say nothing more.
  const int64_t batch = q.size(0);
  const bool has_starts = mask.numel() == checked_mul(2, batch);
  if (!has_starts && mask.numel() - 2 != checked_mul(3, batch))
    check_count(mask.numel(), batch, "a mask of lengths");
  const Tensor places = positions(keys, mask.device());
  const Tensor seen = places < along(mask.narrow(0, 0, batch), 0, 4);
  return has_starts ? logical_and(seen, places >= along(mask.narrow(0, batch, batch), 0, 4)) : seen;
}

struct MaskedAttention {
  Tensor q;
  Tensor k;
  Tensor v;
  /// The number of keys that come before the first query.
  int64_t past;
  Tensor mask;
  Tensor bias;

  /// What is added to the scores, or undefined. A key that the mask hides gets only a penalty, so a
  /// query that sees none attends to them all.
  [[nodiscard]] Tensor addend(const Call& c, bool with_causal_mask) const {
    const TensorOptions wide{accumulator_dtype(q.dtype()), q.device()};
    Tensor sum = bias.defined() ? bias.to(*wide.dtype) : Tensor();
    const auto penalise = [&](const Tensor& seen, double penalty) {
      const Tensor term = where(seen, zeros({}, wide), penalty);
      sum = sum.defined() ? sum + term : term;
    };
    if (mask.defined()) penalise(seen_keys(mask, q, k.size(2)), c.real("mask_filter_value", -1e4));
    if (with_causal_mask) {
      // As in ONNX Runtime, the last query sees every key, even if more keys than queries are new.
      const Tensor queries = positions(q.size(2), q.device()).unsqueeze(1);
      const Tensor is_earlier = positions(k.size(2), q.device()) <= queries + past;
      penalise(logical_or(is_earlier, queries == q.size(2) - 1), -kInfinity);
    }
    return sum;
  }

  [[nodiscard]] Tensor result(const Call& c) const {
    const bool causal = c.flag("unidirectional");
    const bool ends_together = past == k.size(2) - q.size(2);
    return merge_heads(
        scaled_dot_product_attention(q, k, v,
                                     {.attn_mask = addend(c, causal && !ends_together),
                                      .is_causal = causal && ends_together,
                                      .scale = attention_scale(c, q),
                                      .causal_variant = CausalVariant::LowerRight}));
  }

  /// The scores before the softmax.
  [[nodiscard]] Tensor scores(const Call& c) const {
    const Tensor products = matmul(q * attention_scale(c, q), k.mT());
    const Tensor added = addend(c, c.flag("unidirectional"));
    return added.defined() ? (products + added).to(q.dtype()) : products;
  }
};

Values project_and_attend(const Call& c) {
  check_rank(c[1], 2, 2, "the weights");
  return attend_projected(c, linear(c[0], c[1].t(), {c.optional(2)}),
                          {.mask = 3, .past = 4, .bias = 5});
}

/// The queries, keys and values of a MultiHeadAttention, in heads. Its inputs may pack two or all
/// three of them as [batch, tokens, heads, parts, width].
std::vector<Tensor> unpacked_heads(const Call& c) {
  const int64_t heads = c.attribute<int64_t>("num_heads");
  std::vector<Tensor> parts;
  for (std::size_t input = 0; parts.size() < 3; ++input) {
    const Tensor x = c[input];
    if (x.dim() != 5) {
      parts.push_back(x.dim() == 4 && input > 0 ? x : split_into_heads(x, heads));
      continue;
    }
    check_count(x.size(3), 3 - parts.size(), "the fourth axis of a packed input");
    for (const Tensor& part : x.unbind(3)) parts.push_back(part.transpose(1, 2));
  }
  if (!c.has(3)) return parts;
  Shape sizes;
  for (const Tensor& part : parts) sizes.push_back(checked_mul(part.size(1), part.size(3)));
  const std::vector<Tensor> biases = c[3].split_with_sizes(sizes);
  // Keys and values that come in heads are a cross-attention cache, which already has its bias.
  const std::size_t biased = c.has(1) && c.given(1).dim() == 4 ? 1 : 3;
  for (std::size_t i = 0; i < biased; ++i)
    parts[i] = parts[i] + biases[i].reshape({parts[i].size(1), 1, parts[i].size(3)});
  return parts;
}

Values multi_head_attention(const Call& c) {
  const std::vector<Tensor> parts = unpacked_heads(c);
  MaskedAttention attention{parts[0], parts[1], parts[2], 0, c.optional(4), c.optional(5)};
  if (c.has(6)) {
    attention.k = cat({c[6], parts[1]}, 2);
    attention.v = cat({c[7], parts[2]}, 2);
    attention.past = attention.k.size(2) - parts[1].size(2);
  }
  return {attention.result(c), attention.k, attention.v,
          c.outputs() > 3 ? attention.scores(c) : Tensor()};
}

/// T5's bias. The table's shape says [buckets, heads], but its values are in the other order.
Tensor relative_position_bias(const Call& c) {
  // The buckets are listed on the host, one for each distance.
  constexpr int64_t kLongest = 1 << 24;
  const Tensor& table = c.given(0);
  check_rank(table, 2, 2, "the table");
  const models::RelativeBiasSpec spec{{}, table.size(0), c.attribute<int64_t>("max_distance")};
  const bool causal = !c.flag("is_bidirectional");
  const int64_t exact = spec.buckets / (causal ? 2 : 4);
  if (exact < 1 || spec.max_distance <= exact)
    fail(ErrorKind::Value, "{} buckets do not suit a max_distance of {}", spec.buckets,
         spec.max_distance);
  const int64_t queries = positive(c.given(1).item<int64_t>(), "the number of queries");
  const int64_t keys = positive(c.given(2).item<int64_t>(), "the number of keys");
  if (std::max(queries, keys) > kLongest)
    fail(ErrorKind::Value, "a sequence is over {} long", kLongest);
  const Tensor by_bucket = table.reshape({table.size(1), table.size(0)}).t();
  return models::relative_bias(spec, causal, by_bucket, queries, keys).to(table.dtype());
}

}  // namespace

Values attend_projected(const Call& c, const Tensor& qkv, const AttentionPlaces& places) {
  check_rank(qkv, 3, 3, "the input");
  const Shape sizes = c.list("qkv_hidden_sizes", Shape::filled(3, qkv.size(2) / 3));
  check_count(sizes.size(), 3, "qkv_hidden_sizes");
  std::vector<Tensor> parts = qkv.split_with_sizes(sizes, 2);
  for (Tensor& part : parts) part = split_into_heads(part, c.attribute<int64_t>("num_heads"));
  MaskedAttention attention{parts[0],
                            parts[1],
                            parts[2],
                            0,
                            c.optional(places.mask),
                            places.bias ? Tensor(c.optional(*places.bias)) : Tensor()};
  if (c.has(places.past)) {
    const Tensor past = c[places.past];
    check_rank(past, 5, 5, "the past");
    check_count(past.size(0), 2, "the past's first axis");
    const Tensor present = cat({past, stack({parts[1], parts[2]})}, 3);
    attention.k = present[0];
    attention.v = present[1];
    attention.past = past.size(3);
    return {attention.result(c), present};
  }
  return {attention.result(c), c.outputs() > 1 ? stack({parts[1], parts[2]}) : Tensor()};
}

Operators contrib_attention_operators() {
  return {
      {"com.microsoft.Attention", 6,
       "do_rotary=0 mask_filter_value num_heads past_present_share_buffer=0 qkv_hidden_sizes scale "
       "unidirectional",
       project_and_attend},
      {"com.microsoft.MultiHeadAttention", 8, "mask_filter_value num_heads scale unidirectional",
       multi_head_attention},
      {"com.microsoft.RelativePositionBias", 3, "is_bidirectional max_distance",
       relative_position_bias},
  };
}

}  // namespace wick::onnx
