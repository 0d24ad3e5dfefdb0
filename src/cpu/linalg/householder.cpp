// The blocked Householder QR. A block of reflections is applied with two GEMMs, in the compact WY
// form. Its triangular factor is never formed: a TRSM with the block's Gram matrix stands in for
// it.
#include "cpu/linalg/householder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "cpu/linalg/products.hpp"

namespace wick::cpu::linalg {
namespace {

/// The reflections in a block, and in a block within its panel. 64 is NR with AVX-512.
constexpr int64_t kOuterBlock = 64;
constexpr int64_t kInnerBlock = 16;

/// Whether a matrix is so small that reflections are faster one by one. It then fits in L1.
template <class T>
bool is_small(const Submatrix<T>& a) {
  return a.rows * a.columns * kParts<T> <= 96 * 96;
}

template <class T>
RealOf<T> sum_of_squares(T* x, int64_t count) {
  T sum;
  row_routines<T>().dots(&sum, {x, 1, count, count}, x);
  return std::real(sum);
}

/// Multiplies x by the power of 2 that brings its largest element near 1, and returns the exponent
/// that undoes this.
template <class T>
int normalize_exponents(T* x, int64_t count) {
  auto* parts = reinterpret_cast<RealOf<T>*>(x);
  count *= kParts<T>;
  const RealOf<T> peak = parts[row_routines<RealOf<T>>().largest(parts, count)];
  if (peak == 0 || !std::isfinite(peak)) return 0;
  const int exponent = std::ilogb(peak);
  for (int64_t i = 0; i < count; ++i) parts[i] = std::ldexp(parts[i], -exponent);
  return exponent;
}

/// The vectors of some reflections, with their leading zeros and ones written out.
template <class T>
void unpack_vectors(const Submatrix<T>& to, const Submatrix<T>& reflections) {
  copy(to, reflections);
  for (int64_t j = 0; j < to.rows; ++j) {
    std::fill_n(to.at(j), j, T(0));
    to(j, j) = 1;
  }
}

enum class Order : std::uint8_t {
  /// The adjoints, from the first to the last, as the factorisation applies them.
  Reducing,
  /// From the last to the first, which multiplies by their product.
  Restoring
};

/// Each row r loses r Vᴴ D (I + G D)⁻¹ V, where the diagonal D has the taus, and G is a strict
/// triangle of V Vᴴ. That is the sum of what the reflections subtract in turn.
template <class T>
void apply_block(const Submatrix<T>& reflections, const T* tau, Order order,
                 const Submatrix<T>& target) {
  if (target.rows == 0) return;
  const int64_t count = reflections.rows;
  Workspace<T> v(count, reflections.columns);
  Workspace<T> gram(count, count);
  Workspace<T> projections(target.rows, count);
  unpack_vectors(v, reflections);
  multiply(gram, v, v.adjoint(), Update::Assign);
  multiply(projections, target, v.adjoint(), Update::Assign);
  for (const Submatrix<T>& scaled : {Submatrix<T>(gram), Submatrix<T>(projections)}) {
    for (int64_t i = 0; i < scaled.rows; ++i) {
      for (int64_t j = 0; j < count; ++j)
        scaled.at(i)[j] *= order == Order::Reducing ? conjugate(tau[j]) : tau[j];
    }
  }
  solve_triangular(gram, {.upper = order == Order::Reducing, .unit = true}, v);
  multiply(target, projections, v, Update::Subtract);
}

}  // namespace

template <class T>
Reflection<T> make_reflection(T* x, int64_t count) {
  using Limits = std::numeric_limits<RealOf<T>>;
  constexpr RealOf<T> kLeast = Limits::min() / (Limits::epsilon() * Limits::epsilon());
  RealOf<T> tail = sum_of_squares(x + 1, count - 1);
  int exponent = 0;
  if (const RealOf<T> total = tail + std::norm(x[0]); total < kLeast || total > Limits::max()) {
    exponent = normalize_exponents(x, count);
    tail = sum_of_squares(x + 1, count - 1);
  }
  const T alpha = std::exchange(x[0], T(1));
  if (tail == 0 && std::imag(alpha) == 0) return {T(0), std::ldexp(std::real(alpha), exponent)};
  const RealOf<T> beta = -std::copysign(std::sqrt(tail + std::norm(alpha)), std::real(alpha));
  row_routines<T>().subtract(x + 1, {x, 0, count - 1, 0}, x, alpha - beta);
  return {(beta - alpha) / beta, std::ldexp(beta, exponent)};
}

template <class T>
void householder_qr(const Submatrix<T>& columns, T* tau) {
  const int64_t steps = std::min(columns.rows, columns.columns);
  if (steps <= kInnerBlock || is_small(columns)) {
    for (int64_t j = 0; j < steps; ++j) {
      const Reflection<T> reflection = make_reflection(columns.at(j, j), columns.columns - j);
      row_routines<T>().reflect(columns.from(j + 1, j), columns.at(j, j),
                                conjugate(reflection.tau));
      columns(j, j) = reflection.beta;
      tau[j] = reflection.tau;
    }
    return;
  }
  const int64_t block = steps > kOuterBlock ? kOuterBlock : kInnerBlock;
  for (int64_t j = 0; j < steps; j += block) {
    const Submatrix<T> panel = columns.part(j, j, std::min(block, steps - j), columns.columns - j);
    householder_qr(panel, tau + j);
    apply_block(panel, tau + j, Order::Reducing, columns.from(j + panel.rows, j));
  }
}

// The reflections are applied to the identity from the last one on, so each changes only a corner.
template <class T>
void multiply_reflections(const Submatrix<T>& columns, const Submatrix<T>& reflections,
                          const T* tau) {
  for (int64_t j = 0; j < columns.rows; ++j) {
    std::fill_n(columns.at(j), columns.columns, T(0));
    columns(j, j) = 1;
  }
  const int64_t steps = reflections.rows;
  if (steps <= kInnerBlock || is_small(columns)) {
    Workspace<T> v(steps, reflections.columns);
    unpack_vectors(v, reflections);
    for (int64_t j = steps - 1; j >= 0; --j)
      row_routines<T>().reflect(columns.from(j, j), v.at(j, j), tau[j]);
    return;
  }
  for (int64_t j = (steps - 1) / kOuterBlock * kOuterBlock; j >= 0; j -= kOuterBlock) {
    apply_block(reflections.part(j, j, std::min(kOuterBlock, steps - j), reflections.columns - j),
                tau + j, Order::Restoring, columns.from(j, j));
  }
}

#define WICK_INSTANTIATE(T)                              \
  template Reflection<T> make_reflection(T*, int64_t);   \
  template void householder_qr(const Submatrix<T>&, T*); \
  template void multiply_reflections(const Submatrix<T>&, const Submatrix<T>&, const T*);
WICK_LINALG_TYPES(WICK_INSTANTIATE)
#undef WICK_INSTANTIATE

}  // namespace wick::cpu::linalg
