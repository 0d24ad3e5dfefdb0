#include "models/text/rotary_embedding.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace wick::models {
namespace {

/// Applies RoPE scaling. Linear scaling divides every frequency by the factor. Llama 3's divides
/// the low frequencies, keeps the high ones, and interpolates between them.
double scaled(const RopeParameters& rope, double frequency) {
  if (rope.rope_type == RopeType::Default) return frequency;
  if (rope.rope_type == RopeType::Linear) return frequency / rope.factor;
  const double turns = static_cast<double>(rope.original_max_position_embeddings) * frequency /
                       (2 * std::numbers::pi);
  const double kept =
      (turns - rope.low_freq_factor) / (rope.high_freq_factor - rope.low_freq_factor);
  return std::lerp(frequency / rope.factor, frequency, std::clamp(kept, 0.0, 1.0));
}

}  // namespace

Tensor rotary_frequencies(const RopeParameters& rope, std::int64_t head_dim, Device device) {
  std::vector<float> frequencies(head_dim);
  for (std::int64_t i = 0; i < head_dim / 2; ++i) {
    // This rounds to float32 where transformers does, because a large position magnifies the last
    // bit.
    const float exponent = static_cast<float>(2 * i) / static_cast<float>(head_dim);
    const float plain = 1 / static_cast<float>(std::pow(rope.rope_theta, double{exponent}));
    frequencies[head_dim / 2 + i] = static_cast<float>(scaled(rope, plain));
    frequencies[i] = -frequencies[head_dim / 2 + i];
  }
  return tensor(frequencies, {.device = device});
}

RotaryEmbedding::RotaryEmbedding(const Tensor& frequencies, const Tensor& positions) {
  const Tensor angles = positions.unsqueeze(1).unsqueeze(3) * frequencies.to(positions.device());
  cos_ = cos(angles);
  sin_ = sin(angles);
}

Tensor RotaryEmbedding::operator()(const Tensor& x) const {
  return x * cos_ + roll(x, x.size(3) / 2, 3) * sin_;
}

}  // namespace wick::models
