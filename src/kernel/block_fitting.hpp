// Chooses the scale of a group of weights, by a search for the least weighted squared error.
#pragma once

#include <cstdint>

namespace wick::kernel {

/// A weight is `scale * level - minimum`.
struct AffineFit {
  float scale;
  float minimum;
};

/// For 32 weights and levels from 0 to `top`. The minimum is never negative.
AffineFit fit_affine(const float* weights, int top);

/// For 16 weights and levels from -32 to 31.
float fit_symmetric(const float* weights);

/// For 32 weights and `kNonLinearLevels`.
float fit_non_linear(const float* weights);

/// The index of the one of `kNonLinearLevels` that is nearest to `x`.
std::uint8_t nearest_non_linear(float x);

/// The value of the greatest magnitude, with its sign.
float signed_extreme(const float* values, int count);

/// 1 / x, or 0 where that is not finite.
float inverse_or_zero(float x);

}  // namespace wick::kernel
