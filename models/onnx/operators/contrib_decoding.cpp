// ONNX Runtime's operators for decoder-only models: grouped-query attention (GQA) over a KV cache,
// and rotary position embedding (RoPE).
#include <algorithm>

#include "models/onnx/operators/heads.hpp"

namespace wick::onnx {
namespace {

/// Rotates `x` by the rows of the two tables from input `cosines` on. One number stands for the
/// first of consecutive positions.
Tensor rotated_at(const Call& c, const Tensor& x, Tensor places, std::size_t cosines, int64_t pairs,
                  bool interleaved) {
  if (places.numel() == 1) places = places.reshape({1, 1}) + positions(x.size(2), places.device());
  const auto rows = [&](std::size_t input) {
    const Tensor table = embedding(places.to(x.device()), c[input]).narrow(-1, 0, pairs);
    return table.to(accumulator_dtype(x.dtype()));
  };
  return rotated(x, rows(cosines), rows(cosines + 1), interleaved).to(x.dtype());
}

Tensor rotary_embedding(const Call& c) {
  const Tensor input = c[0];
  check_rank(input, 3, 4, "the input");
  const int64_t given = c.integer("rotary_embedding_dim", 0);
  const int64_t pairs = positive(given == 0 ? c[2].size(-1) : given / 2, "the rotated width");
  // Where whole heads are rotated, the tables' width says how many there are.
  const int64_t heads = given == 0 ? input.size(-1) / pairs / 2 : c.integer("num_heads", 0);
  const Tensor x = input.dim() == 4 ? input : split_into_heads(input, heads);
  const Tensor y = rotated_at(c, x, c[1], 2, pairs, c.flag("interleaved"));
  return input.dim() == 4 ? y : merge_heads(y);
}

enum GroupedInput : std::uint8_t {
  kPastKeys = 3,
  kPastValues,
  kLastPositions,
  kTotalLength,
  kCosines,
  kSines,
  kPositions,
  kScoreBias,
  kSinks
};

/// Sequences of the batch that have the same length, and so attend in one call of the kernel.
struct SequenceGroup {
  int64_t first;
  int64_t count;
  /// The tokens that are in the cache before this step, and those that are no padding after it.
  int64_t past;
  int64_t length;

