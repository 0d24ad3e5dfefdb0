// Recursive Cholesky and LU decompositions. Each halves its columns until a panel is narrow, so
// nearly all the arithmetic is in GEMM. The panels are left-looking.
#include "cpu/linalg/elimination.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu/linalg/products.hpp"

namespace wick::cpu::linalg {
namespace {

constexpr int64_t kCholeskyPanel = 32;
/// In float32, a row of an LU panel is one cache line.
constexpr int64_t kLuPanel = 16;

template <class T>
int64_t cholesky_of_panel(const Submatrix<T>& a) {
  const auto subtract = row_routines<T>().subtract;
  std::array<T, kCholeskyPanel> factors;
  for (int64_t j = 0; j < a.rows; ++j) {
    RealOf<T> pivot = std::real(a(j, j));
    for (int64_t i = 0; i < j; ++i) {
      factors[i] = conjugate(a(i, j));
      pivot -= std::norm(factors[i]);
    }
    if (!(pivot > 0)) return j + 1;
    a(j, j) = std::sqrt(pivot);
    subtract(a.at(j, j + 1), a.part(0, j + 1, j, a.columns - j - 1), factors.data(), a(j, j));
  }
  return 0;
}

template <class T>
int64_t cholesky_by_halves(const Submatrix<T>& a) {
  if (a.rows <= kCholeskyPanel) return cholesky_of_panel(a);
  const int64_t half = first_half(a.rows);
  const Submatrix<T> corner = a.part(0, 0, half, half);
  const Submatrix<T> side = a.part(0, half, half, a.rows - half);
  if (const int64_t failed = cholesky_by_halves(corner)) return failed;
  solve_triangular(corner.adjoint(), {.upper = false}, side);
  multiply(a.from(half, half), side.adjoint(), side, Update::SubtractUpper);
  const int64_t failed = cholesky_by_halves(a.from(half, half));
  return failed == 0 ? 0 : half + failed;
}

template <class T>
struct Elimination {
  /// Factorises `count` columns, which have had the updates from all columns before `first`.
  void factorize(int64_t first, int64_t count) {
    if (count <= kLuPanel) {
      factorize_panel(first, count);
      return;
    }
    const int64_t half = first_half(count);
    factorize(first, half);
    update(first, half, count - half);
    factorize(first + half, count - half);
  }

  /// Applies `done` factorised columns from `first` on to the `count` columns that follow them.
  void update(int64_t first, int64_t done, int64_t count) const {
    const int64_t next = first + done;
    const Submatrix<T> u = a.part(first, next, done, count);
    solve_triangular(a.part(first, first, done, done), {.upper = false, .unit = true}, u);
    multiply(a.part(next, next, a.rows - next, count), a.part(next, first, a.rows - next, done), u,
             Update::Subtract);
  }

  /// The panel is transposed meanwhile, so that each of its columns is contiguous.
  void factorize_panel(int64_t first, int64_t count) {
    const RowRoutines<T>& simd = row_routines<T>();
    const Submatrix<T> panel = a.part(first, first, a.rows - first, count);
    Workspace<T> columns(count, panel.rows);
    copy(columns, panel.transposed());
    for (int64_t j = 0; j < count; ++j) {
      T* column = columns.at(j);
      const int64_t left = panel.rows - j;
      simd.subtract(column + j, columns.part(0, j, j, left), column, T(1));
      const int64_t pivot = j + (pivoting ? simd.largest(column + j, left) : 0);
      pivots[first + j] = static_cast<std::int32_t>(first + pivot + 1);
      if (pivot != j) {
        for (int64_t k = 0; k < count; ++k) std::swap(columns(k, j), columns(k, pivot));
        std::swap_ranges(a.at(first + j), a.at(first + j, a.columns), a.at(first + pivot));
      }
      if (column[j] != T(0)) {
        simd.subtract(column + j + 1, columns.part(0, j + 1, 0, left - 1), column, column[j]);
      } else if (failed == 0) {
        failed = first + j + 1;
      }
      // This is Crout's order, in which the elements of a row of U do not wait for each other.
      for (int64_t later = j + 1; later < count; ++later) {
        T sum = columns(later, j);
        for (int64_t k = 0; k < j; ++k) sum -= columns(k, j) * columns(later, k);
        columns(later, j) = sum;
      }
    }
    copy(panel, columns.transposed());
  }

  Submatrix<T> a;
  std::int32_t* pivots;
  bool pivoting;
  int64_t failed = 0;
};

}  // namespace

template <class T>
int64_t cholesky(const Submatrix<T>& a) {
  const int64_t failed = cholesky_by_halves(a);
  for (int64_t row = 1; row < a.rows; ++row) std::fill_n(a.at(row), row, T(0));
  return failed;
}

template <class T>
// NOLINTNEXTLINE(readability-non-const-parameter): `Elimination` writes the pivots.
int64_t lu(const Submatrix<T>& a, std::int32_t* pivots, bool pivoting) {
  const int64_t steps = std::min(a.rows, a.columns);
  if (steps == 0) return 0;
  Elimination<T> elimination{a, pivots, pivoting};
  elimination.factorize(0, steps);
  elimination.update(0, steps, a.columns - steps);
  return elimination.failed;
}

#define WICK_INSTANTIATE(T)                       \
  template int64_t cholesky(const Submatrix<T>&); \
  template int64_t lu(const Submatrix<T>&, std::int32_t*, bool);
WICK_LINALG_TYPES(WICK_INSTANTIATE)
#undef WICK_INSTANTIATE

}  // namespace wick::cpu::linalg
