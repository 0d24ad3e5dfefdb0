// Initialisers. Each fills a tensor in place, without recording a gradient. A weight's fan-in and
// fan-out are its second and its first size, each times the product of the remaining sizes.
#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn::init {

/// The activation that follows a layer. `Linear` stands for none.
enum class Nonlinearity : std::uint8_t {
  Linear = 0,
  Sigmoid = 1,
  Tanh = 2,
  ReLU = 3,
  LeakyReLU = 4,
  SELU = 5
};

/// Whether an initialiser preserves the variance of the forward pass or of the backward pass.
enum class FanMode : std::uint8_t { FanIn = 0, FanOut = 1 };

struct UniformOptions {
  /// The lower bound.
  double a = 0;
  /// The upper bound.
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
  /// The lower bound, as a value and not in standard deviations.
  double a = -2;
  /// The upper bound.
  double b = 2;
  std::optional<Generator> generator = {};
};

struct DiracOptions {
  std::int64_t groups = 1;
};

struct GainOptions {
  /// A factor that scales the random values.
  double gain = 1;
  std::optional<Generator> generator = {};
};

struct KaimingOptions {
  /// The negative slope, for a leaky ReLU.
  double a = 0;
  /// Whether the variance is divided by the fan-in or the fan-out.
  FanMode mode = FanMode::FanIn;
  /// The activation whose gain is used.
  Nonlinearity nonlinearity = Nonlinearity::LeakyReLU;
  std::optional<Generator> generator = {};
};

/// Returns the recommended gain for a nonlinearity. `param` is the negative slope of `LeakyReLU`.
[[nodiscard]] WICK_API double calculate_gain(Nonlinearity nonlinearity, double param = 0.01);

/// Fills `x` with samples from a uniform distribution.
WICK_API Tensor uniform_(const Tensor& x, const UniformOptions& options = {});

/// Fills `x` with samples from a normal distribution.
WICK_API Tensor normal_(const Tensor& x, const NormalOptions& options = {});

/// Fills `x` with samples from a normal distribution truncated to [a, b].
WICK_API Tensor trunc_normal_(const Tensor& x, const TruncNormalOptions& options = {});

/// Fills `x` with `value`.
WICK_API Tensor constant_(const Tensor& x, Scalar value);

/// Fills `x` with ones.
WICK_API Tensor ones_(const Tensor& x);

/// Fills `x` with zeros.
WICK_API Tensor zeros_(const Tensor& x);

/// Makes a matrix the identity.
WICK_API Tensor eye_(const Tensor& x);

/// Makes the weight of a convolution the identity.
WICK_API Tensor dirac_(const Tensor& x, const DiracOptions& options = {});

/// Fills a weight from a uniform distribution whose standard deviation is
/// `gain * sqrt(2 / (fan_in + fan_out))`.
WICK_API Tensor xavier_uniform_(const Tensor& x, const GainOptions& options = {});

/// Fills a weight from a normal distribution whose standard deviation is
/// `gain * sqrt(2 / (fan_in + fan_out))`.
WICK_API Tensor xavier_normal_(const Tensor& x, const GainOptions& options = {});

/// Fills a weight from a uniform distribution whose standard deviation is `gain / sqrt(fan)`.
WICK_API Tensor kaiming_uniform_(const Tensor& x, const KaimingOptions& options = {});

/// Fills a weight from a normal distribution whose standard deviation is `gain / sqrt(fan)`.
WICK_API Tensor kaiming_normal_(const Tensor& x, const KaimingOptions& options = {});

/// Fills a weight with `gain` times a random matrix whose rows, or else its columns, are
/// orthonormal. The dimensions after the first are flattened.
WICK_API Tensor orthogonal_(const Tensor& x, const GainOptions& options = {});

}  // namespace wick::nn::init
