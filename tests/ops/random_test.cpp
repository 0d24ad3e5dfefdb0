#include <algorithm>
#include <cmath>

#include "support/testing.hpp"

namespace wick {
namespace {

TEST(Random, FollowsFromTheGeneratorsStateAlone) {
  const Generator generator(7);
  const Tensor first = randn({5}, {generator});
  const GeneratorState state = generator.get_state();
  const Tensor second = randn({5}, {generator});
  EXPECT_FALSE(equal(first, second));
  generator.set_state(state);
  EXPECT_THAT(randn({5}, {generator}), IsNear(second));
  manual_seed(7);
  EXPECT_THAT(randn({9000}).narrow(0, 0, 5), IsNear(first));
}

TEST(Random, DrawsInLogicalOrder) {
  EXPECT_THAT(rand_like(empty({5, 3}).t(), {Generator(1)}), IsNear(rand({3, 5}, {Generator(1)})));
}

// The bounds are five standard errors of 200,000 draws.
TEST(Random, HasTheRightMoments) {
  const Shape shape{200'000};
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Tensor normal = randn(shape, {.dtype = dtype});
    EXPECT_THAT(normal.mean(), HasValues({0}, 0.012));
    EXPECT_THAT(normal.var(), HasValues({1}, 0.016));
    EXPECT_THAT(normal.pow(4).mean(), HasValues({3}, 0.11));
    EXPECT_THAT(normal.view({-1, 2}).prod(1).mean(), HasValues({0}, 0.016));
    EXPECT_THAT(empty(shape, {dtype}).uniform_({-1, 3}).mean(), HasValues({1}, 0.013));
  }
  EXPECT_THAT(randn(shape, {.dtype = DType::Complex64}).var(), HasValues({1}, 0.012));
  EXPECT_THAT(empty(shape).bernoulli_({0.2}).mean(), HasValues({0.2}, 0.005));
  const Tensor dropped = dropout(ones(shape), {.p = 0.75});
  EXPECT_THAT(dropped.mean(), HasValues({1}, 0.02));
  EXPECT_THAT(dropped.max(), HasValues({4}));
  EXPECT_THAT(dropout(ones({2}), {.p = 1}), HasValues({0, 0}));
}

/// The Kolmogorov-Smirnov statistic: the largest gap between the draws' distribution and `cdf`. By
/// chance it exceeds 2 / sqrt(count) less than once in a thousand seeds.
double distance_from(const Tensor& draws, const std::function<Tensor(const Tensor&)>& cdf) {
  const auto count = static_cast<double>(draws.numel());
  const Tensor sorted = sort(draws.flatten().to(DType::Float64)).values;
  return (cdf(sorted) - (arange(draws.numel()) + 0.5) / count).abs().max().item<double>() *
         std::sqrt(count);
}

TEST(Random, ContinuousDrawsFollowTheirDistributions) {
  const Shape shape{20'000};
  const auto bell = [](const Tensor& x) { return (1 + erf((x - 3) / std::sqrt(8))) / 2; };
  EXPECT_LT(
      distance_from(empty(shape).uniform_({2, 6}), [](const Tensor& x) { return (x - 2) / 4; }), 2);
  EXPECT_LT(
      distance_from(empty(shape).exponential_({4}), [](const Tensor& x) { return -expm1(-4 * x); }),
      2);
  EXPECT_LT(distance_from(normal(3, 2, shape), bell), 2);
  EXPECT_LT(distance_from(normal(tensor(3.0), full(shape, 2.0)), bell), 2);
}

TEST(Random, DiscreteDrawsFollowTheirWeights) {
  constexpr int64_t kCount = 20'000;
  // The tolerance is four standard deviations of a sample proportion.
  constexpr double kChance = 0.015;
  const Tensor weights = tensor({1.0, 0.0, 3.0, 4.0});
  const auto shares = [&](const Tensor& draws) {
    return bincount(draws, {.minlength = 4}) / kCount;
  };
  EXPECT_THAT(shares(multinomial(weights, kCount, {.replacement = true})),
              IsNear(weights / 8, kChance));
  EXPECT_THAT(bernoulli((weights / 4).expand({kCount, 4})).mean(0), IsNear(weights / 4, kChance));
  EXPECT_THAT(shares(randint(0, 4, {kCount})), HasValues({0.25, 0.25, 0.25, 0.25}, kChance));
  // Without replacement, the second draw is from what the first has left.
  const Tensor pairs = multinomial(weights.expand({kCount, 4}), 2).t();
  EXPECT_THAT(shares(pairs[0]), IsNear(weights / 8, kChance));
  EXPECT_THAT(shares(pairs[1]), HasValues({1.0 / 5, 0, 3.0 / 7, 13.0 / 35}, kChance));
  EXPECT_THAT((pairs[0] == pairs[1]).any(), HasValues({0}));
  EXPECT_FAILS(multinomial(-weights, 1), Value, "a weight is negative");
  EXPECT_FAILS(bernoulli(weights), Value, "a probability must be from 0 to 1");
  EXPECT_FAILS(normal(0, -weights), Value, "a deviation cannot be negative");
}

TEST(Random, DropoutOfChannelsTakesThemWhole) {
  for (const Tensor& y : {dropout2d(ones({100, 100, 2, 2}), {0.2}).flatten(0, 1),
                          dropout3d(ones({10'000, 2, 1, 2}), {0.2})}) {
    const auto [least, most] = y.flatten(1).aminmax(1);
    EXPECT_THAT(least, IsNear(most));
    EXPECT_THAT(unique(most).values, HasValues({0, 1.25}));
    EXPECT_THAT((most == 0).sum() / 10'000, HasValues({0.2}, 0.016));
  }
}

TEST(Random, StaysInRange) {
  for (const DType dtype : {DType::BFloat16, DType::Float16, DType::Float32}) {
    EXPECT_LT(rand({100'000}, {.dtype = dtype}).max().item<double>(), 1);
    EXPECT_LT(empty({100'000}, {dtype}).uniform_({100, 101}).max().item<double>(), 101);
  }
  const Tensor integers = randint_like(empty({1000}), -2, 3);
  EXPECT_THAT(stack({integers.min(), integers.max()}), HasValues({-2, 2}));
  std::vector<int64_t> order = randperm(1000).to_vector<int64_t>();
  EXPECT_FALSE(std::ranges::is_sorted(order));
  std::ranges::sort(order);
  EXPECT_EQ(order, arange(1000).to_vector<int64_t>());
}

TEST(Random, RefusesBadParameters) {
  EXPECT_FAILS(rand({1}, {.dtype = DType::Int32}), DType, "rand: int32 cannot hold");
  EXPECT_FAILS(randint(3, 3, {1}), Value, "low must be below high");
  EXPECT_FAILS(randint(0, 300, {1}, {.dtype = DType::UInt8}), Value, "uint8 cannot hold");
  EXPECT_FAILS(randperm(5000, {.dtype = DType::Float16}), Value, "float16 cannot hold");
  EXPECT_FAILS(dropout(ones({1}), {.p = 1.5}), Value, "from 0 to 1");
}

}  // namespace
}  // namespace wick
