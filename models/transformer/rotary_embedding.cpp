#include "models/transformer/rotary_embedding.hpp"

#include <wick/from_values.hpp>
#include <wick/operators.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <vector>

#include "models/transformer/precision.hpp"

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

/// Rotates `Lanes` features, and their partners `pairs` further on, in place. With a fixed count,
/// and all loads before the stores, compilers vectorise it even at -O2.
template <int Lanes>
void rotate_lanes(float* x, const float* cos, const float* sin, int64_t pairs) {
  std::array<float, Lanes> first{};
  std::array<float, Lanes> second{};
  for (int i = 0; i < Lanes; ++i) {
    first[i] = x[i] * cos[i] - x[pairs + i] * sin[i];
    second[i] = x[pairs + i] * cos[i] + x[i] * sin[i];
  }
  std::memcpy(x, first.data(), sizeof(first));
  std::memcpy(x + pairs, second.data(), sizeof(second));
}

void rotate_head(float* x, const float* cos, const float* sin, int64_t pairs) {
  int64_t i = 0;
  for (; i + 4 <= pairs; i += 4) rotate_lanes<4>(x + i, cos + i, sin + i, pairs);
  for (; i < pairs; ++i) rotate_lanes<1>(x + i, cos + i, sin + i, pairs);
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

Tensor RotaryEmbedding::rotate_tokens(const Tensor& x) const {
  if (!x.device().is_cpu() || x.stride(2) != 1 || !cos_.is_contiguous() || !sin_.is_contiguous())
    return (*this)(x.transpose(0, 1).unsqueeze(0)).squeeze(0).transpose(0, 1);
  // One pass replaces five strided ops, whose overhead is a large part of a small model's token.
  Tensor y = at_least_float32(x);
  const int64_t pairs = cos_.size(3) / 2;
  const int64_t heads = y.size(1);
  const int64_t token_stride = y.stride(0);
  const int64_t head_stride = y.stride(1);
  auto* const data = y.strided_data_ptr<float>();
  // The second half of each row of the tables has the angles that are not negated.
  const float* const cos = cos_.const_data_ptr<float>() + pairs;
  const float* const sin = sin_.const_data_ptr<float>() + pairs;
  for (int64_t token = 0; token < y.size(0); ++token) {
    for (int64_t head = 0; head < heads; ++head) {
      rotate_head(data + token * token_stride + head * head_stride, cos + 2 * pairs * token,
                  sin + 2 * pairs * token, pairs);
    }
  }
  return y;
}

}  // namespace wick::models
