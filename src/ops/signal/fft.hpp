// The discrete Fourier transform along one dimension, on the FFT kernel.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <optional>

namespace wick {

struct FourierOptions {
  bool inverse = false;
  /// Makes the inverse transform real, with this many samples. The input then has only the first
  /// `real_length / 2 + 1` frequencies.
  std::optional<std::int64_t> real_length = {};
  /// Multiplies the result. Neither direction is normalised otherwise.
  double scale = 1;
  /// Whether a real input of n samples gives all n frequencies, and not just the first n / 2 + 1.
  bool two_sided = false;
  std::int64_t dim = -1;
};

/// Throws unless the floats or complex numbers of `x` are on the CPU, and not in half precision.
void check_transformable(const Tensor& x);

/// Transforms an `x` that `check_transformable` accepts. Its dimension must have an element, and
/// the inverse transform needs complex numbers.
Tensor fourier_transform(const Tensor& x, const FourierOptions& options = {});

}  // namespace wick
