// The QR decomposition.
#include "ops/linalg/matrices.hpp"

namespace wick {
namespace {

struct HouseholderFactors {
  PackedQr packed;
  Tensor q;
};

HouseholderFactors householder_factors(const Tensor& x, std::optional<int64_t> q_columns) {
  const Tensor a = for_decomposition(x);
  const int64_t rows = x.size(-2);
  const Tensor packed = allocate_per_matrix(a, {x.size(-1), rows});
  const Tensor tau = allocate_per_matrix(a, {std::min(rows, x.size(-1))});
  const Tensor q = q_columns ? allocate_per_matrix(a, {*q_columns, rows}) : Tensor();
  launch(kernel::Decomposition{DecompositionKind::Qr},
         {allocate_per_matrix(a, {}, DType::Int32), packed, tau, q}, {a});
  return {{result_like(mT(packed), x), result_like(tau, x)},
          q_columns ? result_like(mT(q), x) : zeros_for({0}, x)};
}

/// The columns of a wide matrix beyond its square are Q times those of R.
Tensor qr_gradient(const Tensor& of_q, const Tensor& of_r, const Tensor& q, const Tensor& r) {
  const int64_t k = r.size(-2);
  if (const int64_t beyond = r.size(-1) - k; beyond > 0) {
    const Tensor of_rest = narrow(of_r, -1, k, beyond);
    const Tensor more = matmul(q, matmul(narrow(r, -1, k, beyond), mH(of_rest)));
    return cat({qr_gradient(of_q + more, narrow(of_r, -1, 0, k), q, narrow(r, -1, 0, k)),
                matmul(q, of_rest)},
               -1);
  }
  const Tensor inner = matmul(of_r, mH(r)) - matmul(mH(q), of_q);
  const Tensor above = triu(inner, 1);
  const Tensor hermitian = above + mH(above) + diag_embed(real(linalg_diagonal(inner)));
  return solve_triangular(mH(r), of_q + matmul(q, hermitian), false, {.left = false});
}

}  // namespace

QrFactors qr(const Tensor& x, const QrOptions& options) {
  const Op op("qr");
  WICK_AUTOCAST(qr, x, options);
  check_matrices(x);
  if (options.mode == QrMode::R && is_recorded({x})) return {zeros_for({0}, x), qr(x).r};
  const int64_t rows = x.size(-2);
  const int64_t k = options.mode == QrMode::Complete ? rows : std::min(rows, x.size(-1));
  const auto [packed, q] =
      householder_factors(x, options.mode == QrMode::R ? std::nullopt : std::optional(k));
  const Tensor r = triu(narrow(packed.a, -2, 0, k));
  record_factors({q, r}, x, {q, r}, [](const Gradients& grads, const Gradients& saved) {
    if (saved[1].size(-2) > saved[1].size(-1))
      fail(ErrorKind::Autograd,
           "the complete Q of a tall matrix is not unique: use the reduced one");
    return qr_gradient(grads[0], grads[1], saved[0], saved[1]);
  });
  return {q, r};
}

PackedQr geqrf(const Tensor& x) {
  const Op op("geqrf");
  WICK_AUTOCAST(geqrf, x);
  check_matrices(x);
  const PackedQr packed = householder_factors(x, {}).packed;
  record_undifferentiable(packed.a, {x});
  record_undifferentiable(packed.tau, {x});
  return packed;
}

// The product is I - V (I + D G)⁻¹ D Vᴴ, where the diagonal D has the taus, and G is the strict
// upper triangle of VᴴV.
Tensor householder_product(const Tensor& x, const Tensor& tau) {
  const Op op("householder_product");
  WICK_AUTOCAST(householder_product, x, tau);
  check_matrices(x);
  check_dtype(tau, x.dtype(), "tau, like the input,");
  const int64_t rows = x.size(-2);
  const int64_t columns = x.size(-1);
  if (tau.dim() != x.dim() - 1 || leading(tau, 1) != leading(x, 2) || tau.size(-1) > columns ||
      columns > rows) {
    fail(ErrorKind::Shape,
         "the input must be [..., M, N] and tau [..., K], with M >= N >= K, not {} and {}",
         x.shape(), tau.shape());
  }
  const Tensor identity = eye(rows, columns, {x.dtype(), x.device()});
  const Tensor v = narrow(tril(x, -1) + identity, -1, 0, tau.size(-1));
  const Tensor scaled = unsqueeze(tau, -1) * mH(v);
  return identity - matmul(v, solve_triangular(matmul(scaled, v), narrow(scaled, -1, 0, columns),
                                               true, {.unitriangular = true}));
}

}  // namespace wick
