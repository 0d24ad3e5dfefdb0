// Rotary position embeddings (RoPE), in the "rotate half" layout of transformers.
#pragma once

#include <cstdint>

#include "models/transformer/spec.hpp"

namespace wick::models {

/// Whether the frequencies change once a sequence is longer than `rope.original_length`.
inline bool depends_on_length(const RopeSpec& rope) {
  return rope.scaling == RopeScaling::Dynamic || rope.scaling == RopeScaling::LongRope;
}

/// The angle for each step in position, for each rotated feature, in a sequence of `length` tokens.
/// Those of the first half are negated, which saves `RotaryEmbedding` from negating half its input.
Tensor rotary_frequencies(const RopeSpec& rope, std::int64_t length, std::optional<Device> device);

/// Rotates each pair of features i and i + dim / 2 by an angle that grows with the position.
class RotaryEmbedding {
 public:
  /// `positions` are [batch or 1, tokens], and `frequencies` are [dim] or [tokens, dim]. The result
  /// is scaled by `factor`.
  RotaryEmbedding(const Tensor& frequencies, const Tensor& positions, double factor = 1);

  /// Rotates queries or keys of [batch, heads, tokens, head_dim]. The result is float32 or wider.
  [[nodiscard]] Tensor operator()(const Tensor& x) const;
  /// Rotates one row's [tokens, heads, head_dim], without a gradient. It may overwrite `x`.
  [[nodiscard]] Tensor rotate_tokens(const Tensor& x) const;

 private:
  Tensor cos_;
  Tensor sin_;
};

}  // namespace wick::models
