// Rotary position embeddings.
#pragma once

#include <wick/models/llama.hpp>

#include <cstdint>

namespace wick::models {

/// The angle for each step in position, for each of a head's `head_dim` features. Those of the
/// first half are negative, which spares `RotaryEmbedding` a change of sign.
Tensor rotary_frequencies(const RopeParameters& rope, std::int64_t head_dim, Device device);

/// Turns each feature of a head's first half with its match in the second.
class RotaryEmbedding {
 public:
  /// `positions` are [batch or 1, tokens].
  RotaryEmbedding(const Tensor& frequencies, const Tensor& positions);

  /// Of [batch, heads, tokens, width]. The result is float32 or wider.
  [[nodiscard]] Tensor operator()(const Tensor& x) const;

 private:
  Tensor cos_;
  Tensor sin_;
};

}  // namespace wick::models
