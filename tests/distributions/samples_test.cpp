// The samples of each distribution follow it, and their gradients are those of its moments.
#include <wick/distributions.hpp>

#include <numbers>

#include "support/fit.hpp"
#include "support/gradient_table.hpp"

namespace wick::distributions {
namespace {

constexpr int64_t kDraws = 20'000;
using std::numbers::pi;

TEST(DistributionSamples, TheTestsOfFitNoticeASmallError) {
  EXPECT_FALSE(fits_cdf(Normal(0, 1.15).sample({kDraws}), normal_cdf));
  EXPECT_FALSE(fits_masses(Poisson(3.1).sample({kDraws}), poisson_masses(3)));
}

TEST(DistributionSamples, ContinuousOnesFit) {
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const auto of = [&](double value) { return full({}, value, {dtype}); };
    const auto fits = [](const Distribution& d, const DistributionFunction& cdf) {
      return fits_cdf(d.sample({kDraws}), cdf);
    };
    EXPECT_TRUE(fits(Normal(of(1), 2), [](double x) { return normal_cdf((x - 1) / 2); }));
    EXPECT_TRUE(
        fits(LogNormal(of(1), 2), [](double x) { return normal_cdf((std::log(x) - 1) / 2); }));
    EXPECT_TRUE(fits(Uniform(of(-1), 3), [](double x) { return (x + 1) / 4; }));
    EXPECT_TRUE(fits(Exponential(of(3)), [](double x) { return 1 - std::exp(-3 * x); }));
    EXPECT_TRUE(fits(Gamma(of(0.5), 2), [](double x) { return std::erf(std::sqrt(2 * x)); }));
    EXPECT_TRUE(fits(Gamma(of(2), 3), [](double x) { return 1 - (1 + 3 * x) * std::exp(-3 * x); }));
    EXPECT_TRUE(
        fits(Beta(of(0.5), 0.5), [](double x) { return std::asin(std::sqrt(x)) * 2 / pi; }));
    EXPECT_TRUE(fits(Beta(of(0.2), 1), [](double x) { return std::pow(x, 0.2); }));
    EXPECT_TRUE(fits(Beta(of(2), 3), [](double x) { return x * x * (6 - 8 * x + 3 * x * x); }));
    EXPECT_TRUE(
        fits(StudentT(of(1), 1, 2), [](double x) { return 0.5 + std::atan((x - 1) / 2) / pi; }));
    EXPECT_TRUE(fits(StudentT(of(2)), [](double x) { return 0.5 + x / std::sqrt(8 + 4 * x * x); }));
  }
}

TEST(DistributionSamples, DiscreteOnesFit) {
  const auto listed = [](const std::vector<double>& masses) {
    return [masses](double k) { return masses.at(static_cast<std::size_t>(k)); };
  };
  EXPECT_TRUE(fits_masses(Bernoulli(0.3).sample({kDraws}), listed({0.7, 0.3})));
  EXPECT_TRUE(
      fits_masses(Bernoulli::from_logits(std::log(3)).sample({kDraws}), listed({0.25, 0.75})));
  EXPECT_TRUE(fits_masses(Poisson(3).sample({kDraws}), poisson_masses(3)));
  const Tensor weights = tensor({{1.0, 0.0, 3.0, 4.0}, {5.0, 3.0, 2.0, 0.0}});
  for (const Categorical& d : {Categorical(weights), Categorical::from_logits(weights.log())}) {
    const Tensor draws = d.sample({100, kDraws / 100});
    EXPECT_TRUE(fits_masses(draws.select(-1, 0), listed({0.125, 0, 0.375, 0.5})));
    EXPECT_TRUE(fits_masses(draws.select(-1, 1), listed({0.5, 0.3, 0.2, 0})));
  }
}

TEST(DistributionSamples, VectorsFit) {
  // Sums of a Dirichlet's shares are beta: here Beta(1, 3), and Beta(3, 1).
  const Tensor shares = Dirichlet(tensor({1.0, 0.5, 2.5})).sample({kDraws});
  EXPECT_TRUE(fits_cdf(shares.select(1, 0), [](double x) { return 1 - std::pow(1 - x, 3); }));
  EXPECT_TRUE(fits_cdf(shares.narrow(1, 1, 2).sum(1), [](double x) { return x * x * x; }));
  // The first covariance is {{4, 2}, {2, 10}}, and the second {{1, -1}, {-1, 2}}.
  const Tensor factors = tensor({{{2.0, 0.0}, {1.0, 3.0}}, {{1.0, 0.0}, {-1.0, 1.0}}});
  const Tensor x =
      MultivariateNormal::from_scale_tril(tensor({1.0, 2.0}), factors).sample({kDraws});
  EXPECT_TRUE(fits_cdf((x.select(1, 0).select(1, 1) - 2) / std::sqrt(10), normal_cdf));
  EXPECT_TRUE(fits_cdf((x.select(1, 0).sum(1) - 3) / std::sqrt(18), normal_cdf));
  EXPECT_TRUE(fits_cdf(x.select(1, 1).sum(1) - 3, normal_cdf));
}

TEST(DistributionSamples, ATinyConcentrationGivesTheCorners) {
  // Most of the gamma samples behind these underflow, and their quotients would be a half.
  const Tensor x = Beta(1e-4, 3e-4).sample({kDraws});
  EXPECT_LT(logical_and(x > 0.01, x < 0.99).sum().item<int64_t>(), 40);
  EXPECT_THAT(x.mean(), HasValues({0.25}, 0.015));
}

TEST(DistributionSamples, EachHasAFiniteLogProbability) {
  for (const DType dtype : {DType::Float32, DType::Float16, DType::BFloat16}) {
    const auto of = [&](double value) { return full({}, value, {dtype}); };
    const auto check = [&](const Distribution& d) {
      const Tensor x = d.sample({2000});
      EXPECT_EQ(x.dtype(), dtype);
      EXPECT_TRUE(d.log_prob(x).isfinite().all().item<bool>()) << d.name() << ' ' << dtype;
    };
    check(Uniform(of(100), 101));
    check(Gamma(of(0.01), 100));
    check(Beta(of(0.01), 0.01));
    check(LogNormal(of(-100), 10));
    check(Dirichlet(full({300}, 0.1, {dtype})));
  }
}

TEST(DistributionSamples, FollowTheirGeneratorAlone) {
  const auto check = [](const Distribution& d) {
    const GeneratorState before = default_generator().get_state();
    EXPECT_THAT(d.sample({50}, {Generator(3)}), IsNear(d.sample({50}, {Generator(3)})));
    EXPECT_FALSE(equal(d.sample({50}, {Generator(3)}), d.sample({50}, {Generator(4)})));
    EXPECT_EQ(default_generator().get_state().offset, before.offset) << d.name();
    EXPECT_EQ(d.sample({0, 2}).size(1), 2);
  };
  check(Normal(0, 1));
  check(LogNormal(0, 1));
  check(StudentT(3));
  check(MultivariateNormal::from_scale_tril(zeros({2}), eye(2)));
  check(Uniform(0, 1));
  check(Exponential(1));
  check(Gamma(2, 1));
  check(Beta(0.5, 2));
  check(Dirichlet(ones({3})));
  check(Bernoulli(0.5));
  check(Categorical(ones({3})));
  check(Poisson(4));
}

/// Each draw has its own copy of the parameters, which gives a gradient for each, and so a standard
/// error. Their mean must be within 4.5 of those from the gradient of the exact moment.
template <class Make>
void expect_unbiased_gradients(const std::vector<double>& parameters, const Make& make) {
  for (const int power : {1, 2}) {
    const Tensor shared = tensor(parameters, {DType::Float64}).requires_grad_();
    const Tensor copies = shared.detach().repeat({kDraws, 1}).requires_grad_();
    const auto exact = make(shared);
    const Tensor moment = power == 1 ? exact.mean() : exact.variance() + exact.mean().square();
    const auto first_element = [&](const Tensor& x) {
      return exact.event_shape().empty() ? x : x.select(-1, 0);
    };
    const Tensor each = grad(first_element(make(copies).rsample()).pow(power).sum(), {copies})[0];
    const Tensor error = each.mean(0) - grad(first_element(moment), {shared})[0];
    const Tensor limit = 4.5 * (each.var(0) / kDraws).sqrt() + 1e-12;
    EXPECT_TRUE((error.abs() <= limit).all().template item<bool>())
        << exact.name() << " in moment " << power << ": " << error << " against " << limit;
    EXPECT_LT(limit.max().item<double>(), 0.25) << exact.name() << " has too noisy a gradient";
  }
}

template <class Family>
Family of_columns(const Tensor& x) {
  return Family(x.select(-1, 0), x.select(-1, 1));
}

TEST(DistributionSamples, GradientsAreThoseOfTheMoments) {
  expect_unbiased_gradients({0.5, 1.2}, of_columns<Normal>);
  expect_unbiased_gradients({-0.5, 0.4}, of_columns<LogNormal>);
  expect_unbiased_gradients({-0.5, 2}, of_columns<Uniform>);
  expect_unbiased_gradients({0.3, 1.5}, of_columns<Gamma>);
  expect_unbiased_gradients({30, 20}, of_columns<Gamma>);
  expect_unbiased_gradients({0.3, 0.6}, of_columns<Beta>);
  expect_unbiased_gradients({2, 0.7}, of_columns<Beta>);
  expect_unbiased_gradients({2}, [](const Tensor& x) { return Exponential(x.select(-1, 0)); });
  expect_unbiased_gradients({0.4, 2, 1}, [](const Tensor& x) { return Dirichlet(x); });
  expect_unbiased_gradients({9, 0.5, 0.8}, [](const Tensor& x) {
    return StudentT(x.select(-1, 0), x.select(-1, 1), x.select(-1, 2));
  });
}

TEST(DistributionSamples, OnlyRsampleHasAGradient) {
  const Normal normal(variable({2}), 1);
  EXPECT_FALSE(normal.sample().requires_grad());
  EXPECT_TRUE(normal.rsample().requires_grad());
  EXPECT_FALSE(Poisson(variable({2}).abs()).sample().requires_grad());
  EXPECT_FALSE(Poisson(1).has_rsample());
  EXPECT_FAILS(Bernoulli(0.5).rsample(), Value, "rsample: Bernoulli is discrete");
}

/// With the noise fixed, such a sample is a smooth function of the parameters.
Tensor with_fixed_noise(const Distribution& d) { return d.rsample({2}, {Generator(5)}); }

std::vector<GradientRow> reparameterised_rows() {
  return {
      ROW(Normal, Positive, with_fixed_noise(Normal(x[0], x[1])), {3}, {2, 1}),
      ROW(LogNormal, Positive, with_fixed_noise(LogNormal(x[0], x[1] / 4)), {3}, {3}),
      ROW(Uniform, Positive, with_fixed_noise(Uniform(-x[0], x[1])), {3}, {3}),
      ROW(Exponential, Positive, with_fixed_noise(Exponential(x[0])), {3}),
      ROW(MultivariateNormal, Positive,
          with_fixed_noise(MultivariateNormal::from_scale_tril(x[0], tril(x[1]))), {2, 1, 2},
          {2, 2, 2}),
  };
}
CHECK_GRADIENTS(Reparameterised, reparameterised_rows());

}  // namespace
}  // namespace wick::distributions
