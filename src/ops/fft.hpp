// The discrete Fourier transform, on the FFT kernel.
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
};

/// Transforms along the last dimension, in single or double precision, on the CPU. A real input of
/// n samples gives its first n / 2 + 1 frequencies. There is no gradient.
Tensor fourier_transform(const Tensor& x, const FourierOptions& options = {});

}  // namespace wick
