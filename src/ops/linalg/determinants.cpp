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

/// The conjugate matrix of cofactors. The SVD gives it even where there is no inverse.
Tensor cofactors_by_svd(const Tensor& x) {
  const auto [u, s, vh] = svd(x);
  const Tensor others = prod(where(to(identity_for(x), DType::Bool), 1, unsqueeze(s, -2)), -1);
  return matmul(u * unsqueeze(unsqueeze(conj(det(u) * det(vh)), -1) * others, -2), vh);
}

Tensor per_matrix(const Tensor& x) { return unsqueeze(unsqueeze(x, -1), -1); }

}  // namespace

Tensor det(const Tensor& x) {
  const Op op("det");
  WICK_AUTOCAST(det, x);
  const auto [diagonal, info] = signed_pivots(x);
  // In double, the partial products of single floats stay in range wherever the result does.
  Tensor y = to(prod(to(diagonal, promote_types(x.dtype(), DType::Float64)), -1), x.dtype());
  record(y, {x}, save(x, y, info),
         [](const Tensor& grad, const Tensor& x, const Tensor& y, const Tensor& info) {
           if (any(info).item<bool>() && all(isfinite(x)).item<bool>())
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
