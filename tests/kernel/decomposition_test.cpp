// The decompositions at sizes that reach their blocked code. Each is checked by its definition,
// which is computed in double.
#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

class KernelDecomposition : public KernelTest {
 protected:
  void SetUp() override {
    KernelTest::SetUp();
    if (!test_device().is_cpu()) GTEST_SKIP() << "only the CPU decomposes matrices";
    manual_seed(1);
  }
};

constexpr std::array kDecomposedTypes{DType::Float32, DType::Float64, DType::Complex128};
// They lie on both sides of each block size.
constexpr std::array kMatrixSizes{1, 2, 5, 16, 17, 33, 64, 97, 150};

Tensor in_double(const Tensor& x) { return x.to(promote_types(x.dtype(), DType::Float64)); }

/// Whether the error is within what rounding `expected` some tens of times would give.
testing::AssertionResult agrees(const Tensor& actual, const Tensor& expected, DType dtype) {
  const double epsilon = dtype == DType::Float32 ? 0x1p-23 : 0x1p-52;
  const Tensor scale = expected.abs().max().clamp_min(1e-300);
  const auto error = ((actual - expected) / scale).norm().item<double>();
  const double bound = 30 * epsilon * (expected / scale).norm().item<double>();
  if (actual.shape() == expected.shape() && error <= bound) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << dtype << " " << actual.shape() << " is off by " << error << ", not " << bound;
}

testing::AssertionResult has_orthonormal_columns(const Tensor& x) {
  const Tensor gram = in_double(x).mH().matmul(in_double(x));
  return agrees(gram, eye(x.size(-1), gram.options()).expand_as(gram), x.dtype());
}

void check_lu(const Tensor& a) {
  const auto [p, l, u] = lu(a);
  EXPECT_TRUE(
      agrees(in_double(p).matmul(in_double(l)).matmul(in_double(u)), in_double(a), a.dtype()));
  EXPECT_LE(l.abs().max().item<double>(), is_complex(a.dtype()) ? 1.415 : 1);
}

void check_qr(const Tensor& a) {
  for (const QrMode mode : {QrMode::Reduced, QrMode::Complete}) {
    const auto [q, r] = qr(a, {mode});
    EXPECT_TRUE(agrees(in_double(q).matmul(in_double(r)), in_double(a), a.dtype()));
    EXPECT_TRUE(has_orthonormal_columns(q));
    EXPECT_TRUE(equal(r, r.triu()));
  }
}

void check_svd(const Tensor& a) {
  const auto [u, s, vh] = svd(a, {});
  const int64_t k = s.size(-1);
  const Tensor scaled = in_double(u.narrow(-1, 0, k)) * in_double(s).unsqueeze(-2);
  EXPECT_TRUE(agrees(scaled.matmul(in_double(vh.narrow(-2, 0, k))), in_double(a), a.dtype()));
  EXPECT_TRUE(has_orthonormal_columns(u));
  EXPECT_TRUE(has_orthonormal_columns(vh));
  EXPECT_TRUE((s.diff() <= 0).all().item<bool>() && (s >= 0).all().item<bool>());
  EXPECT_TRUE(equal(svdvals(a), s));
}

void check_eigh(const Tensor& a) {
  // The triangle that is not read holds NaN.
  const Tensor lower = a.masked_fill(ones_like(a, {DType::Bool}).triu(1), kNaN);
  const auto [values, vectors] = eigh(lower);
  const Tensor v = in_double(vectors);
  EXPECT_TRUE(
      agrees((v * in_double(values).unsqueeze(-2)).matmul(v.mH()), in_double(a), a.dtype()));
  EXPECT_TRUE(has_orthonormal_columns(vectors));
  EXPECT_TRUE((values.diff() >= 0).all().item<bool>());
  EXPECT_TRUE(equal(eigvalsh(lower.mH(), {.upper = true}), values));
}

void check_eig(const Tensor& a) {
  const auto [values, vectors] = eig(a);
  const Tensor v = in_double(vectors);
  const Tensor scale = in_double(a).abs().max().clamp_min(1e-300);
  const Tensor residual = (a.to(v.dtype()) / scale).matmul(v) - v * (in_double(values) / scale);
  EXPECT_LT(residual.abs().max().item<double>(), a.dtype() == DType::Float32 ? 1e-5 : 1e-12);
  EXPECT_TRUE(allclose(v.norm(2, 0), ones({a.size(0)}, {DType::Float64})));
}

