// Initialisers. Each fills a tensor in place, unrecorded, and returns it. A weight's fans are its
// second and its first size, each times the product of the rest.
#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn::init {

/// What follows a layer. `Linear` stands for nothing, after a convolution too.
enum class Nonlinearity : std::uint8_t {
  Linear = 0,
  Sigmoid = 1,
  Tanh = 2,
  ReLU = 3,
  LeakyReLU = 4,
  SELU = 5
};

/// Whether the variance is kept on the way forward or backward.
enum class FanMode : std::uint8_t { FanIn = 0, FanOut = 1 };

struct UniformOptions {
  double a = 0;
  double b = 1;
  std::optional<Generator> generator = {};
};

struct NormalOptions {
  double mean = 0;
  double std = 1;
  std::optional<Generator> generator = {};
};

struct TruncNormalOptions {
  double mean = 0;
  double std = 1;
  /// The bounds, as values and not as deviations.
  double a = -2;
  double b = 2;
  std::optional<Generator> generator = {};
};

struct DiracOptions {
  std::int64_t groups = 1;
};

struct GainOptions {
  double gain = 1;
  std::optional<Generator> generator = {};
};

struct KaimingOptions {
  /// The negative slope, for `LeakyReLU`.
  double a = 0;
  FanMode mode = FanMode::FanIn;
  Nonlinearity nonlinearity = Nonlinearity::LeakyReLU;
  std::optional<Generator> generator = {};
};

/// The factor that makes up for a nonlinearity. `param` is the negative slope of `LeakyReLU`.
[[nodiscard]] WICK_API double calculate_gain(Nonlinearity nonlinearity, double param = 0.01);

WICK_API Tensor uniform_(const Tensor& x, const UniformOptions& options = {});
WICK_API Tensor normal_(const Tensor& x, const NormalOptions& options = {});
/// Normal draws that lie within [a, b].
WICK_API Tensor trunc_normal_(const Tensor& x, const TruncNormalOptions& options = {});

WICK_API Tensor constant_(const Tensor& x, Scalar value);
WICK_API Tensor ones_(const Tensor& x);
WICK_API Tensor zeros_(const Tensor& x);
/// The identity, for a matrix.
WICK_API Tensor eye_(const Tensor& x);
/// The identity, for the weight of a convolution.
WICK_API Tensor dirac_(const Tensor& x, const DiracOptions& options = {});

/// With the deviation `gain * sqrt(2 / (fan_in + fan_out))`.
WICK_API Tensor xavier_uniform_(const Tensor& x, const GainOptions& options = {});
WICK_API Tensor xavier_normal_(const Tensor& x, const GainOptions& options = {});
/// With the deviation `gain / sqrt(fan)`.
WICK_API Tensor kaiming_uniform_(const Tensor& x, const KaimingOptions& options = {});
WICK_API Tensor kaiming_normal_(const Tensor& x, const KaimingOptions& options = {});

/// `gain` times a random matrix whose rows, or else its columns, are orthonormal. The dimensions
/// after the first count as one.
WICK_API Tensor orthogonal_(const Tensor& x, const GainOptions& options = {});

}  // namespace wick::nn::init
