// The singular value decomposition, exact and randomised.
#include "ops/linalg/matrices.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

/// The kernel takes only squares, so a tall matrix is first reduced to the R of its QR. `mode` is
/// that decomposition's, and with `R` there are no vectors.
SvdFactors singular_factors(const Tensor& a, QrMode mode) {
  const bool with_vectors = mode != QrMode::R;
  const int64_t rows = a.size(-2);
  const int64_t n = a.size(-1);
  if (rows < n) {
    const SvdFactors turned = singular_factors(mT(a), mode);
    return with_vectors ? SvdFactors{mT(turned.vh), turned.s, mT(turned.u)} : turned;
  }
  if (rows > n) {
    const auto [q, r] = qr(a, {mode});
    SvdFactors factors = singular_factors(narrow(r, -2, 0, n), mode);
    if (with_vectors) factors.u = matmul(narrow(q, -1, 0, n), factors.u);
    if (mode == QrMode::Complete) factors.u = cat({factors.u, narrow(q, -1, n, rows - n)}, -1);
    return factors;
  }
  const Tensor info = allocate_per_matrix(a, {}, DType::Int32);
  const Tensor s = allocate_per_matrix(a, {n}, real_dtype(a.dtype()));
  const Tensor u = with_vectors ? allocate_per_matrix(a, {n, n}) : Tensor();
  const Tensor vh = with_vectors ? allocate_per_matrix(a, {n, n}) : Tensor();
  launch(kernel::Decomposition{DecompositionKind::Svd}, {info, s, u, vh}, {a});
  check_convergence(info, a);
  return {with_vectors ? mT(u) : u, s, vh};
}

/// Townsend's formula, with Wan and Zhang's term for the phases of complex vectors. The vectors
/// that only fill out a full matrix are arbitrary, so their gradients are left out.
Tensor svd_gradient(const Gradients& grads, const Gradients& saved) {
  const int64_t k = saved[1].size(-1);
  const Tensor u = narrow(saved[0], -1, 0, k);
  const Tensor vh = narrow(saved[2], -2, 0, k);
  const bool uses_u = grads[0].defined();
  const bool uses_vh = grads[2].defined();
  Tensor diagonal = unsqueeze(grads[1].defined() ? grads[1] : zeros_like(saved[1]), -2);
  if (!uses_u && !uses_vh) return matmul(u * diagonal, vh);
  const Tensor of_u = uses_u ? narrow(grads[0], -1, 0, k) : zeros_like(u);
  const Tensor of_vh = uses_vh ? narrow(grads[2], -2, 0, k) : zeros_like(vh);
  const Tensor by_column = unsqueeze(saved[1], -2);
  const Tensor by_row = unsqueeze(saved[1], -1);

  const Tensor within_u = matmul(mH(u), of_u);
  const Tensor within_v = matmul(of_vh, mH(vh));
  check_free_of_phases(linalg_diagonal(within_u - within_v));
  const Tensor left_turns = within_u - mH(within_u);
  const Tensor right_turns = mH(within_v) - within_v;
  const Tensor on_diagonal = to(identity_for(left_turns), DType::Bool);
  const Tensor gaps = where(on_diagonal, 1, pairwise_gaps(saved[1]) * (by_column + by_row));
  if (is_complex(u.dtype()) && uses_u && uses_vh) {
    const Tensor phases = unsqueeze(linalg_diagonal(left_turns), -2);
    diagonal = diagonal + phases / (2 * by_column);
  }
  const Tensor inner =
      where(on_diagonal, diagonal, (left_turns * by_column + by_row * right_turns) / gaps);

  if (uses_u && u.size(-2) > k) {
    const Tensor outside = (of_u - matmul(u, within_u)) / by_column;
    return matmul(matmul(u, inner) + outside, vh);
  }
  if (!uses_vh || vh.size(-1) == k) return matmul(u, matmul(inner, vh));
  const Tensor outside = (of_vh - matmul(within_v, vh)) / by_row;
  return matmul(u, matmul(inner, vh) + outside);
}

}  // namespace

SvdFactors svd(const Tensor& x, const SvdOptions& options) {
  const Op op("svd");
  WICK_AUTOCAST(svd, x, options);
  check_matrices(x);
  const SvdFactors wide = singular_factors(
      for_decomposition(x), options.full_matrices ? QrMode::Complete : QrMode::Reduced);
  const Tensor u = result_like(wide.u, x);
  const Tensor s = result_like(wide.s, x);
  const Tensor vh = result_like(wide.vh, x);
  record_spectrum({u, s, vh}, x, {u, s, vh}, svd_gradient);
  return {u, s, vh};
}

Tensor svdvals(const Tensor& x) {
  const Op op("svdvals");
  WICK_AUTOCAST(svdvals, x);
  check_matrices(x);
  if (is_recorded({x})) return svd(x, {.full_matrices = false}).s;
  return result_like(singular_factors(for_decomposition(x), QrMode::R).s, x);
}

// This is the randomised subspace iteration of Halko, Martinsson and Tropp.
LowRankFactors svd_lowrank(const Tensor& x, const SvdLowrankOptions& options) {
  const Op op("svd_lowrank");
  WICK_AUTOCAST(svd_lowrank, x, options);
  check_matrices(x);
  check_floating_or_complex(x);
  if (options.q < 0 || options.niter < 0)
    fail(ErrorKind::Value, "q and niter cannot be negative, but are {} and {}", options.q,
         options.niter);
  const bool is_wide = x.size(-2) < x.size(-1);
  const Tensor shifted = options.m.defined() ? x - options.m : x;
  const Tensor a = is_wide ? mH(shifted) : shifted;
  const Tensor adjoint = is_wide ? shifted : mH(shifted);
  const Tensor probes = randn({a.size(-1), std::min(options.q, a.size(-1))},
                              {options.generator, real_dtype(a.dtype()), a.device()});
  Tensor basis = qr(matmul(a, to(probes, a.dtype()))).q;
  for (int64_t i = 0; i < options.niter; ++i) basis = qr(matmul(a, qr(matmul(adjoint, basis)).q)).q;
  const SvdFactors small = svd(matmul(mH(basis), a), {.full_matrices = false});
  LowRankFactors factors{matmul(basis, small.u), small.s, mH(small.vh)};
  if (is_wide) std::swap(factors.u, factors.v);
  return factors;
}

LowRankFactors pca_lowrank(const Tensor& x, const PcaLowrankOptions& options) {
  const Op op("pca_lowrank");
  WICK_AUTOCAST(pca_lowrank, x, options);
  check_matrices(x);
  check_floating_or_complex(x);
  const int64_t most = std::min(x.size(-2), x.size(-1));
  const int64_t q = options.q.value_or(std::min(SvdLowrankOptions().q, most));
  if (q > most) fail(ErrorKind::Value, "{} has at most {} components, not {}", x.shape(), most, q);
  return svd_lowrank(x, {.q = q,
                         .niter = options.niter,
                         .m = options.center ? mean(x, -2, true) : Tensor(),
                         .generator = options.generator});
}

}  // namespace wick
