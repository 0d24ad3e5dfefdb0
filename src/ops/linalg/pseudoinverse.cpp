// The ops that count small singular values as zero: rank, pseudoinverse and least squares.
#include <cmath>

#include "ops/linalg/matrices.hpp"

namespace wick {
namespace {

/// Either is undefined if it was not given.
struct Tolerances {
  Tensor absolute;
  Tensor relative;
};

Tolerances tolerances_of(std::optional<double> absolute, std::optional<double> relative) {
  const auto held = [](std::optional<double> number) {
    return number ? scalar_tensor(*number, DType::Float64) : Tensor();
  };
  return {held(absolute), held(relative)};
}

/// Which of the singular values of `x` do not count as zero.
Tensor above_tolerance(const Tensor& values, const Tensor& x, const Tolerances& given) {
  for (const Tensor& tolerance : {given.absolute, given.relative}) {
    if (tolerance.defined() && is_complex(tolerance.dtype()))
      fail(ErrorKind::DType, "a tolerance must be real, not {}", tolerance.dtype());
  }
  if (values.size(-1) == 0) return values > 0;
  const Tensor absolute =
      given.absolute.defined() ? detach(given.absolute) : scalar_tensor(0, DType::Float64);
  const double rounding = std::ldexp(static_cast<double>(std::max(x.size(-2), x.size(-1))),
                                     1 - significand_bits(values.dtype()));
  const Tensor relative =
      given.relative.defined()
          ? detach(given.relative)
          : masked_fill(full_like(absolute, rounding, {DType::Float64}), absolute > 0, 0);
  return values > unsqueeze(maximum(absolute, relative * amax(values, -1)), -1);
}

/// A Hermitian matrix's eigenvalues stand in for its singular values, with their signs.
SvdFactors factors_to_invert(const Tensor& x, bool hermitian) {
  if (!hermitian) return svd(detach(x), {.full_matrices = false});
  const auto [values, vectors] = eigh(detach(x));
  return {vectors, values, mH(vectors)};
}

/// Golub and Pereyra's formula, which holds while the rank stays the same. No product here is a
/// square of the longer side.
Tensor pinv_gradient(const Tensor& grad, const Tensor& a, const Tensor& p) {
  if (a.size(-2) < a.size(-1)) return mH(pinv_gradient(mH(grad), mH(a), mH(p)));
  const Tensor adjoint = mH(p);
  const Tensor of_range = matmul(mH(grad), matmul(p, adjoint));
  const Tensor of_kernel = matmul(adjoint, matmul(p, mH(grad)));
  return of_range - matmul(a, matmul(p, of_range)) + of_kernel - matmul(of_kernel, matmul(p, a)) -
         matmul(adjoint, matmul(grad, adjoint));
}

Tensor pseudoinverse(const Tensor& x, const Tolerances& tolerances, bool hermitian) {
  const auto [u, s, vh] = factors_to_invert(x, hermitian);
  const Tensor inverted = where(above_tolerance(abs(s), x, tolerances), 1 / s, 0);
  Tensor p = alias(matmul(mH(vh) * unsqueeze(to(inverted, s.dtype()), -2), mH(u)));
  record(p, {x}, save(x, p), pinv_gradient);
  return p;
}

Tensor rank_of(const Tensor& x, const Tolerances& tolerances, bool hermitian) {
  const Tensor values = hermitian ? abs(eigvalsh(detach(x))) : svdvals(detach(x));
  return sum(above_tolerance(values, x, tolerances), -1);
}

}  // namespace

Tensor pinv(const Tensor& x, const RankOptions& options) {
  const Op op("pinv");
  WICK_AUTOCAST(pinv, x, options);
  return pseudoinverse(x, tolerances_of(options.atol, options.rtol), options.hermitian);
}

Tensor pinv(const Tensor& x, const OptionalTensor& atol, const OptionalTensor& rtol,
            const HermitianOptions& options) {
  const Op op("pinv_tensor");
  WICK_AUTOCAST_OVERLOAD(pinv_tensor, pinv, x, atol, rtol, options);
  return pseudoinverse(x, {atol, rtol}, options.hermitian);
}

Tensor matrix_rank(const Tensor& x, const RankOptions& options) {
  const Op op("matrix_rank");
  WICK_AUTOCAST(matrix_rank, x, options);
  return rank_of(x, tolerances_of(options.atol, options.rtol), options.hermitian);
}

Tensor matrix_rank(const Tensor& x, const OptionalTensor& atol, const OptionalTensor& rtol,
                   const HermitianOptions& options) {
  const Op op("matrix_rank_tensor");
  WICK_AUTOCAST_OVERLOAD(matrix_rank_tensor, matrix_rank, x, atol, rtol, options);
  return rank_of(x, {atol, rtol}, options.hermitian);
}

LeastSquares lstsq(const Tensor& a, const Tensor& b, const LstsqOptions& options) {
  const Op op("lstsq");
  WICK_AUTOCAST(lstsq, a, b, options);
  check_matrices(a, "the matrix");
  check_dtype(b, a.dtype(), "the right side, like the matrix,");
  const bool vectors = holds_vectors_for(b, a);
  const Tensor columns = vectors ? unsqueeze(b, -1) : b;
  if (columns.dim() < 2 || columns.size(-2) != a.size(-2)) {
    fail(ErrorKind::Shape, "a matrix of {} needs a right side with {} rows, not one of {}",
         a.shape(), a.size(-2), b.shape());
  }
  const auto [u, s, vh] = factors_to_invert(a, /*hermitian=*/false);
  const Tensor kept = above_tolerance(s, a, tolerances_of({}, options.rcond));
  // The factors are applied in turn, because their product would lose digits to cancellation.
  const Tensor weights = unsqueeze(where(kept, 1 / s, 0), -1) * matmul(mH(u), detach(columns));
  const Tensor x = alias(matmul(mH(vh), weights));
  record(x, {a, columns}, save(a, columns),
         [rcond = options.rcond](const Tensor& grad, const Needs& needs, const Tensor& a,
                                 const Tensor& b) {
           const Tensor p = pinv(a, {.rtol = rcond});
           return Gradients{needs[0] ? pinv_gradient(matmul(grad, mH(b)), a, p) : Tensor(),
                            needs[1] ? matmul(mH(p), grad) : Tensor()};
         });
  const bool has_residuals = a.size(-2) > a.size(-1) && all(kept).item<bool>();
  return {.solution = vectors ? squeeze(x, -1) : x,
          .residuals = has_residuals ? square(vector_norm(matmul(a, x) - columns, 2, -2))
                                     : zeros_for({0}, s),
          .rank = sum(kept, -1),
          .singular_values = s};
}

}  // namespace wick
