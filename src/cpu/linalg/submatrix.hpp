// The view of a matrix that the decompositions work on. They are written once for float, double
// and std::complex<double>, and keep each vector that they work along in a contiguous row.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <optional>

#include "cpu/allocator.hpp"
#include "cpu/simd/row_routines.hpp"

namespace wick::cpu::linalg {

using Complex = std::complex<double>;

/// Calls `X` with each type that the decompositions are compiled for.
#define WICK_LINALG_TYPES(X) X(float) X(double) X(Complex)

template <class T>
constexpr bool kIsComplex = std::same_as<T, Complex>;

template <class T>
using RealOf = std::conditional_t<kIsComplex<T>, double, T>;

/// The number of reals in an element.
template <class T>
constexpr int64_t kParts = kIsComplex<T> ? 2 : 1;

/// Unlike `std::conj`, it keeps a real number real.
template <class T>
T conjugate(T x) {
  if constexpr (kIsComplex<T>) return std::conj(x);
  return x;
}

template <class T>
struct Submatrix {
  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride = 1;
  /// Only the functions of products.hpp take a conjugated view, or one whose rows have gaps.
  bool conjugated = false;

  T& operator()(int64_t row, int64_t column) const {
    return data[row * row_stride + column * column_stride];
  }
  /// The address of an element, which may lie just outside the matrix.
  [[nodiscard]] T* at(int64_t row, int64_t column = 0) const {
    return data + row * row_stride + column * column_stride;
  }
  [[nodiscard]] T value(int64_t row, int64_t column) const {
    return conjugated ? conjugate(*at(row, column)) : *at(row, column);
  }

  [[nodiscard]] Submatrix part(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {at(row, column), height, width, row_stride, column_stride, conjugated};
  }
  /// All from that element on, to the right and down.
  [[nodiscard]] Submatrix from(int64_t row, int64_t column) const {
    return part(row, column, rows - row, columns - column);
  }
  [[nodiscard]] Submatrix transposed() const {
    return {data, columns, rows, column_stride, row_stride, conjugated};
  }
  [[nodiscard]] Submatrix adjoint() const {
    return {data, columns, rows, column_stride, row_stride, kIsComplex<T> && !conjugated};
  }
  /// The same rows, with two columns for each complex one.
  [[nodiscard]] Submatrix<RealOf<T>> as_real() const {
    return {reinterpret_cast<RealOf<T>*>(data), rows, columns * kParts<T>, row_stride * kParts<T>};
  }
  operator RowBlock<T>() const { return {data, rows, columns, row_stride}; }
};

/// Uninitialised memory, which is on the stack if it is small. In a batch of small matrices, the
/// threads would otherwise queue at the allocator.
template <class T>
class Scratch : detail::Pinned {
 public:
  explicit Scratch(int64_t count) {
    if (checked_mul(count, sizeof(T)) > kStackBytes) large_.emplace(count);
  }

  [[nodiscard]] T* memory() {
    return large_ ? large_->data() : reinterpret_cast<T*>(small_.data());
  }

 private:
  static constexpr int64_t kStackBytes = 4096;

  alignas(64) std::array<std::byte, kStackBytes> small_;
  std::optional<Buffer<T>> large_;
};

/// An uninitialised row-major matrix.
template <class T>
class Workspace : Scratch<T>, public Submatrix<T> {
 public:
  Workspace(int64_t rows, int64_t columns)
      : Scratch<T>(checked_mul(rows, stride_for(columns))),
        Submatrix<T>{Scratch<T>::memory(), rows, columns, stride_for(columns)} {}

 private:
  /// Long rows take an odd number of cache lines, so that a column spreads over all cache sets.
  static int64_t stride_for(int64_t columns) {
    constexpr int64_t kLine = 64 / sizeof(T);
    return columns <= 4 * kLine ? columns : (ceil_div(columns, kLine) | 1) * kLine;
  }
};

}  // namespace wick::cpu::linalg
