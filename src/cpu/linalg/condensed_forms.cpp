// Blocked tridiagonalisation and bidiagonalisation, after Dongarra, Sorensen and Hammarling. The
// rank-2 updates of a panel are deferred, and applied as one GEMM. The other half of the arithmetic
// multiplies the trailing matrix by a vector at each step, and is bound by the cache's bandwidth.
#include "cpu/linalg/condensed_forms.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "cpu/linalg/householder.hpp"
#include "cpu/linalg/products.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu::linalg {
namespace {

/// The outer products that are deferred at most. Each step adds two, and reads them all again.
constexpr int64_t kMostDeferred = 32;

/// Each share of a matrix-vector product has at least this many elements, or a few microseconds.
constexpr int64_t kLeastShare = 24'000;
constexpr int64_t kMostShares = 16;

/// y = the sum of the vectors that `add(share, shares, sums)` adds to zeros. The number of shares
/// follows from the size alone, so the thread count changes no bit.
template <class T, class Add>
void sum_shares(T* y, int64_t count, int64_t elements, const Add& add) {
  const auto shares = static_cast<int64_t>(
      std::bit_floor<std::uint64_t>(std::clamp<int64_t>(elements / kLeastShare, 1, kMostShares)));
  std::fill_n(y, count, T(0));
  if (shares == 1) {
    add(0, 1, y);
    return;
  }
  Workspace<T> sums(shares, count);
  parallel_for(shares, 1, [&](int64_t begin, int64_t end) {
    for (int64_t share = begin; share < end; ++share) {
      std::fill_n(sums.at(share), count, T(0));
      add(share, shares, sums.at(share));
    }
  });
  std::array<T, kMostShares> minus_ones;
  minus_ones.fill(-1);
  row_routines<T>().subtract(y, sums, minus_ones.data(), T(1));
}

/// y = a conj(x), for the Hermitian `a`.
template <class T>
void multiply_hermitian(T* y, const Submatrix<T>& a, const T* x) {
  const int64_t n = a.rows;
  sum_shares(y, n, n * n / 2, [&](int64_t share, int64_t shares, T* sums) {
    // These rows cut the triangle into equal areas.
    const auto start = [&](int64_t i) {
      const double below = static_cast<double>(shares - i) / static_cast<double>(shares);
      return n - static_cast<int64_t>(static_cast<double>(n) * std::sqrt(below));
    };
    const int64_t first = start(share);
    row_routines<T>().hermitian_product(
        sums + first, a.part(first, first, start(share + 1) - first, n - first), x + first);
  });
}

/// A matrix that is `stored` minus the outer products of the rows of `left` with those of `right`.
template <class T>
class Deferred {
 public:
  Deferred(const Submatrix<T>& stored, Update update)
      : stored_(stored),
        update_(update),
        left_(kMostDeferred, stored.rows),
        right_(kMostDeferred, stored.rows) {}

  /// Brings a row of `stored` up to date, from the column `first` on.
  void update_row(int64_t row, int64_t first) {
    for (int64_t k = 0; k < count_; ++k) factors_[k] = left_(k, row);
    subtract(stored_.at(row, first), right_, first);
  }

  /// Writes a column, from the diagonal down.
  void read_column(T* y, int64_t column) {
    for (int64_t i = column; i < stored_.rows; ++i) y[i - column] = stored_(i, column);
    for (int64_t k = 0; k < count_; ++k) factors_[k] = right_(k, column);
    subtract(y, left_, column);
  }

  /// Given y = stored × conj(x), for the corner from `first` on, makes it the matrix's own product.
  void correct_column(T* y, const T* x, int64_t first) {
    row_routines<T>().dots(factors_.data(), rows_of(right_, first), x);
    subtract(y, left_, first);
  }

  /// Likewise for y = xᴴ × stored, with the rows from `row` on, and the columns after it.
  void correct_row(T* y, const T* x, int64_t row) {
    row_routines<T>().dots(factors_.data(), rows_of(left_, row), x);
    subtract(y, right_, row + 1);
  }

  /// Defers the outer product of a column and a row, which start at these indices.
  void add(const T* column, int64_t first_row, const T* row, int64_t first_column) {
    std::copy_n(column, stored_.rows - first_row, left_.at(count_, first_row));
    std::copy_n(row, stored_.rows - first_column, right_.at(count_, first_column));
    ++count_;
  }

  /// Applies the products to the corner from `first` on, if there is no room for more.
  void make_room(int64_t first) {
    if (count_ < kMostDeferred) return;
    multiply(stored_.from(first, first), rows_of(left_, first).transposed(), rows_of(right_, first),
             update_);
    count_ = 0;
  }

 private:
  [[nodiscard]] Submatrix<T> rows_of(const Submatrix<T>& vectors, int64_t first) const {
    return vectors.part(0, first, count_, vectors.columns - first);
  }
  void subtract(T* y, const Submatrix<T>& vectors, int64_t first) const {
    row_routines<T>().subtract(y, rows_of(vectors, first), factors_.data(), T(1));
  }

