#include <cmath>
#include <numbers>

#include "support/gradient_table.hpp"

namespace wick {
namespace {

/// Moves random matrices away from singular ones.
Tensor regular(const Tensor& x) { return x + 4 * eye(x.size(-2), x.size(-1), x.options()); }
Tensor definite(const Tensor& x) { return regular(x.matmul(x.mH())); }

/// All the elements of some results, as one vector.
Tensor joined(const Inputs& results) {
  Inputs flat;
  for (const Tensor& y : results) flat.push_back(y.flatten());
  return cat(flat);
}

Tensor of_qr(const QrFactors& f) { return joined({f.q, f.r}); }
Tensor of_lu(const LuFactors& f) { return joined({f.l, f.u}); }
Tensor of_slogdet(const SignedLogDeterminant& d) { return joined({d.sign, d.logabsdet}); }

/// The phases of the vectors are arbitrary, so these take what does not depend on them.
Tensor of_eigenpairs(const Eigenpairs& e) { return joined({e.eigenvalues, e.eigenvectors.abs()}); }
Tensor of_svd(const Tensor& x) {
  const auto [u, s, vh] = svd(x, {.full_matrices = false});
  return joined({s, u.abs(), u.matmul(vh)});
}

Tensor through_lu(const Inputs& x, const LuSolveOptions& options) {
  const auto [packed, pivots] = lu_factor(regular(x[0]).flip(-2));
  return lu_solve(packed, pivots, x[1], options);
}

/// Its eigenvalues are far apart, so their order stays.
Tensor separated(const Tensor& x) { return x * 0.3 + arange(x.size(-1)).mul(3).diag(); }

std::vector<GradientRow> decomposition_rows() {
  return {
      ROW(cholesky, AlsoComplex, cholesky(definite(x[0])), {2, 3, 3}),
      ROW(upper_cholesky, AlsoComplex, cholesky(definite(x[0]), {.upper = true}), {3, 3}),
      ROW(tall_lu, AlsoComplex, of_lu(lu(regular(x[0]).flip(-2))), {4, 2}),
      ROW(wide_lu, AlsoComplex, of_lu(lu(regular(x[0]).flip(-2))), {2, 2, 3}),
      ROW(tall_qr, AlsoComplex, of_qr(qr(regular(x[0]))), {4, 2}),
      ROW(wide_qr, AlsoComplex, of_qr(qr(regular(x[0]))), {2, 2, 3}),
      ROW(r_alone, Real, qr(regular(x[0]), {QrMode::R}).r, {3, 2}),
      ROW(householder_product, AlsoComplex, householder_product(x[0], x[1]), {4, 3}, {2}),
      ROW(eigh, AlsoComplex, of_eigenpairs(eigh(separated(x[0] + x[0].mH()))), {3, 3}),
      ROW(eig, AlsoComplex, of_eigenpairs(eig(separated(x[0]))), {3, 3}),
      ROW(tall_svd, AlsoComplex, of_svd(x[0]), {4, 2}),
      ROW(wide_svd, AlsoComplex, of_svd(x[0]), {2, 2, 3}),
      ROW(solve, AlsoComplex, solve(regular(x[0]), x[1]), {2, 1, 2, 2}, {3, 2, 1}),
      ROW(solve_vectors, Real, solve(regular(x[0]), x[1], {.left = false}), {2, 3, 3}, {2, 3}),
      ROW(solve_triangular, AlsoComplex, solve_triangular(regular(x[0]), x[1], true, {false, true}),
          {3, 3}, {2, 2, 3}),
      ROW(lu_solve, AlsoComplex, through_lu(x, {.adjoint = true}), {3, 3}, {3, 2}),
      ROW(cholesky_solve, AlsoComplex, cholesky_solve(x[1], regular(x[0])), {3, 3}, {3, 2}),
      ROW(inv, AlsoComplex, inv(regular(x[0])), {2, 2, 2}),
      ROW(pinv, AlsoComplex, pinv(regular(x[0])), {2, 3}),
      ROW(pinv_of_low_rank, Real, pinv(x[0].matmul(x[1]), {.rtol = 1e-9}), {3, 1}, {1, 3}),
      ROW(lstsq, AlsoComplex, lstsq(regular(x[0]), x[1]).solution, {4, 2}, {4, 2}),
      ROW(det, AlsoComplex, det(x[0]), {2, 3, 3}),
      ROW(slogdet, AlsoComplex, of_slogdet(slogdet(regular(x[0]))), {3, 3}),
      ROW(norms, Real, nuclear_norm(x[0]) + matrix_norm(x[0], -2) + cond(regular(x[0])), {2, 3}),
  };
}

std::vector<GradientRow> matrix_function_rows() {
  return {
      ROW(matrix_exp, AlsoComplex, matrix_exp(x[0]), {2, 2, 2}),
      ROW(matrix_power, AlsoComplex, matrix_power(x[0], 5), {2, 2}),
      ROW(multi_dot, Real, multi_dot({x[0], x[1], x[2]}), {3}, {3, 4}, {4, 2}),
      ROW(vander, AlsoComplex, linalg_vander(x[0], {4}), {2, 2}),
      ROW(matrix_norm, AlsoComplex, matrix_norm(x[0], 1, {2, 0}) + matrix_norm(x[0]), {2, 2, 3}),
      ROW(renorm, Real, renorm(x[0], 2, 0, 1.5) + dist(x[0], x[1], 3), {4, 3}, {3}),
      ROW(addbmm, Real, addbmm(x[0], x[1], x[2], {2, 3}), {2}, {2, 3, 2}, {2, 2, 2}),
      ROW(addr, AlsoComplex, addr(x[0], x[1], x[0], {2, 3}), {2}, {3}),
      ROW(inner, AlsoComplex, inner(x[0], x[1]) + vecdot(x[0], x[1]) + vdot(x[1], x[1]), {2, 3},
          {3}),
  };
}

CHECK_GRADIENTS(MatrixFunction, matrix_function_rows());

/// Only the CPU decomposes matrices.
class Decompositions : public testing::Test {
  DefaultDevice on_cpu_{Device::cpu()};
};

TEST_F(Decompositions, GradientsMatchDifferencesToSecondOrder) {
  for (const GradientRow& row : decomposition_rows()) {
    SCOPED_TRACE(row.name);
    check_gradients(row);
  }
}

TEST_F(Decompositions, AreAnErrorOnAGpu) {
  if (test_device().is_cpu()) GTEST_SKIP() << "it needs another device";
  const Tensor a = eye(2).to(test_device());
  EXPECT_FAILS(cholesky(a), Device, "cholesky: matrices are decomposed only on the CPU");
  EXPECT_FAILS(solve(a, a), Device, "move it there first");
  EXPECT_THAT(a.cpu().det(), HasValues({1}));
}

TEST_F(Decompositions, OfSmallMatricesByHand) {
  const Tensor a = tensor({{4.0, 2.0}, {2.0, 10.0}});
  EXPECT_THAT(cholesky(a), HasValues({2, 0, 1, 3}));
  EXPECT_THAT(det(a), HasValues({36}));
  EXPECT_THAT(inv(a) * 36, HasValues({10, -2, -2, 4}, 1e-5));
  EXPECT_THAT(solve(a, tensor({8.0, 22.0})), HasValues({1, 2}));
  EXPECT_THAT(eigvalsh(a), HasValues({7 - std::sqrt(13), 7 + std::sqrt(13)}, 1e-6));
  EXPECT_THAT(lu_factor(a.flip(0)).pivots, HasValues({2, 2}));
  EXPECT_THAT(logdet(a.flip(0)), HasValues({kNaN}));
  EXPECT_THAT(qr(tensor({{3.0}, {4.0}})).q, HasValues({-0.6, -0.8}, 1e-7));
  EXPECT_THAT(svdvals(tensor({{0.0, -2.0, 0.0}, {3.0, 0.0, 0.0}})), HasValues({3, 2}));
  EXPECT_THAT(eigvals(tensor({{0.0, -1.0}, {1.0, 0.0}})).imag().sort().values, HasValues({-1, 1}));
  const auto [packed, tau] = geqrf(a);
  EXPECT_THAT(householder_product(packed, tau), IsNear(qr(a).q, 1e-6));
}

TEST_F(Decompositions, AFailureNamesItsMatrix) {
  const Tensor batch = eye(3).repeat({2, 3, 1, 1});
  batch.index_put_({1, 2, 1, 1}, 0);
  EXPECT_FAILS(cholesky(batch), Value,
               "cholesky: matrix [1, 2] of the batch is not positive definite: its leading minor "
               "of order 2");
  EXPECT_FAILS(solve(batch, ones({3})), Value, "solve: matrix [1, 2] of the batch is singular");
  EXPECT_FAILS(inv(batch[1][2]), Value, "inv: the matrix is singular: its pivot 2 is zero");
  EXPECT_FAILS(cholesky_inverse(batch), Value, "matrix [1, 2] of the batch is singular");
  EXPECT_THAT(cholesky_ex(batch).info, HasValues({0, 0, 0, 0, 0, 2}));
  EXPECT_THAT(inv_ex(batch).info, HasValues({0, 0, 0, 0, 0, 2}));
  EXPECT_THAT(cond(batch[1], 1), HasValues({1, 1, kInf}));
  for (const double bad : {kNaN, kInf}) {
    batch.index_put_({0, 1, 2, 0}, bad);
    EXPECT_FAILS(svd(batch, {}), Value,
                 "svd: matrix [0, 1] of the batch holds a NaN or an infinity");
    EXPECT_FAILS(pinv(batch.narrow(-1, 0, 2)), Value, "matrix [0, 1] of the batch holds a NaN");
    EXPECT_FAILS(eigh(batch), Value, "matrix [0, 1] of the batch holds a NaN");
    EXPECT_FAILS(eig(batch), Value, "matrix [0, 1] of the batch holds a NaN");
  }
}

TEST_F(Decompositions, RefuseBadArguments) {
  EXPECT_FAILS(inv(ones({2, 3})), Shape, "must be a square matrix or a batch of them, not [2, 3]");
  EXPECT_FAILS(qr(ones({3})), Shape, "must be a matrix");
  EXPECT_FAILS(det(eye(2, {DType::Int64})), DType, "must be float32, float64, complex64 or");
  EXPECT_FAILS(solve(eye(2), ones({3, 1})), Shape, "needs a right side with 2 rows");
  EXPECT_FAILS(solve(eye(2), ones({2}, {DType::Float64})), DType, "like the matrix");
  EXPECT_FAILS(lu_solve(eye(2), tensor({1, 3}).to(DType::Int32), eye(2)), Index, "from 1 to 2");
  EXPECT_FAILS(lu(eye(2).flip(0), {.pivot = false}), Value, "needs pivoting");
  EXPECT_FAILS(matrix_norm(eye(2), 3), Value, "the order must be 1, 2 or infinity");
  EXPECT_FAILS(qr(variable({3, 2}), {QrMode::Complete}).q.sum().backward(), Autograd, "not unique");
  const Tensor z = randn({2, 2}, {.dtype = DType::Complex128, .requires_grad = true});
  EXPECT_FAILS(eigh(z).eigenvectors.imag().sum().backward(), Autograd, "depends on the phase");
}

TEST_F(Decompositions, SingularAndRepeatedValuesHaveGradients) {
  const Tensor singular = tensor({{1.0, 2.0}, {2.0, 4.0}}).requires_grad_();
  EXPECT_THAT(grad(det(singular), {singular})[0], HasValues({4, -2, -2, 1}, 1e-5));
  const Tensor identity = eye(2).requires_grad_();
  EXPECT_THAT(grad(eigvalsh(identity).sum(), {identity})[0], IsNear(eye(2)));
  EXPECT_THAT(grad(nuclear_norm(identity), {identity})[0], IsNear(eye(2)));
}

TEST_F(Decompositions, DetHasSecondDerivativesAtAnyRank) {
  const auto second = [](const Tensor& x) {
    return hessian([](const Tensor& a) { return det(a); }, x)[0][1];
  };
  EXPECT_THAT(second(arange(1.0, 10.0).view({3, 3})),
              HasValues({0, 0, 0, -9, 0, 7, 6, 0, -4}, 1e-4));
  EXPECT_THAT(second(zeros({2, 2})), HasValues({0, 0, -1, 0}, 1e-6));
}

TEST_F(Decompositions, AGradientThatRepeatedValuesLeaveOpenIsNaNAndNotZero) {
  for (const Tensor& x : {eye(2), zeros({2, 2})}) {
    for (const auto values : {+[](const Tensor& a) { return svdvals(a); },
                              +[](const Tensor& a) { return eigvalsh(a); }}) {
      const Tensor second = hessian([&](const Tensor& a) { return values(a).square().sum(); }, x);
      EXPECT_THAT(second[0][1].isnan().any(), HasValues({1}));
    }
  }
}

TEST_F(Decompositions, EigFindsEigenvectorsOfDefectiveRealMatrices) {
  // These are all 3 × 3 matrices of -1, 0 and 1.
  const Tensor a = (cartesian_prod(Inputs(9, arange(3))) - 1).view({-1, 3, 3}).to(DType::Float64);
  const auto [values, vectors] = eig(a);
  const Tensor residuals = a.to(vectors.dtype()).matmul(vectors) - vectors * values.unsqueeze(1);
  EXPECT_LT(residuals.abs().max().item<double>(), 1e-13);
  EXPECT_THAT(vector_norm(vectors, 2, 1), IsNear(ones_like(values.abs()), 1e-12));
  EXPECT_THAT(eigvals(tensor({{0.0, 1.0}, {1.0, 0.0}}, a.options()) * 1e-310).abs() / 1e-310,
              HasValues({1, 1}, 1e-9));
}

TEST_F(Decompositions, LeastSquaresTakesAnyRank) {
  const Tensor twice = ones({3, 2});
  const LeastSquares fit = lstsq(twice, tensor({1.0, 2.0, 6.0}));
  EXPECT_THAT(fit.solution, HasValues({1.5, 1.5}, 1e-6));
  EXPECT_THAT(fit.rank, HasValues({1}));
  EXPECT_EQ(fit.residuals.numel(), 0);
  EXPECT_THAT(lstsq(ones({3, 1}), tensor({1.0, 2.0, 6.0})).residuals, HasValues({14}, 1e-5));
  EXPECT_THAT(pinv(twice) * 6, IsNear(ones({2, 3}), 1e-6));
  EXPECT_THAT(matrix_rank(tensor({3.0, -2.0, 1.0}).diag(), {.atol = 1.5, .hermitian = true}),
              HasValues({2}));
}

TEST_F(Decompositions, LowRankFindsTheLargestSingularValues) {
  const Tensor a = randn({60, 3}).matmul(randn({3, 40}));
  const auto [u, s, v] = svd_lowrank(a, {.q = 3});
  EXPECT_THAT((u * s).matmul(v.mT()), IsNear(a, 1e-3));
  EXPECT_THAT(pca_lowrank(a + 5, {.q = 3}).s, IsNear(svdvals(a - a.mean(0)).narrow(0, 0, 3), 1e-2));
}

TEST(MatrixExp, OfARotationAndOfMixedNorms) {
  const Tensor turn = tensor({{0.0, -1.0}, {1.0, 0.0}}, {DType::Float64});
  const Tensor y = matrix_exp(stack({turn * 100, turn * 1e-3, eye(2, turn.options()) * 30}));
  EXPECT_THAT(y[0][1], HasValues({std::sin(100), std::cos(100)}, 1e-13));
  EXPECT_THAT(y[1][1], HasValues({std::sin(1e-3), std::cos(1e-3)}, 1e-15));
  EXPECT_THAT(y[2].log()[0][0], HasValues({30}, 1e-13));
  EXPECT_THAT(matrix_exp(eye(20) * std::numbers::ln2 * 9), IsNear(eye(20) * 512, 1e-3));
}

TEST(MatrixPower, AndChains) {
  const Tensor fibonacci = tensor({{1.0, 1.0}, {1.0, 0.0}});
  EXPECT_THAT(matrix_power(fibonacci, 10), HasValues({89, 55, 55, 34}));
  EXPECT_THAT(matrix_power(fibonacci, 0), IsNear(eye(2)));
  EXPECT_THAT(multi_dot({ones({2}), fibonacci, fibonacci, ones({2})}), HasValues({5}));
  EXPECT_FAILS(multi_dot({fibonacci, ones({3, 2})}), Shape, "cannot multiply tensor 0 of [2, 2]");
}

}  // namespace
}  // namespace wick
