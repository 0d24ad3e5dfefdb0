// The eigenvalues and eigenvectors of Hermitian and of general matrices.
#include "ops/linalg/matrices.hpp"

namespace wick {
namespace {

/// Without `with_vectors`, the eigenvectors are undefined.
Eigenpairs eigenpairs_of(const Tensor& x, DecompositionKind kind, bool with_vectors) {
  const bool hermitian = kind == DecompositionKind::Eigh;
  Tensor a = for_decomposition(x);
  if (!hermitian) a = to(a, promote_types(a.dtype(), DType::Float64));
  const DType dtype = hermitian ? a.dtype() : DType::Complex128;
  const int64_t n = x.size(-1);
  const Tensor info = allocate_per_matrix(a, {}, DType::Int32);
  const Tensor values = allocate_per_matrix(a, {n}, hermitian ? real_dtype(dtype) : dtype);
  const Tensor vectors = with_vectors ? allocate_per_matrix(a, {n, n}, dtype) : Tensor();
  launch(kernel::Decomposition{kind}, {info, values, vectors}, {a});
  check_convergence(info, a);
  return {result_like(values, x), with_vectors ? result_like(mT(vectors), x) : Tensor()};
}

Eigenpairs hermitian_eigenpairs(const Tensor& x, bool upper, bool with_vectors) {
  check_square(x);
  return eigenpairs_of(upper ? mH(detach(x)) : x, DecompositionKind::Eigh, with_vectors);
}

/// The gradient in the basis of the eigenvectors: that of the values on its diagonal, and elsewhere
/// `turns` over the gaps between the values.
Tensor gradient_in_eigenbasis(const Tensor& of_values, const Tensor& turns, const Tensor& values) {
  const Tensor on_diagonal = to(identity_for(turns), DType::Bool);
  const Tensor gaps = where(on_diagonal, 1, conj(pairwise_gaps(values)));
  return where(on_diagonal, of_values.defined() ? unsqueeze(of_values, -2) : zeros_for({}, turns),
               turns / gaps);
}

Tensor eigh_gradient(const Gradients& grads, const Gradients& saved) {
  const Tensor& vectors = saved[1];
  if (!grads[1].defined()) return matmul(vectors * unsqueeze(grads[0], -2), mH(vectors));
  const Tensor turns = matmul(mH(vectors), grads[1]);
  check_free_of_phases(linalg_diagonal(turns));
  const Tensor inner = gradient_in_eigenbasis(grads[0], (turns - mH(turns)) * 0.5, saved[0]);
  return matmul(matmul(vectors, inner), mH(vectors));
}

/// Boeddeker's formula, whose second term keeps each vector's norm at 1.
Tensor eig_gradient(const Gradients& grads, const Gradients& saved) {
  const Tensor& vectors = saved[1];
  const Tensor adjoint = mH(vectors);
  if (!grads[1].defined()) return solve_ex(adjoint, unsqueeze(grads[0], -1) * adjoint).result;
  const Tensor turns = matmul(adjoint, grads[1]);
  check_free_of_phases(linalg_diagonal(turns));
  const Tensor stretches = matmul(adjoint, vectors * unsqueeze(real(linalg_diagonal(turns)), -2));
  const Tensor inner = gradient_in_eigenbasis(grads[0], turns - stretches, saved[0]);
  return solve_ex(adjoint, matmul(inner, adjoint)).result;
}

}  // namespace

Eigenpairs eigh(const Tensor& x, const EighOptions& options) {
  const Op op("eigh");
  WICK_AUTOCAST(eigh, x, options);
  const auto [values, vectors] = hermitian_eigenpairs(x, options.upper, /*with_vectors=*/true);
  record_spectrum({values, vectors}, x, {values, vectors}, eigh_gradient);
  return {values, vectors};
}

Tensor eigvalsh(const Tensor& x, const EighOptions& options) {
  const Op op("eigvalsh");
  WICK_AUTOCAST(eigvalsh, x, options);
  if (is_recorded({x})) return eigh(x, options).eigenvalues;
  return hermitian_eigenpairs(x, options.upper, /*with_vectors=*/false).eigenvalues;
}

Eigenpairs eig(const Tensor& x) {
  const Op op("eig");
  WICK_AUTOCAST(eig, x);
  check_square(x);
  const auto [values, vectors] = eigenpairs_of(x, DecompositionKind::Eig, /*with_vectors=*/true);
  record_spectrum({values, vectors}, x, {values, vectors}, eig_gradient);
  return {values, vectors};
}

Tensor eigvals(const Tensor& x) {
  const Op op("eigvals");
  WICK_AUTOCAST(eigvals, x);
  check_square(x);
  if (is_recorded({x})) return eig(x).eigenvalues;
  return eigenpairs_of(x, DecompositionKind::Eig, /*with_vectors=*/false).eigenvalues;
}

}  // namespace wick
