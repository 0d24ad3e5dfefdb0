// Attention
#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

namespace wick {

/// Which corner of the attention matrix a causal mask is aligned to. With `LowerRight`, the last
/// query attends to every key, which is what decoding with a KV cache needs.
enum class CausalVariant : std::uint8_t { UpperLeft = 0, LowerRight = 1 };

struct AttentionOptions {
  /// A bool mask that is true where a query may attend to a key, or a float mask that is added to
  /// the scores.
  OptionalTensor attn_mask = {};
  /// The probability of dropout on the attention weights.
  double dropout_p = 0;
  /// Applies a causal mask, in addition to any `attn_mask`.
  bool is_causal = false;
  /// Scales the scores. The default is 1 over the square root of the head size.
  std::optional<double> scale = {};
  /// Grouped-query attention (GQA): the keys and values may have fewer heads than the queries.
  bool enable_gqa = false;
  /// Which corner the causal mask and the window are aligned with, where the queries and keys
  /// differ in number.
  CausalVariant causal_variant = CausalVariant::UpperLeft;
  std::optional<Generator> generator = {};
  /// A sliding window: a query attends only to keys at a distance of less than this from its own
  /// position, on both sides unless `is_causal` is set. `causal_variant` aligns the positions.
  std::optional<std::int64_t> window = {};
  /// Each scaled score becomes `softcap * tanh(score / softcap)`, before the mask is added.
  std::optional<double> softcap = {};
};

/// `matmul(softmax(matmul(query, key.mT()) * scale + mask), value)`, for inputs of
/// [..., heads, tokens, head size]. A query whose keys are all masked gives 0.
WICK_OP(scaled_dot_product_attention, lower)
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

}  // namespace wick