  Submatrix<T> stored_;
  Update update_;
  Workspace<T> left_;
  Workspace<T> right_;
  int64_t count_ = 0;
  std::array<T, kMostDeferred> factors_;
};

/// Writes the product of the reflections that follow the diagonal in the rows of `a`, transposed.
/// None of them changes the first coordinate.
template <class T>
void multiply_row_reflections(const Submatrix<T>& z, const Submatrix<T>& a, const T* tau) {
  const int64_t n = z.rows;
  if (n == 0) return;
  for (int64_t i = 0; i < n; ++i) z(0, i) = z(i, 0) = i == 0 ? 1 : 0;
  multiply_reflections(z.from(1, 1), a.part(0, 1, n - 1, n - 1), tau);
}

}  // namespace

template <class T>
TwoDiagonals tridiagonalize(const Submatrix<T>& a, const Submatrix<T>& z) {
  const int64_t n = a.rows;
  TwoDiagonals result(n);
  Deferred<T> matrix(a, Update::SubtractUpper);
  Workspace<T> vectors(3, n);
  T* tau = vectors.at(0);
  T* w = vectors.at(1);
  T* u = vectors.at(2);
  for (int64_t j = 0; j < n; ++j) {
    matrix.make_room(j);
    matrix.update_row(j, j);
    result.main[j] = std::real(a(j, j));
    const int64_t next = j + 1;
    const int64_t count = n - next;
    if (count == 0) break;
    T* v = a.at(j, next);
    const Reflection<T> reflection = make_reflection(v, count);
    result.upper[j] = reflection.beta;
    tau[j] = reflection.tau;

    // With u = conj(v), reflecting both sides subtracts w uᴴ + u wᴴ.
    multiply_hermitian(w, a.from(next, next), v);
    matrix.correct_column(w, v, next);
    for (int64_t i = 0; i < count; ++i) u[i] = conjugate(v[i]);
    T overlap;
    row_routines<T>().dots(&overlap, {w, 1, count, count}, u);
    const T shift = RealOf<T>(0.5) * std::norm(tau[j]) * overlap;
    for (int64_t i = 0; i < count; ++i) w[i] = conjugate(tau[j]) * w[i] - shift * u[i];
    matrix.add(w, next, v, next);
    if constexpr (kIsComplex<T>) std::transform(w, w + count, w, conjugate<T>);
    matrix.add(u, next, w, next);
  }
  multiply_row_reflections(z, a, tau);
  return result;
}

template <class T>
TwoDiagonals bidiagonalize(const Submatrix<T>& a, const Submatrix<T>& left,
                           const Submatrix<T>& right) {
  const int64_t n = a.rows;
  const RowRoutines<T>& simd = row_routines<T>();
  TwoDiagonals result(n);
  Deferred<T> matrix(a, Update::Subtract);
  Workspace<T> left_reflections(n, n);
  Workspace<T> vectors(4, n);
  T* left_tau = vectors.at(0);
  T* right_tau = vectors.at(1);
  T* y = vectors.at(2);
  T* factors = vectors.at(3);
  for (int64_t j = 0; j < n; ++j) {
    matrix.make_room(j);
    T* u = left_reflections.at(j, j);
    matrix.read_column(u, j);
    const Reflection<T> of_column = make_reflection(u, n - j);
    result.main[j] = of_column.beta;
    left_tau[j] = of_column.tau;
    const int64_t next = j + 1;
    const int64_t count = n - next;
    if (count == 0) break;

    for (int64_t i = 0; i <= count; ++i) factors[i] = -conjugate(u[i]);
    sum_shares(y, count, count * count, [&](int64_t share, int64_t shares, T* sums) {
      const int64_t first = (count + 1) * share / shares;
      const int64_t rows = (count + 1) * (share + 1) / shares - first;
      simd.subtract(sums, a.part(j + first, next, rows, count), factors + first, T(1));
    });
    matrix.correct_row(y, u, j);
    for (int64_t i = 0; i < count; ++i) y[i] *= conjugate(of_column.tau);
    matrix.add(u, j, y, next);

    matrix.update_row(j, next);
    T* v = a.at(j, next);
    const Reflection<T> of_row = make_reflection(v, count);
    result.upper[j] = of_row.beta;
    right_tau[j] = of_row.tau;
    parallel_for(count, ceil_div(kLeastShare, count), [&](int64_t begin, int64_t end) {
      simd.dots(y + begin, a.part(next + begin, next, end - begin, count), v);
    });
    matrix.correct_column(y, v, next);
    for (int64_t i = 0; i < count; ++i) y[i] *= conjugate(of_row.tau);
    matrix.add(y, next, v, next);
  }
  if (left.rows > 0) multiply_reflections(left, left_reflections, left_tau);
  multiply_row_reflections(right, a, right_tau);
  return result;
}

#define WICK_INSTANTIATE(T)                                                       \
  template TwoDiagonals tridiagonalize(const Submatrix<T>&, const Submatrix<T>&); \
  template TwoDiagonals bidiagonalize(const Submatrix<T>&, const Submatrix<T>&,   \
                                      const Submatrix<T>&);
WICK_LINALG_TYPES(WICK_INSTANTIATE)
#undef WICK_INSTANTIATE

}  // namespace wick::cpu::linalg
