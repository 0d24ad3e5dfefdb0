#include "models/transformer/rotary_embedding.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace wick::models {
namespace {

using std::int64_t;

constexpr double kFullTurn = 2 * std::numbers::pi;

/// Dynamic NTK scaling raises the base as the sequence outgrows the original length.
double rope_base(const RopeSpec& rope, int64_t length) {
  if (rope.scaling != RopeScaling::Dynamic || length <= rope.original_length) return rope.theta;
  const double stretch = static_cast<double>(length) / static_cast<double>(rope.original_length);
  const auto dim = static_cast<double>(rope.dim);
  return rope.theta * std::pow(rope.factor * stretch - (rope.factor - 1), dim / (dim - 2));
}

/// How much of its own frequency pair i keeps under YaRN: all if it turns `beta_fast` times in the
/// original length, none if it turns `beta_slow` times, and a linear ramp between.
double kept_by_yarn(const RopeSpec& rope, int64_t i) {
  const auto dim = static_cast<double>(rope.dim);
  const auto pair_that_turns = [&](double turns) {
    return dim * std::log(static_cast<double>(rope.original_length) / (turns * kFullTurn)) /
           (2 * std::log(rope.theta));
  };
  double low = pair_that_turns(rope.beta_fast);
  double high = pair_that_turns(rope.beta_slow);
  low = std::max(rope.truncate ? std::floor(low) : low, 0.0);
  high = std::min(rope.truncate ? std::ceil(high) : high, dim - 1);
  return 1 - (static_cast<double>(i) - low) / (high == low ? 0.001 : high - low);
}

/// Linear scaling divides every frequency by the factor. Llama 3's and YaRN divide the low ones,
/// keep the high ones, and interpolate between them. LongRoPE has a factor for each.
double scaled_frequency(const RopeSpec& rope, int64_t length, int64_t i, double frequency) {
  const auto keeping = [&](double share) {
    return std::lerp(frequency / rope.factor, frequency, std::clamp(share, 0.0, 1.0));
  };
  switch (rope.scaling) {
    case RopeScaling::Linear: return keeping(0);
    case RopeScaling::Llama3: {
      const double turns = static_cast<double>(rope.original_length) * frequency / kFullTurn;
      return keeping((turns - rope.low_freq_factor) /
                     (rope.high_freq_factor - rope.low_freq_factor));
    }
    case RopeScaling::Yarn: return keeping(kept_by_yarn(rope, i));
    case RopeScaling::LongRope:
      return frequency / (length > rope.original_length ? rope.long_factor : rope.short_factor)[i];
    case RopeScaling::None:
    case RopeScaling::Dynamic: break;
  }
  return frequency;
}

}  // namespace

Tensor rotary_frequencies(const RopeSpec& rope, int64_t length, std::optional<Device> device) {
  const int64_t pairs = rope.dim / 2;
  const double base = rope_base(rope, length);
  std::vector<float> frequencies(rope.dim);
  for (int64_t i = 0; i < pairs; ++i) {
    // This rounds to float32 where transformers does, because a large position magnifies the last
    // bit.
    const float exponent = static_cast<float>(2 * i) / static_cast<float>(rope.dim);
    const float plain = 1 / static_cast<float>(std::pow(base, double{exponent}));
    frequencies[pairs + i] = static_cast<float>(scaled_frequency(rope, length, i, plain));
    frequencies[i] = -frequencies[pairs + i];
  }
  return tensor(frequencies, {.device = device});
}

RotaryEmbedding::RotaryEmbedding(const Tensor& frequencies, const Tensor& positions,
                                 double factor) {
  const Tensor angles = positions.unsqueeze(1).unsqueeze(3) * frequencies.to(positions.device());
  cos_ = factor == 1 ? cos(angles) : cos(angles) * factor;
  sin_ = factor == 1 ? sin(angles) : sin(angles) * factor;
}

Tensor RotaryEmbedding::operator()(const Tensor& x) const {
  const int64_t dim = cos_.size(3);
  const auto rotated = [&](const Tensor& part) {
    return part * cos_ + roll(part, dim / 2, 3) * sin_;
  };
  if (dim == x.size(3)) return rotated(x);
  return cat({rotated(x.narrow(3, 0, dim)), x.narrow(3, dim, x.size(3) - dim)}, 3);
}

}  // namespace wick::models
