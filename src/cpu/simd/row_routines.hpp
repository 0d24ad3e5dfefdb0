// The SIMD routines of the decompositions: the level-2 BLAS that their panels need, and Givens
// rotations. Each works on the contiguous rows of a matrix.
#pragma once

#include <complex>
#include <cstdint>
#include <span>

namespace wick::cpu {

template <class T>
struct RowBlock {
  T* data;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t stride;
};

/// Turns two neighbouring rows x and y into cosine * x + sine * y and cosine * y - sine * x.
template <class T>
struct Givens {
  T cosine;
  T sine;
};

/// Rotations of the rows `first` and `first` + 1, then of the next pair, and so on up to `last`.
template <class T>
struct Sweep {
  const Givens<T>* rotations;
  std::int64_t first;
  std::int64_t last;
};

template <class T>
struct RowRoutines {
  /// y[i] = the sum of a[i][j] * conj(x[j]).
  void (*dots)(T* y, RowBlock<T> a, const T* x);
  /// y = (y - the sum of factors[i] * a[i]) / divisor. The terms are taken in order.
  void (*subtract)(T* y, RowBlock<T> a, const T* factors, T divisor);
  /// a[i] -= tau * dot * v, where dot is as in `dots`.
  void (*reflect)(RowBlock<T> a, const T* v, T tau);
  /// y += H conj(x), where the Hermitian H is zero but for the upper trapezoid of `a`, and its
  /// mirror image.
  void (*hermitian_product)(T* y, RowBlock<T> a, const T* x);
  /// The position of the first element of the largest magnitude. A complex number's magnitude is
  /// |re| + |im|, as in LAPACK.
  std::int64_t (*largest)(const T* x, std::int64_t count);
};

template <class T>
struct RotationRoutines {
  /// The columns of a strip, which is stored row after row.
  std::int64_t width;
  void (*rotate)(T* strip, std::span<const Sweep<T>> sweeps);
};

template <class T>
const RowRoutines<T>& row_routines();
template <>
const RowRoutines<float>& row_routines();
template <>
const RowRoutines<double>& row_routines();
/// These are plain loops, in linalg/complex_rows.cpp.
template <>
const RowRoutines<std::complex<double>>& row_routines();

template <class T>
const RotationRoutines<T>& rotation_routines();
template <>
const RotationRoutines<float>& rotation_routines();
template <>
const RotationRoutines<double>& rotation_routines();

}  // namespace wick::cpu
