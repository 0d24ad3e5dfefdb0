// The samplers beyond uniform and normal, and the two layers that are built on draws.
#include <numbers>

#include "support/fit.hpp"
#include "support/gradient_table.hpp"

namespace wick {
namespace {

constexpr int64_t kSampleCount = 20'000;

TEST(Samplers, ThoseThatFillATensorFit) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Tensor x = empty({kSampleCount}, {dtype});
    EXPECT_TRUE(fits_cdf(x.cauchy_({.median = 1, .sigma = 2}), [](double value) {
      return 0.5 + std::atan((value - 1) / 2) / std::numbers::pi;
    }));
    EXPECT_TRUE(fits_cdf(x.log_normal_({.mean = -1, .std = 3}),
                         [](double value) { return normal_cdf((std::log(value) + 1) / 3); }));
  }
  for (const DType dtype : {DType::Float32, DType::Int32}) {
    EXPECT_TRUE(fits_masses(empty({kSampleCount}, {dtype}).geometric_(0.2),
                            [](double k) { return k < 1 ? 0 : 0.2 * std::pow(0.8, k - 1); }));
  }
  EXPECT_THAT(empty({2}, {DType::UInt8}).geometric_(1e-12), HasValues({255, 255}));
}

TEST(Samplers, PoissonFitsOnBothSidesOfItsChangeOfMethod) {
  for (const double rate : {0.05, 3.0, 9.9, 10.0, 45.0, 20000.0})
    EXPECT_TRUE(fits_masses(poisson(full({kSampleCount}, rate)), poisson_masses(rate))) << rate;
  EXPECT_THAT(poisson(zeros({2})), HasValues({0, 0}));
}

TEST(Samplers, GammaFitsAtEveryConcentration) {
  for (const double concentration : {0.05, 0.9, 1.0, 2.5, 40.0, 1e6}) {
    // The distribution function, which has tests of its own, makes the draws uniform.
    const Tensor a = full({kSampleCount}, concentration, {DType::Float64});
    EXPECT_TRUE(fits_cdf(igamma(a, standard_gamma(a)), [](double u) { return u; }))
        << concentration;
  }
  EXPECT_TRUE((standard_gamma(full({100}, 1e-6)) > 0).all().item<bool>());
}

TEST(Samplers, AGammaSampleMovesSoAsToKeepItsQuantile) {
  const Tensor a =
      tensor({0.3, 1.0, 4.0, 19.0, 300.0}, {DType::Float64}).repeat({20}).requires_grad_();
  const Tensor x = standard_gamma(a);
  const Tensor slope = grad(x.sum(), {a})[0];
  const auto quantile_after = [&](double step) { return igamma(a + step, x + step * slope); };
  // With a slope that was wrong by 1%, this would be 1e-8 or more.
  EXPECT_THAT(quantile_after(1e-5) - quantile_after(-1e-5), IsNear(zeros_like(x), 1e-11));
  const Tensor again = grad(standard_gamma(a).sum(), {a}, {.create_graph = true})[0];
  EXPECT_FAILS(again.sum().backward(), Autograd, "gamma concentration has no gradient");
}

TEST(Samplers, DrawInLogicalOrderFromTheirGenerator) {
  const Tensor rates = rand({7, 5}) * 30 + 0.1;
  const Tensor strided = rates.t().contiguous().t();
  EXPECT_THAT(poisson(strided, {Generator(2)}), IsNear(poisson(rates, {Generator(2)})));
  EXPECT_THAT(standard_gamma(strided, {Generator(2)}),
              IsNear(standard_gamma(rates, {Generator(2)})));
  const Generator generator(2);
  EXPECT_FALSE(equal(poisson(rates, {generator}), poisson(rates, {generator})));
}

TEST(Samplers, AlphaDropoutKeepsTheMoments) {
  const Tensor x = randn({200'000});
  const Tensor y = alpha_dropout(x, {.p = 0.3, .training = true});
  // The bounds are five standard errors.
  EXPECT_THAT(y.mean(), HasValues({0}, 0.012));
  EXPECT_THAT(y.var(), HasValues({1}, 0.016));
  const Tensor few = alpha_dropout(ones({kSampleCount}), {.p = 0.3, .training = true});
  EXPECT_TRUE(fits_masses(few > 0, [](double kept) { return kept == 1 ? 0.7 : 0.3; }));
  EXPECT_TRUE(equal(alpha_dropout(x), x));
}

TEST(Samplers, RreluDrawsItsSlopesOnlyInTraining) {
  const Tensor slopes =
      -rrelu(-ones({kSampleCount}), {.lower = 0.1, .upper = 0.5, .training = true});
  EXPECT_TRUE(fits_cdf(slopes, [](double slope) { return (slope - 0.1) / 0.4; }));
  EXPECT_THAT(rrelu(tensor({2.0}), {.training = true}), HasValues({2}));
  EXPECT_THAT(rrelu(tensor({-4.0, 2.0}), {.lower = 0, .upper = 0.5}), HasValues({-1, 2}));
}

TEST(Samplers, RefuseBadParameters) {
  const Tensor x = ones({2});
  EXPECT_FAILS(x.cauchy_({.sigma = 0}), Value, "cauchy_: sigma must be positive");
  EXPECT_FAILS(x.log_normal_({.std = -1}), Value, "log_normal_: std must be positive");
  EXPECT_FAILS(x.geometric_(1), Value, "geometric_: p must be above 0 and below 1");
  EXPECT_FAILS(tensor({1}).cauchy_(), DType, "cauchy_: the tensor");
  EXPECT_FAILS(poisson(tensor({1.0, kNaN})), Value, "a rate is negative or NaN");
  EXPECT_FAILS(standard_gamma(zeros({1})), Value, "a concentration must be positive");
  EXPECT_FAILS(alpha_dropout(x, {.p = 2}), Value, "must be from 0 to 1");
  EXPECT_FAILS(rrelu(x, {.lower = 1, .upper = 0}), Value, "finite and in order");
}

std::vector<GradientRow> sampler_rows() {
  return {
      ROW(alpha_dropout, Real, alpha_dropout(x[0], {0.3, true, Generator(1)}).square(), {3, 4}),
      ROW(rrelu, Real, rrelu(x[0], {0.1, 0.5, true, Generator(1)}).square(), {3, 4}),
      ROW(rrelu_, Real, x[0].clone().rrelu_({0.1, 0.5, true, Generator(1)}).square(), {3, 4}),
  };
}
CHECK_GRADIENTS(Sampler, sampler_rows());

}  // namespace
}  // namespace wick
