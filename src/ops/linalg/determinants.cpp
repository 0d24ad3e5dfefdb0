// Determinants, from the diagonal of the LU decomposition.
#include <limits>

#include "ops/linalg/matrices.hpp"

namespace wick {
namespace {

struct Pivoted {
  /// The diagonal of U, with an element negated for each swap of rows.
  Tensor diagonal;
  Tensor info;
};

Pivoted signed_pivots(const Tensor& x) {
  check_square(x);
  const auto [lu, pivots, info] = lu_factor_ex(detach(x));
  const Tensor diagonal = linalg_diagonal(lu);
  return {where(pivots == positions_below(x.size(-1), x) + 1, diagonal, -diagonal), info};
}

Tensor per_matrix(const Tensor& x) { return unsqueeze(unsqueeze(x, -1), -1); }

/// For each element of a row, the product of the others. It never divides, as some may be zero.
Tensor products_of_others(const Tensor& x) {
  const Tensor one = new_ones(x, with_sizes(leading(x, 1), {1}), {DType::Float64});
  const auto of_earlier = [&](const Tensor& row) {
    return narrow(cumprod(cat({one, row}, -1), -1), -1, 0, x.size(-1));
  };
  return to(of_earlier(x) * flip(of_earlier(flip(x, -1)), -1), x.dtype());
}

/// The conjugate of det(U) × det(Vh).
Tensor phase_of(const SvdFactors& factors) {
  return per_matrix(conj(det(factors.u) * det(factors.vh)));
}

/// At a diagonal matrix, the second derivatives of det are products of all values but two. Other
/// matrices are brought to that form by their singular vectors.
Tensor cofactors_gradient(const Tensor& grad, const Tensor& x) {
  const SvdFactors factors = svd(x, {.full_matrices = false});
  const auto& [u, s, vh] = factors;
  const Tensor on_diagonal = to(identity_for(x), DType::Bool);
  const Tensor without_pair =
      where(on_diagonal, 0, products_of_others(where(on_diagonal, 1, unsqueeze(s, -2))));
  const Tensor turned = phase_of(factors) * conj(matmul(matmul(mH(u), grad), mH(vh)));
  const Tensor along = sum(without_pair * unsqueeze(linalg_diagonal(turned), -2), -1, true);
  return matmul(matmul(u, where(on_diagonal, along, -mT(turned) * without_pair)), vh);
}

/// The conjugate matrix of cofactors. The SVD gives it, and its gradient, even where the inverse
/// does not exist or is nothing but rounding.
Tensor cofactors_by_svd(const Tensor& x) {
  const SvdFactors factors = svd(detach(x), {.full_matrices = false});
  const Tensor scales = phase_of(factors) * unsqueeze(products_of_others(factors.s), -2);
  Tensor y = alias(matmul(factors.u * scales, factors.vh));
  record(y, {x}, save(x), cofactors_gradient);
  return y;
}

}  // namespace

Tensor det(const Tensor& x) {
  const Op op("det");
  WICK_AUTOCAST(det, x);
  const auto [diagonal, info] = signed_pivots(x);
  // In double, the partial products of single floats stay in range wherever the result does.
  Tensor y = to(prod(to(diagonal, promote_types(x.dtype(), DType::Float64)), -1), x.dtype());
  record(y, {x}, save(x, y, info),
         [](const Tensor& grad, const Tensor& x, const Tensor& y, const Tensor& info) {
           if ((is_recorded({x}) || any(info).item<bool>()) && all(isfinite(x)).item<bool>())
             return per_matrix(grad) * cofactors_by_svd(x);
           return per_matrix(grad * conj(y)) * mH(inv_ex(x).result);
         });
  return y;
}

SignedLogDeterminant slogdet(const Tensor& x) {
  const Op op("slogdet");
  WICK_AUTOCAST(slogdet, x);
  const Tensor diagonal = signed_pivots(x).diagonal;
  const Tensor sign = prod(sgn(diagonal), -1);
  const Tensor logarithm = sum(log(abs(diagonal)), -1);
  record_factors({sign, logarithm}, x, {x, sign},
                 [](const Gradients& grads, const Gradients& saved) {
                   Tensor slope = grads[1];
                   // A complex sign turns with the imaginary part of the determinant's logarithm.
                   if (is_complex(saved[1].dtype()))
                     slope = complex(slope, imag(grads[0] * conj(saved[1])));
                   return per_matrix(slope) * mH(inv_ex(saved[0]).result);
                 });
  return {sign, logarithm};
}

Tensor logdet(const Tensor& x) {
  const Op op("logdet");
  WICK_AUTOCAST(logdet, x);
  const auto [sign, logarithm] = slogdet(x);
  if (is_complex(x.dtype())) return complex(logarithm, angle(sign));
  return where(sign < 0, std::numeric_limits<double>::quiet_NaN(), logarithm);
}

}  // namespace wick
