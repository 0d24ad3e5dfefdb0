// The Hermitian eigenproblem and the SVD: a reduction to two diagonals, and then the QR algorithm.
#include "cpu/linalg/spectra.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "cpu/linalg/products.hpp"
#include "cpu/linalg/qr_iteration.hpp"

namespace wick::cpu::linalg {
namespace {

/// Scales a matrix whose sums could overflow, or lose digits to underflow, by a power of 2. Returns
/// the exponent that undoes this.
template <class R>
int bring_into_range(const Submatrix<R>& a) {
  const auto largest = row_routines<R>().largest;
  R peak = 0;
  for (int64_t i = 0; i < a.rows; ++i)
    peak = std::max(peak, std::abs(a(i, largest(a.at(i), a.columns))));
  if (peak == 0 || !std::isfinite(peak)) return 0;
  const int exponent = std::ilogb(peak);
  if (std::abs(exponent) < std::numeric_limits<R>::max_exponent / 4) return 0;
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j < a.columns; ++j) a(i, j) = std::ldexp(a(i, j), -exponent);
  }
  return exponent;
}

/// The positions of the keys, in ascending order of the keys.
std::vector<int64_t> ascending_order(const std::vector<double>& keys) {
  std::vector<int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t i) { return std::pair(keys[i], i); });
  return order;
}

template <class T>
void copy_in_order(const Submatrix<T>& to, const Submatrix<T>& from,
                   const std::vector<int64_t>& order) {
  for (int64_t i = 0; i < to.rows; ++i) std::copy_n(from.at(order[i]), to.columns, to.at(i));
}

}  // namespace

// The transpose is the conjugate matrix, so the Zᴴ that diagonalises it has the conjugate
// eigenvectors as its columns, and Z has the eigenvectors themselves as its rows.
template <class T>
bool hermitian_eigenpairs(const Submatrix<T>& a, RealOf<T>* values, const Submatrix<T>& vectors) {
  const int64_t n = a.rows;
  Workspace<T> work(n, n);
  Workspace<T> z(vectors.rows, n);
  copy(work, a.transposed());
  for (int64_t row = 1; row < n; ++row) std::fill_n(work.at(row), row, T(0));
  const int exponent = bring_into_range(work.as_real());
  TwoDiagonals matrix = tridiagonalize(work, z);
  if (!diagonalize_tridiagonal(matrix, z.as_real())) return false;
  const std::vector<int64_t> order = ascending_order(matrix.main);
  for (int64_t i = 0; i < n; ++i)
    values[i] = static_cast<RealOf<T>>(std::ldexp(matrix.main[order[i]], exponent));
  copy_in_order(vectors, z, order);
  return true;
}

template <class T>
bool singular_triplets(const Submatrix<T>& a, RealOf<T>* values, const Submatrix<T>& left,
                       const Submatrix<T>& right) {
  const int64_t n = a.rows;
  Workspace<T> work(n, n);
  Workspace<T> unsorted_left(left.rows, n);
  Workspace<T> unsorted_right(right.rows, n);
  copy(work, a);
  const int exponent = bring_into_range(work.as_real());
  TwoDiagonals matrix = bidiagonalize(work, unsorted_left, unsorted_right);
  if (!diagonalize_bidiagonal(matrix, unsorted_left.as_real(), unsorted_right.as_real()))
    return false;
  for (int64_t i = 0; i < n; ++i) {
    if (matrix.main[i] < 0 && right.rows > 0) {
      for (int64_t j = 0; j < n; ++j) unsorted_right(i, j) = -unsorted_right(i, j);
    }
    matrix.main[i] = -std::abs(matrix.main[i]);
  }
  const std::vector<int64_t> order = ascending_order(matrix.main);
  for (int64_t i = 0; i < n; ++i)
    values[i] = static_cast<RealOf<T>>(std::ldexp(-matrix.main[order[i]], exponent));
  copy_in_order(left, unsorted_left, order);
  copy_in_order(right, unsorted_right, order);
  return true;
}

#define WICK_INSTANTIATE(T)                                                                 \
  template bool hermitian_eigenpairs(const Submatrix<T>&, RealOf<T>*, const Submatrix<T>&); \
  template bool singular_triplets(const Submatrix<T>&, RealOf<T>*, const Submatrix<T>&,     \
                                  const Submatrix<T>&);
WICK_LINALG_TYPES(WICK_INSTANTIATE)
#undef WICK_INSTANTIATE

}  // namespace wick::cpu::linalg