  [[nodiscard]] Tensor of(const Tensor& x) const { return x.narrow(0, first, count); }
};

/// An attention sink is one more key, with a score of its own and a value of zeros.
Tensor attend_with_sinks(const Call& c, const Tensor& q, const Tensor& k, const Tensor& v,
                         AttentionOptions options) {
  const TensorOptions wide{accumulator_dtype(q.dtype()), q.device()};
  const Tensor last_seen = positions(q.size(2), q.device()).unsqueeze(1) + (k.size(2) - q.size(2));
  const Tensor behind = last_seen - positions(k.size(2), q.device());
  Tensor mask = options.attn_mask.defined() ? options.attn_mask.to(*wide.dtype) : zeros({}, wide);
  if (options.is_causal) mask = where(behind >= 0, mask, -kInfinity);
  if (options.window) mask = where(behind < *options.window, mask, -kInfinity);
  const Tensor sinks = c.has(kSinks) ? along(c[kSinks], 1, 4).to(*wide.dtype) : zeros({}, wide);
  const Shape rows = sizes_of(q, 0, 3);
  options.attn_mask =
      cat({mask.expand(joined({rows, {k.size(2)}})), sinks.expand(joined({rows, {1}}))}, 3);
  options.is_causal = false;
  options.window.reset();
  return scaled_dot_product_attention(q, pad(k, {0, 0, 0, 1}), pad(v, {0, 0, 0, 1}), options);
}

Tensor attend_in_group(const Call& c, const SequenceGroup& group, const Tensor& q, const Tensor& k,
                       const Tensor& v) {
  AttentionOptions options{.is_causal = c.flag("causal", true),
                           .scale = attention_scale(c, q),
                           .enable_gqa = true,
                           .causal_variant = CausalVariant::LowerRight};
  if (const int64_t window = c.integer("local_window_size", -1); window > 0)
    options.window = window;
  if (const double cap = c.real("softcap", 0); cap > 0) options.softcap = cap;
  // A causal mask already hides the padding at the end of a prompt from every real token.
  const int64_t keys = options.is_causal ? k.size(2) : group.length;
  if (c.has(kScoreBias)) {
    const Tensor bias = c[kScoreBias];
    check_rank(bias, 4, 4, "the attention bias");
    options.attn_mask = (bias.size(0) == 1 ? bias : group.of(bias)).narrow(3, 0, keys);
  }
  if (c.has(kSinks) || c.integer("smooth_softmax", 0) == 1)
    return attend_with_sinks(c, q, k.narrow(2, 0, keys), v.narrow(2, 0, keys), options);
  return scaled_dot_product_attention(q, k.narrow(2, 0, keys), v.narrow(2, 0, keys), options);
}

std::vector<SequenceGroup> sequence_groups(const Call& c, const Tensor& q, int64_t total) {
  const Shape lasts = c.ints(kLastPositions);
  check_count(lasts.size(), positive(q.size(0), "the batch's size"), "seqlens_k");
  // The first prompt is padded at its end. Every later step fills all of its tokens.
  const bool is_first = total == q.size(2);
  std::vector<SequenceGroup> groups;
  for (int64_t i = 0; i < q.size(0); ++i) {
    if (lasts[i] < (is_first ? 0 : q.size(2) - 1) || lasts[i] >= total) {
      fail(ErrorKind::Value, "seqlens_k is {}, with {} new tokens and a total length of {}",
           lasts[i], q.size(2), total);
    }
    if (i == 0 || lasts[i] != lasts[i - 1])
      groups.push_back({i, 0, is_first ? 0 : lasts[i] + 1 - q.size(2), lasts[i] + 1});
    ++groups.back().count;
  }
  return groups;
}

/// The positions for RoPE, or the first of them. A first prompt uses only the first that is given.
Tensor places_of(const Call& c, const SequenceGroup& group, bool is_first) {
  if (!c.has(kPositions)) return tensor(group.past, {.device = Device::cpu()});
  return is_first ? c[kPositions].flatten()[0] : group.of(c[kPositions]);
}

/// The queries, keys and values in heads, which the first input may hold side by side.
std::vector<Tensor> grouped_heads(const Call& c) {
  const int64_t heads = positive(c.attribute<int64_t>("num_heads"), "num_heads");
  const int64_t kv_heads = positive(c.attribute<int64_t>("kv_num_heads"), "kv_num_heads");
  if (c.has(1))
    return {split_into_heads(c[0], heads), split_into_heads(c[1], kv_heads),
            split_into_heads(c[2], kv_heads)};
  return split_into_heads(c[0], checked_add(heads, checked_mul(2, kv_heads)))
      .split_with_sizes({heads, kv_heads, kv_heads}, 1);
}

Values group_query_attention(const Call& c) {
  const std::vector<Tensor> parts = grouped_heads(c);
  const auto total = c.given(kTotalLength).item<int64_t>();
  // The past may be a buffer for the longest sequence, and the present is then as long.
  const int64_t capacity = std::max(total, c.has(kPastKeys) ? c[kPastKeys].size(2) : 0);
  std::array<std::vector<Tensor>, 3> results;
  for (const SequenceGroup& group : sequence_groups(c, parts[0], total)) {
    const auto positioned = [&](const Tensor& x) {
      if (!c.flag("do_rotary")) return group.of(x);
      return rotated_at(c, group.of(x), places_of(c, group, total == x.size(2)), kCosines,
                        c[kCosines].size(-1), c.flag("rotary_interleaved"));
    };
    const auto after_past = [&](const Tensor& x, std::size_t past) {
      return group.past == 0 ? x : cat({group.of(c[past]).narrow(2, 0, group.past), x}, 2);
    };
    const Tensor k = after_past(positioned(parts[1]), kPastKeys);
    const Tensor v = after_past(group.of(parts[2]), kPastValues);
    results[0].push_back(merge_heads(attend_in_group(c, group, positioned(parts[0]), k, v)));
    results[1].push_back(padded(k, {0, 0}, {capacity - k.size(2), 0}));
    results[2].push_back(padded(v, {0, 0}, {capacity - v.size(2), 0}));
  }
  Values outputs;
  for (const std::vector<Tensor>& list : results)
    outputs.emplace_back(list.size() == 1 ? list[0] : cat(list));
  return outputs;
}

}  // namespace

Operators contrib_decoding_operators() {
  return {
      // ONNX Runtime never reads this operator's scale.
      {"com.microsoft.RotaryEmbedding", 4,
       "interleaved is_packed_batching=0 num_heads rotary_embedding_dim scale", rotary_embedding},
      {"com.microsoft.GroupQueryAttention", 12,
       "causal do_rotary k_quant_type=NONE kv_cache_bit_width=0 kv_num_heads local_window_size "
       "num_heads qk_output=0 rotary_interleaved scale sliding_window_cache=0 smooth_softmax "
       "softcap v_quant_type=NONE",
       group_query_attention},
  };
}

}  // namespace wick::onnx