TEST_F(KernelDecomposition, FactorsMultiplyBackToTheMatrix) {
  for (const DType dtype : kDecomposedTypes) {
    for (const int64_t n : kMatrixSizes) {
      for (const Shape& shape : {Shape{n, n}, Shape{n, n / 2 + 3}, Shape{2, n / 3 + 1, n}}) {
        const Tensor a = randn(shape, {.dtype = dtype});
        check_lu(a);
        check_qr(a);
        check_svd(a);
      }
      const Tensor a = randn({n, n}, {.dtype = dtype});
      check_eigh(a + a.mH());
      if (n < 50) check_eig(a);
    }
  }
}

TEST_F(KernelDecomposition, CholeskyAndTriangularSystems) {
  for (const DType dtype : kDecomposedTypes) {
    for (const int64_t n : kMatrixSizes) {
      const Tensor x = randn({n, n}, {.dtype = dtype});
      const Tensor a = x.matmul(x.mH()) / n + eye(n, x.options());
      const Tensor l = cholesky(a.tril());
      EXPECT_TRUE(agrees(in_double(l).matmul(in_double(l).mH()), in_double(a), dtype));
      EXPECT_TRUE(equal(cholesky(a.tril().mH(), {.upper = true}), l.mH()));
      for (const int64_t columns : {1, 20, 131}) {
        const Tensor b = randn({n, columns}, x.options());
        for (const Tensor& solution : {cholesky_solve(b, l), solve(a, b)})
          EXPECT_TRUE(agrees(in_double(a).matmul(in_double(solution)), in_double(b), dtype));
      }
    }
  }
}

TEST_F(KernelDecomposition, HardSpectraConverge) {
  for (const DType dtype : kDecomposedTypes) {
    constexpr int64_t kSize = 41;
    const TensorOptions options{dtype};
    const Tensor steps = arange(kSize).to(dtype);
    const Tensor grading = pow(0.3, steps);
    const Tensor noise = randn({kSize, kSize}, {.dtype = dtype});
    const Tensor shift = ones({kSize - 1}, options).diag(1);
    const Tensor thin = noise.narrow(1, 0, 3);
    const double huge = dtype == DType::Float32 ? 1e35 : 1e300;
    for (const Tensor& a : {
             zeros({kSize, kSize}, options),
             ones({kSize, kSize}, options),
             eye(kSize, options),
             eye(kSize, options).roll(1, 0),
             shift,
             shift + (steps - 20).abs().diag(),  // Wilkinson's has pairs of very close values.
             shift + (steps.real() % 3).diag(),
             1 / (steps + steps.unsqueeze(1) + 1),  // Hilbert's
             thin.matmul(thin.mH()),
             noise * grading * grading.unsqueeze(1),
             (noise * grading * grading.unsqueeze(1)).flip({0, 1}),
             noise * huge,
             noise / huge,
         }) {
      check_qr(a);
      check_svd(a);
      check_eigh(a + a.mH());
      check_eig(a);
    }
  }
}

TEST_F(KernelDecomposition, BalancingKeepsTheEigenvaluesOfABadlyScaledMatrix) {
  const Tensor scales = tensor({1e-12, 1.0, 1e12}, {DType::Float64});
  const Tensor a = tensor({{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}).to(DType::Float64);
  const Tensor values = eigvals(a * scales / scales.unsqueeze(1));
  EXPECT_THAT(values.real().sort().values,
              HasValues({2 - std::sqrt(2), 2, 2 + std::sqrt(2)}, 1e-14));
  EXPECT_THAT(values.imag(), HasValues({0, 0, 0}));
}

TEST_F(KernelDecomposition, TheThreadCountAndTheBatchChangeNoBit) {
  const Tensor x = randn({3, 330, 330});
  const Tensor definite = x.matmul(x.mT()) + eye(330);
  const auto results = [&](const Index& which) {
    const Tensor a = x.index({which});
    const Tensor p = definite.index({which});
    const auto [u, s, vh] = svd(a, {});
    return stack({cholesky(p), inv(a), qr(a).q, eigh(p).eigenvectors, u, vh}, -3);
  };
  const int before = get_num_threads();
  set_num_threads(1);
  const std::string expected = bits_of(results(1));
  set_num_threads(3);
  EXPECT_TRUE(bits_of(results(1)) == expected);
  EXPECT_TRUE(bits_of(results(Slice())[1]) == expected);
  set_num_threads(before);
  check_svd(x[0]);
  check_eigh(definite[0]);
}

}  // namespace
}  // namespace wick
