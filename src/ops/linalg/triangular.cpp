// Triangular systems, and the Cholesky decomposition with what is solved through it.
#include "ops/linalg/matrices.hpp"

namespace wick {
namespace {

Tensor solve_triangular_left(const Tensor& a, const Tensor& b, bool upper, bool unit) {
  // The right sides of one matrix are solved as one, whose columns fill the SIMD lanes.
  if (a.dim() == 2 && b.dim() > 2) {
    const Tensor columns = movedim(b, -2, 0);
    const Tensor x = solve_triangular_left(a, flatten(columns, 1), upper, unit);
    return contiguous(movedim(reshape(x, columns.shape()), 0, -2));
  }
  const Shape batch = broadcast_shapes(leading(a, 2), leading(b, 2));
  const auto batched = [&](const Tensor& x) {
    return expand(for_decomposition(x), with_sizes(batch, {x.size(-2), x.size(-1)}));
  };
  const Tensor right_side = batched(b);
  const Tensor solved = allocate(right_side.shape(), right_side.dtype(), b.device());
  launch(kernel::TriangularSolve{upper, unit}, {solved}, {batched(a), right_side});
  Tensor x = result_like(solved, b);
  record(x, {a, b}, save(a, for_gradient_of(a, x)),
         [upper, unit](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& x) {
           const Tensor of_b = solve_triangular_left(mH(a), grad, !upper, unit);
           if (!needs[0]) return Gradients{Tensor(), of_b};
           const Tensor of_a = -matmul(of_b, mH(x));
           const int64_t margin = unit ? 1 : 0;
           return Gradients{upper ? triu(of_a, margin) : tril(of_a, -margin), of_b};
         });
  return x;
}

/// Murray's formula. The gradient is Hermitian, as if both triangles of the input had been read.
Tensor cholesky_gradient(const Tensor& grad, const Tensor& lower) {
  const Tensor product = tril(matmul(mH(lower), grad));
  const Tensor hermitian = (product + mH(tril(product, -1))) * 0.5;
  return solve_triangular(lower, solve_triangular(mH(lower), hermitian, true), false,
                          {.left = false});
}

}  // namespace

Tensor solve_triangular(const Tensor& a, const Tensor& b, Flag upper,
                        const SolveTriangularOptions& options) {
  const Op op("solve_triangular");
  WICK_AUTOCAST(solve_triangular, a, b, upper, options);
  check_system(a, b, options.left);
  if (options.left) return solve_triangular_left(a, b, upper, options.unitriangular);
  return mT(solve_triangular_left(mT(a), mT(b), !upper, options.unitriangular));
}

ResultInfo cholesky_ex(const Tensor& x, const CholeskyExOptions& options) {
  const Op op("cholesky_ex");
  WICK_AUTOCAST(cholesky_ex, x, options);
  check_square(x);
  const bool upper = options.upper;
  const Tensor a = for_decomposition(x);
  const Tensor info = allocate_per_matrix(a, {}, DType::Int32);
  const Tensor u = allocate_per_matrix(a, {x.size(-1), x.size(-1)});
  // The transpose is the conjugate matrix, and its upper factor is the transpose of the lower one.
  launch(kernel::Decomposition{DecompositionKind::Cholesky}, {info, u}, {upper ? a : mT(a)});
  if (options.check_errors)
    check_info(info, "is not positive definite: its leading minor of order {} is not positive");
  const Tensor factor = result_like(upper ? u : mT(u), x);
  record(factor, {x}, save(factor), [upper](const Tensor& grad, const Tensor& factor) {
    return upper ? cholesky_gradient(mH(grad), mH(factor)) : cholesky_gradient(grad, factor);
  });
  return {factor, info};
}

Tensor cholesky(const Tensor& x, const CholeskyOptions& options) {
  const Op op("cholesky");
  WICK_AUTOCAST(cholesky, x, options);
  return cholesky_ex(x, {.upper = options.upper, .check_errors = true}).result;
}

Tensor cholesky_solve(const Tensor& b, const Tensor& factor, const CholeskyOptions& options) {
  const Op op("cholesky_solve");
  WICK_AUTOCAST(cholesky_solve, b, factor, options);
  check_system(factor, b, /*left=*/true);
  const Tensor lower = options.upper ? mH(factor) : factor;
  return solve_triangular(mH(lower), solve_triangular(lower, b, false), true);
}

Tensor cholesky_inverse(const Tensor& x, const CholeskyOptions& options) {
  const Op op("cholesky_inverse");
  WICK_AUTOCAST(cholesky_inverse, x, options);
  check_square(x);
  check_info(any(linalg_diagonal(x) == 0, -1),
             "is singular: its factor has a zero on the diagonal");
  const Tensor inverted = solve_triangular(options.upper ? mH(x) : x, identity_for(x), false);
  return matmul(mH(inverted), inverted);
}

}  // namespace wick
