// The SIMD routines of the FFT. They work on two layouts of complex numbers:
//
// - A row is one signal, with each real part followed by its imaginary part.
// - A bundle is one signal for each SIMD lane. Each of its elements is a vector of real parts and
//   then a vector of imaginary parts. So a butterfly needs no shuffle, whatever its radix.
#pragma once

#include <complex>
#include <cstdint>

namespace wick::cpu {

/// The largest prime with a butterfly. Its cost for each element grows with the radix, and near
/// here it reaches that of Bluestein's algorithm.
constexpr int kLargestRadix = 61;

/// One pass of a Stockham FFT, with decimation in frequency. For each j < `groups` and q <
/// `stride`, it transforms the elements q + stride * (j + groups * r), for r < `radix`. Output k
/// is multiplied by a twiddle factor, and becomes the element q + stride * (radix * j + k).
template <class T>
struct FftPass {
  /// 2, 4 or an odd number.
  int radix;
  std::int64_t groups;
  std::int64_t stride;
  /// The factors for k = 1 to radix - 1, for each j.
  const std::complex<T>* twiddles;
  /// The `radix` roots of unity.
  const std::complex<T>* roots;
};

/// Factors for each element of a signal, which the inverse transform conjugates.
template <class T>
struct FftFactors {
  const std::complex<T>* values;
  std::int64_t count;
  bool conjugated;
};

/// The routines that exist for rows and for bundles.
template <class T>
struct FftLayoutRoutines {
  /// x[k] *= factors[k].
  void (*multiply)(T* x, const FftFactors<T>& factors);
  /// y[k] = m + factors[k] * (x[k] - m), where m is conj(x[half - k]). This turns the transform of
  /// n / 2 packed pairs into that of n real samples, and back.
  void (*untangle)(T* y, const T* x, std::int64_t half, const FftFactors<T>& factors);
};

/// Up to one vector's worth of adjacent columns of a matrix, whose rows are `stride` complex
/// numbers apart.
struct FftColumns {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
};

template <class T>
struct FftRoutines {
  void (*pass)(T* y, const T* x, const FftPass<T>& pass, bool inverse);
  FftLayoutRoutines<T> rows;
  FftLayoutRoutines<T> bundles;
  /// These copy between the columns of a matrix and a bundle. Spare lanes get zeros.
  void (*bundle_columns)(T* bundle, const T* matrix, const FftColumns& columns);
  void (*unbundle_columns)(T* matrix, const T* bundle, const FftColumns& columns);
  /// x[k] *= factors[k], where each lane has factors of its own, so that they are a bundle too.
  void (*multiply_lanes)(T* x, const T* factors, std::int64_t count, bool conjugated);
};

template <class T>
const FftRoutines<T>& fft_routines();

}  // namespace wick::cpu
