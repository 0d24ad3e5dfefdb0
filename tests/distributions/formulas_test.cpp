// Known values, shapes and errors. conformance/distributions.py compares every formula with
// PyTorch's.
#include <wick/distributions.hpp>

#include <cmath>
#include <numbers>

#include "support/gradient_table.hpp"

namespace wick::distributions {
namespace {

using std::numbers::ln2;

TEST(Distributions, LogProbabilitiesAreTheKnownOnes) {
  constexpr double kPi = std::numbers::pi;
  const auto expect = [](const Distribution& d, const Operand& value, double probability) {
    EXPECT_THAT(d.log_prob(value), HasValues({std::log(probability)}, 2e-6)) << d.name();
  };
  expect(Normal(1, 2), 3, std::exp(-0.5) / std::sqrt(8 * kPi));
  expect(LogNormal(0, 1), 1, 1 / std::sqrt(2 * kPi));
  expect(StudentT(1), 2, 1 / (5 * kPi));
  expect(StudentT(1e8), 0, 1 / std::sqrt(2 * kPi));
  expect(Uniform(1, 5), 2, 0.25);
  expect(Exponential(2), 1, 2 * std::exp(-2));
  expect(Gamma(3, 2), 1, 4 * std::exp(-2));
  expect(Beta(2, 3), 0.5, 1.5);
  expect(Dirichlet(tensor({2.0, 1.0, 1.0})), tensor({0.5, 0.25, 0.25}), 3);
  expect(Bernoulli(0.2), tensor(false), 0.8);
  expect(Categorical(tensor({1.0, 3.0})), 1, 0.75);
  expect(Poisson(2), tensor(3), 8 * std::exp(-2) / 6);
}

/// Integrates over a fine grid, by the midpoint rule.
TEST(Distributions, MomentsAndDivergencesAreIntegralsOfTheDensity) {
  const auto of = [](double value) { return full({}, value, {DType::Float64}); };
  const auto check = [](const Distribution& p, const Distribution& q, double low, double high) {
    const double step = (high - low) / 4000;
    const Tensor x = (arange(4000, {DType::Float64}) + 0.5) * step + low;
    const Tensor masses = p.log_prob(x).exp() * step;
    const auto mean_of = [&](const Tensor& values) {
      return IsNear((masses * values).sum(), 1e-4);
    };
    SCOPED_TRACE(std::string(p.name()) + " and " + q.name());
    EXPECT_THAT(masses.sum(), HasValues({1}, 1e-4));
    EXPECT_THAT(p.mean(), mean_of(x));
    EXPECT_THAT(p.stddev().square(), mean_of((x - p.mean()).square()));
    EXPECT_THAT(p.entropy(), mean_of(-p.log_prob(x)));
    EXPECT_THAT(kl_divergence(p, q), mean_of(p.log_prob(x) - q.log_prob(x)));
  };
  check(Normal(of(1), 2), Normal(0, 3), -20, 20);
  check(LogNormal(of(0), 0.3), LogNormal(1, 2), 0, 12);
  check(Uniform(of(0.2), 0.7), Beta(of(2), 3), 0.2, 0.7);
  check(Exponential(of(2)), Normal(1, 2), 0, 10);
  check(Gamma(of(3), 2), Gamma(2, 1), 0, 15);
  check(Beta(of(2), 3), Gamma(of(2), 3), 0, 1);
}

TEST(Distributions, IcdfUndoesCdf) {
  const Tensor shares = tensor({0.01, 0.5, 0.9});
  const auto check = [&](const Distribution& d) {
    EXPECT_THAT(d.cdf(d.icdf(shares)), IsNear(shares, 1e-6)) << d.name();
  };
  check(Normal(1, 2));
  check(LogNormal(1, 2));
  check(Uniform(-1, 2));
  check(Exponential(3));
  EXPECT_THAT(Normal(0, 1).icdf(0.975), HasValues({1.959964}, 1e-6));
  EXPECT_THAT(Gamma(1, 2).cdf(0.5), HasValues({1 - std::exp(-1)}, 1e-6));
}

TEST(Distributions, ShapesAreTheSamplesTheBatchsAndTheEvents) {
  const Normal normal(zeros({3}), ones({2, 1}));
  EXPECT_EQ(normal.batch_shape(), Shape({2, 3}));
  EXPECT_EQ(normal.sample({4}).shape(), Shape({4, 2, 3}));
  EXPECT_EQ(normal.log_prob(zeros({5, 1, 1})).shape(), Shape({5, 2, 3}));
  const Dirichlet dirichlet(ones({2, 3}));
  EXPECT_EQ(dirichlet.event_shape(), Shape({3}));
  EXPECT_EQ(dirichlet.log_prob(dirichlet.sample({4})).shape(), Shape({4, 2}));
  const Categorical categorical(tensor({{{1.0, 3.0}}, {{1.0, 1.0}}}));
  EXPECT_EQ(categorical.sample({4}).dtype(), DType::Int64);
  EXPECT_THAT(categorical.log_prob(tensor({0, 1})).exp(),
              IsNear(tensor({{0.25, 0.75}, {0.5, 0.5}}), 1e-6));
  const Categorical none(ones({0, 3}));
  EXPECT_EQ(none.log_prob(none.sample({2})).shape(), Shape({2, 0}));
}

TEST(Distributions, NumbersTakeTheDTypeAndTheDeviceOfTheTensors) {
  EXPECT_EQ(Normal(0, 1).sample().device(), test_device());
  EXPECT_EQ(Normal(0, 1).sample().dtype(), DType::Float32);
  EXPECT_EQ(Poisson(tensor({1, 2})).sample().dtype(), DType::Float32);
  EXPECT_THAT(Normal(zeros({1}, {DType::Float64}), 0.1).stddev(), HasValues({0.1}));
  EXPECT_EQ(Normal(zeros({1}, {.device = Device()}), 1).log_prob(0).device(), Device());
  EXPECT_EQ(Normal(zeros({}, {.device = Device()}), ones({2})).mean().device(), test_device());
}

TEST(Distributions, MaskedCategoriesLeaveTheGradientsFinite) {
  const Tensor logits = tensor({0.0, -kInf, 0.0}).requires_grad_();
  const auto masked = Categorical::from_logits(logits);
  const auto other = Categorical::from_logits(tensor({0.0, -kInf, std::log(3.0)}));
  EXPECT_THAT(masked.entropy(), HasValues({ln2}, 1e-6));
  EXPECT_THAT(masked.log_prob(1), HasValues({-kInf}));
  const Tensor total = masked.entropy() + masked.log_prob(0) + kl_divergence(masked, other);
  const double pull = 0.5 + std::log(3.0) / 4;
  EXPECT_THAT(grad(total, {logits})[0], HasValues({pull, 0, -pull}, 1e-6));
  EXPECT_THAT(kl_divergence(Categorical(ones({3})), masked), HasValues({kInf}));
}

TEST(Distributions, ExtremeLogitsAreExact) {
  const auto certain = Bernoulli::from_logits(tensor({kInf, -kInf, 200.0}));
  EXPECT_THAT(certain.log_prob(0), HasValues({-kInf, 0, -200}));
  EXPECT_THAT(certain.entropy(), HasValues({0, 0, 0}));
  EXPECT_THAT(kl_divergence(Bernoulli(0.5), certain), HasValues({kInf, kInf, 100 - ln2}, 1e-4));
  EXPECT_THAT(
      kl_divergence(Categorical(ones({2})), Categorical::from_logits(tensor({0.0, -200.0}))),
      HasValues({100 - ln2}, 1e-4));
}

TEST(Distributions, AMultivariateNormalTakesAnyOfThreeMatrices) {
  const DefaultDevice cpu{Device()};
  const Tensor loc = tensor({1.0, 2.0});
  const Tensor factor = tensor({{2.0, 0.0}, {1.0, 1.0}});
  const Tensor covariance = tensor({{4.0, 2.0}, {2.0, 2.0}});
  const Tensor precision = tensor({{0.5, -0.5}, {-0.5, 1.0}});
  for (const auto& d :
       {MultivariateNormal(loc, covariance), MultivariateNormal::from_precision(loc, precision),
        MultivariateNormal::from_scale_tril(loc, factor)}) {
    EXPECT_THAT(d.scale_tril(), IsNear(factor, 1e-5));
    EXPECT_THAT(d.covariance_matrix(), IsNear(covariance, 1e-5));
    EXPECT_THAT(d.precision_matrix(), IsNear(precision, 1e-5));
    EXPECT_THAT(d.log_prob(tensor({1.0, 3.0})),
                HasValues({-0.5 - std::log(4 * std::numbers::pi)}, 1e-5));
    EXPECT_THAT(kl_divergence(d, MultivariateNormal(loc, eye(2))), HasValues({2 - ln2}, 1e-5));
  }
  EXPECT_FAILS(MultivariateNormal(loc, stack({covariance, -covariance})), Value,
               "positive definite");
  EXPECT_FAILS(MultivariateNormal(loc, factor), Value, "must be symmetric");
  EXPECT_FAILS(MultivariateNormal::from_scale_tril(loc, covariance), Value, "lower triangular");
  EXPECT_FAILS(MultivariateNormal(loc, eye(3)), Shape, "covariance_matrix must be [..., 2, 2]");
}

TEST(Distributions, RefuseBadParameters) {
  EXPECT_FAILS(Normal(0, tensor({1.0, 0.0})), Value, "Normal: scale must be positive");
  EXPECT_FAILS(Uniform(1, 1), Value, "Uniform: low must be below high");
  EXPECT_FAILS(Beta(1, kNaN), Value, "Beta: concentration0 must be positive");
  EXPECT_FAILS(Bernoulli(1.5), Value, "Bernoulli: probs must be from 0 to 1");
  EXPECT_FAILS(Categorical(zeros({2})), Value, "each row needs one that is positive");
  EXPECT_FAILS(Categorical::from_logits(full({2}, -kInf)), Value, "needs one that is finite");
  EXPECT_FAILS(Dirichlet(ones({})), Shape, "concentration must be [..., n]");
  EXPECT_FAILS(Gamma(ones({2}), ones({3})), Shape, "Gamma: rate is [3], which does not broadcast");
  EXPECT_FAILS(Exponential(ones({2}, {DType::Complex64})), DType, "rate cannot be complex");
  EXPECT_FAILS(Poisson(Tensor()), Value, "Poisson: rate is undefined");
}

TEST(Distributions, RefuseBadValuesAndMissingFormulas) {
  EXPECT_FAILS(Gamma(1, 1).log_prob(-1), Value, "log_prob: a value of Gamma cannot be negative");
  EXPECT_FAILS(Categorical(ones({2})).log_prob(0.5), Value, "must be a whole number");
  EXPECT_FAILS(Categorical(ones({2})).log_prob(2), Value, "to the last category");
  EXPECT_FAILS(Dirichlet(ones({2})).log_prob(ones({2})), Value, "add up to 1");
  EXPECT_FAILS(Dirichlet(ones({2})).log_prob(1), Shape, "must end in the event shape");
  EXPECT_FAILS(Normal(zeros({2}), 1).cdf(zeros({3})), Shape, "broadcast with a Normal of [2]");
  EXPECT_FAILS(Normal(0, 1).icdf(2), Value, "icdf: a probability must be from 0 to 1");
  EXPECT_FAILS(Normal(0, 1).sample({-1}), Shape, "negative size");
  EXPECT_FAILS(Beta(1, 1).cdf(0.5), Value, "Beta has no cdf");
  EXPECT_FAILS(Poisson(1).entropy(), Value, "that of Poisson has no closed form");
  EXPECT_FAILS(kl_divergence(StudentT(1), StudentT(2)), Value, "no formula for StudentT and");
  EXPECT_FAILS(kl_divergence(Poisson(ones({2})), Poisson(ones({3}))), Shape, "do not broadcast");
  EXPECT_FAILS(kl_divergence(Dirichlet(ones({1})), Dirichlet(ones({3}))), Shape, "the events");
  EXPECT_FAILS(kl_divergence(Categorical(ones({1})), Categorical(ones({3}))), Shape, "q has 3");
}

TEST(Distributions, ValidationCanBeTurnedOff) {
  EXPECT_THAT(Normal(0, -1, {.validate_args = false}).entropy(), HasValues({kNaN}));
  EXPECT_THAT(Uniform(0, 1, {.validate_args = false}).log_prob(2), HasValues({-kInf}));
  EXPECT_THAT(Bernoulli(0.2, {.validate_args = false}).log_prob(0.5),
              HasValues({std::log(0.4)}, 1e-6));
}

std::vector<GradientRow> formula_rows() {
  return {
      ROW(StudentT, Positive, StudentT(x[0], x[1], x[2]).log_prob(x[3]), {2}, {2}, {2}, {2}),
      ROW(Beta, Positive, Beta(x[0], x[1]).log_prob(sigmoid(x[2])), {2}, {2}, {2}),
      ROW(Gamma, Positive, kl_divergence(Gamma(x[0], x[1]), Gamma(x[2], 2)), {2}, {2}, {2}),
      ROW(Dirichlet, Positive, Dirichlet(x[0]).entropy(), {2, 3}),
      ROW(Bernoulli, Real, Bernoulli::from_logits(x[0]).entropy(), {3}),
      ROW(Categorical, Positive, kl_divergence(Categorical(x[0]), Categorical::from_logits(x[1])),
          {2, 3}, {3}),
  };
}
CHECK_GRADIENTS(Distribution, formula_rows());

}  // namespace
}  // namespace wick::distributions
