// The packed layout of a GEMM's B operand. B is cut into panels of NR columns, and each panel is
// stored row after row, so that the micro-kernel reads it as one sequential stream of vectors.
#pragma once

#include <algorithm>

#include "cpu/simd/routines.hpp"

namespace wick::cpu {

/// A read-only matrix with any strides, in elements.
template <class T>
struct Matrix {
  const T* data;
  int64_t row_stride;
  int64_t column_stride;

  [[nodiscard]] Matrix at(int64_t row, int64_t column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
};

/// A matrix as panels of NR columns. Each row of a panel is a whole number of vectors.
template <class T>
struct Panels {
  T* data;
  int64_t row_stride;
  int64_t panel_stride;

  /// The layout of a packed matrix of that size at `data`. It copies nothing: `pack` does that.
  static Panels packed(T* data, int64_t rows, int64_t columns) {
    const int64_t width = std::min(routines<T>().nr, round_up(columns, routines<T>().lanes));
    return {data, width, rows * width};
  }

  /// The elements that `packed` needs, rounded up to whole cache lines so that packs can follow
  /// each other.
  static int64_t packed_size(int64_t rows, int64_t columns) {
    const int64_t panels = ceil_div(columns, routines<T>().nr);
    return round_up(panels * packed(nullptr, rows, columns).panel_stride, 16);
  }

  /// Reads an unpacked matrix as panels. Its rows must be contiguous, and a whole number of
  /// vectors.
  static Panels in_place(const Matrix<T>& matrix) {
    return {const_cast<T*>(matrix.data), matrix.row_stride, routines<T>().nr};
  }

  /// `column` must be a multiple of NR.
  [[nodiscard]] Panels at(int64_t row, int64_t column) const {
    return {data + column / routines<T>().nr * panel_stride + row * row_stride, row_stride,
            panel_stride};
  }

  /// Copies `matrix` into the panels, and pads the last panel's rows with zeros.
  void pack(const Matrix<T>& matrix, int64_t rows, int64_t columns) const {
    const Routines<T>& simd = routines<T>();
    for (int64_t column = 0; column < columns; column += simd.nr) {
      const int64_t width = std::min(simd.nr, columns - column);
      T* to = at(0, column).data;
      const Matrix<T> from = matrix.at(0, column);
      if (from.column_stride == 1) {
        simd.pack_rows(to, row_stride, from.data, from.row_stride, rows, width);
        continue;
      }
      // The lanes past the edge never reach C, but a stray denormal in them would slow the FMAs.
      for (int64_t row = 0; width % simd.lanes != 0 && row < rows; ++row)
        std::fill(to + row * row_stride + width,
                  to + row * row_stride + round_up(width, simd.lanes), T(0));
      if (from.row_stride == 1) {
        simd.transpose(to, row_stride, from.data, from.column_stride, width, rows);
        continue;
      }
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < width; ++i) to[row * row_stride + i] = *from.at(row, i).data;
      }
    }
  }
};

}  // namespace wick::cpu
