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
