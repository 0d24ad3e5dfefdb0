// The level-3 BLAS of the decompositions: GEMM and TRSM on submatrices, and copies. A matrix that
// is written must have contiguous rows. The others may have any strides.
#pragma once

#include "cpu/linalg/submatrix.hpp"

namespace wick::cpu::linalg {

template <class T>
void copy(const Submatrix<T>& to, const Submatrix<T>& from);

enum class Update : std::uint8_t {
  Assign,
  Subtract,
  /// For a square c, as in SYRK. It leaves unspecified values below the diagonal.
  SubtractUpper
};

/// c = a × b, or c -= a × b.
template <class T>
void multiply(const Submatrix<T>& c, const Submatrix<T>& a, const Submatrix<T>& b, Update update);

struct Triangle {
  bool upper;
  /// The diagonal counts as all ones, and is not read.
  bool unit = false;
};

/// Replaces b with the solution of a × X = b.
template <class T>
void solve_triangular(const Submatrix<T>& a, Triangle triangle, const Submatrix<T>& b);

/// Where a recursive algorithm cuts `count` rows or columns: near the middle, at a whole vector.
constexpr int64_t first_half(int64_t count) { return round_up(count / 2, 16); }

}  // namespace wick::cpu::linalg
