// Runs the algorithms of linalg/ on each matrix of a batch. Small matrices are shared out among the
// threads, and the threads work on a large one together. Either way gives the same bits.
#include <numeric>

#include "base/fail.hpp"
#include "cpu/families.hpp"
#include "cpu/gemm/block_sizes.hpp"
#include "cpu/gemm/problem.hpp"
#include "cpu/linalg/elimination.hpp"
#include "cpu/linalg/householder.hpp"
#include "cpu/linalg/products.hpp"
#include "cpu/linalg/spectra.hpp"
#include "cpu/parallel.hpp"

namespace wick::cpu {
namespace {

using linalg::Complex;
using linalg::Submatrix;
using Kind = kernel::Decomposition::Kind;

/// An operand that was left out has no rows.
template <class T>
Submatrix<T> matrix_of(const View& view, int64_t batch) {
  if (!view.present) return {nullptr, 0, 0, 0};
  return {view.as<T>() + (view.count > 0 ? GemmProblem<T>::offset(view, batch) : 0),
          view.sizes.end()[-2], view.sizes.back(), view.strides.end()[-2], view.strides.back()};
}

template <class T>
T* vector_of(const View& view, int64_t batch) {
  return view.as<T>() + batch * view.sizes.back();
}

template <class Body>
void visit_decomposed_type(DType dtype, const Body& body) {
  dtype == DType::Complex128 ? body(Complex{}) : visit_float(dtype, body);
}

template <class Body>
void for_each_matrix(int64_t count, const View& x, int64_t columns, const Body& body) {
  // Even a tiny matrix takes as long as some thousands of a GEMM's multiply-adds.
  const int64_t cost = x.sizes.end()[-2] * x.sizes.back() * columns + 4000;
  const int64_t threads = available_threads();
  const int64_t shared = cost < 256 * 256 * 256 ? count : count / threads * threads;
  parallel_for(shared, grain_for_products(cost), [&](int64_t begin, int64_t end) {
    for (int64_t batch = begin; batch < end; ++batch) body(batch);
  });
  for (int64_t batch = shared; batch < count; ++batch) body(batch);
}

/// Returns the matrix's element of `info`.
template <class T>
int64_t decompose(Kind kind, const Operands& operands, int64_t batch) {
  const Submatrix<T> x = matrix_of<T>(operands.in(), batch);
  const auto matrix = [&](int output) { return matrix_of<T>(operands.out(output), batch); };
  const auto reals = [&] { return vector_of<linalg::RealOf<T>>(operands.out(1), batch); };
  switch (kind) {
    case Kind::Cholesky: copy(matrix(1), x); return cholesky(matrix(1));
    case Kind::Lu:
    case Kind::UnpivotedLu:
      copy(matrix(1), x);
      return lu(matrix(1), vector_of<std::int32_t>(operands.out(2), batch), kind == Kind::Lu);
    case Kind::Qr: {
      const Submatrix<T> columns = matrix(1);
      T* tau = vector_of<T>(operands.out(2), batch);
      copy(columns, x.transposed());
      householder_qr(columns, tau);
      if (operands.out(3).present)
        multiply_reflections(matrix(3), columns.part(0, 0, std::min(x.rows, x.columns), x.rows),
                             tau);
      return 0;
    }
    case Kind::Eigh: return hermitian_eigenpairs(x, reals(), matrix(2)) ? 0 : 1;
    case Kind::Svd: return singular_triplets(x, reals(), matrix(2), matrix(3)) ? 0 : 1;
    case Kind::Eig:
      if constexpr (!std::same_as<T, float>) {
        if (general_eigenpairs(x, vector_of<Complex>(operands.out(1), batch),
                               matrix_of<Complex>(operands.out(2), batch)))
          return 0;
      }
  }
  return 1;
}

}  // namespace

void run(const kernel::Decomposition& decomposition, const Operands& operands) {
  const View& x = operands.in();
  visit_decomposed_type(x.dtype, [&]<class T>(T) {
    for_each_matrix(operands.out().count, x, x.sizes.back(), [&](int64_t batch) {
      operands.out().as<std::int32_t>()[batch] =
          static_cast<std::int32_t>(decompose<T>(decomposition.kind, operands, batch));
    });
  });
}

void run(const kernel::TriangularSolve& solve, const Operands& operands) {
  const View& y = operands.out();
  const int64_t columns = y.sizes.back();
  visit_decomposed_type(y.dtype, [&]<class T>(T) {
    for_each_matrix(
        y.count / (y.sizes.end()[-2] * columns), operands.in(0), columns, [&](int64_t batch) {
          const Submatrix<T> x = matrix_of<T>(y, batch);
          copy(x, matrix_of<T>(operands.in(1), batch));
          solve_triangular(matrix_of<T>(operands.in(0), batch), {solve.upper, solve.unit}, x);
        });
  });
}

void run(const kernel::Pivots& /*pivots*/, const Operands& operands) {
  const int64_t rows = operands.out().sizes.back();
  const int64_t swaps = operands.in().sizes.back();
  for (int64_t batch = 0; batch < operands.out().count / rows; ++batch) {
    auto* order = vector_of<int64_t>(operands.out(), batch);
    const auto* pivots = vector_of<const std::int32_t>(operands.in(), batch);
    std::iota(order, order + rows, 0);
    for (int64_t i = 0; i < swaps; ++i) {
      if (pivots[i] < 1 || pivots[i] > rows)
        fail(ErrorKind::Index, "a pivot must be from 1 to {}, but one is {}", rows, pivots[i]);
      std::swap(order[i], order[pivots[i] - 1]);
    }
  }
}

}  // namespace wick::cpu
