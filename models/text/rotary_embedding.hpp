// Rotary position embeddings (RoPE), in the "rotate half" layout of transformers.
#pragma once

#include <wick/models/llama.hpp>

#include <cstdint>

namespace wick::models {

/// The angle for each step in position, for each of a head's features. Those of the first half are
/// negated, which saves `RotaryEmbedding` from negating half of its input.
Tensor rotary_frequencies(const RopeParameters& rope, std::int64_t head_dim, Device device);

/// Rotates each pair of features i and i + head_dim / 2 by an angle that grows with the position.
class RotaryEmbedding {
 public:
  /// `positions` are [batch or 1, tokens].
  RotaryEmbedding(const Tensor& frequencies, const Tensor& positions);

  /// Rotates queries or keys of [batch, heads, tokens, head_dim]. The result is float32 or wider.
  [[nodiscard]] Tensor operator()(const Tensor& x) const;

 private:
  Tensor cos_;
  Tensor sin_;
};

}  // namespace wick::models
