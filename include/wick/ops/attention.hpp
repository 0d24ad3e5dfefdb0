// Attention
#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

namespace wick {

/// Which corner a causal mask's diagonal starts from. `LowerRight` lets the last query see every
/// key, as new tokens beside a key-value cache need.
enum class CausalVariant : std::uint8_t { UpperLeft = 0, LowerRight = 1 };

struct AttentionOptions {
  /// Bools that say which keys a query sees, or floats that are added to the scores.
  OptionalTensor attn_mask = {};
  double dropout_p = 0;
  /// It applies on top of any mask.
  bool is_causal = false;
  /// The default is one over the square root of a query's width.
  std::optional<double> scale = {};
  /// Lets the keys and values have fewer heads, each of which serves a group of the queries'.
  bool enable_gqa = false;
  CausalVariant causal_variant = CausalVariant::UpperLeft;
  std::optional<Generator> generator = {};
};

/// `softmax(query * key.mT() * scale + mask) * value`, over [..., heads, tokens, width]. A query
/// that sees no key gives 0.
WICK_OP(scaled_dot_product_attention, lower)
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {});

}  // namespace wick
