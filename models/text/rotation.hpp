// Rotary position embeddings.
#pragma once

#include <wick/models/llama.hpp>

#include <cstdint>

namespace wick::models {

/// The angle for each step in position, for each of a head's `width` features. Those of the first
/// half are negative, which spares `Rotation` a change of sign.
Tensor rotary_frequencies(const RopeParameters& rope, std::int64_t width, Device device);

/// Turns each feature of a head's first half with its match in the second.
class Rotation {
 public:
  /// `positions` are [batch or 1, tokens].
  Rotation(const Tensor& frequencies, const Tensor& positions);

  /// Of [batch, heads, tokens, width]. The result is float32 or wider.
  [[nodiscard]] Tensor operator()(const Tensor& x) const;

 private:
  Tensor cos_;
  Tensor sin_;
};

}  // namespace wick::models
