#include <cmath>
#include <numbers>

#include "support/testing.hpp"

namespace wick {
namespace {

namespace init = nn::init;

TEST(Init, XavierAndKaimingScaleByTheFans) {
  // The fans are 200 in and 800 out.
  const Tensor weight = empty({200, 50, 2, 2}).requires_grad_();
  EXPECT_THAT(init::xavier_normal_(weight, {.gain = 2}).std(),
              HasValues({2 * std::sqrt(0.002)}, 1e-3));
  EXPECT_THAT(init::xavier_uniform_(weight).abs().max(), HasValues({std::sqrt(0.006)}, 1e-4));
  EXPECT_THAT(init::kaiming_normal_(weight).std(), HasValues({0.1}, 1e-3));
  EXPECT_THAT(init::kaiming_normal_(weight, {.mode = init::FanMode::FanOut}).std(),
              HasValues({0.05}, 1e-3));
  EXPECT_THAT(init::kaiming_uniform_(weight, {.a = std::sqrt(5)}).abs().max(),
              HasValues({1 / std::sqrt(200)}, 1e-4));
  EXPECT_TRUE(weight.is_leaf());
  EXPECT_DOUBLE_EQ(init::calculate_gain(init::Nonlinearity::Tanh), 5.0 / 3);
  EXPECT_FAILS(init::xavier_uniform_(empty({3})), Shape,
               "xavier_uniform_: a weight has two or more");
}

TEST(Init, ATruncatedNormalStaysWithinItsBounds) {
  const Tensor x = init::trunc_normal_(empty({40000}), {.mean = 1, .std = 2, .a = 1, .b = 100});
  EXPECT_THAT(x.min(), HasValues({1.001}, 1e-3));
  EXPECT_THAT(x.mean(), HasValues({1 + 2 * std::sqrt(2 / std::numbers::pi)}, 0.02));
  EXPECT_FAILS(init::trunc_normal_(x, {.a = 1, .b = 0}), Value, "no draw falls from 1 to 0");
}

TEST(Init, OrthogonalRowsOrColumnsFollowTheGenerator) {
  const Tensor wide = init::orthogonal_(empty({7, 3, 5}), {.gain = 2}).flatten(1);
  EXPECT_THAT(matmul(wide, wide.t()), IsNear(4 * eye(7), 1e-5));
  const Tensor tall = init::orthogonal_(empty({40, 37}), {.generator = Generator(3)});
  EXPECT_THAT(matmul(tall.t(), tall), IsNear(eye(37), 1e-6));
  EXPECT_THAT(init::orthogonal_(empty({40, 37}), {.generator = Generator(3)}), IsNear(tall));
}

TEST(Init, EyeAndDiracMakeALayerTheIdentity) {
  EXPECT_THAT(init::eye_(empty({2, 3})), HasValues({1, 0, 0, 0, 1, 0}));
  const nn::Conv2d conv(4, 4, 3, {.padding = 1, .groups = 2, .bias = false});
  init::dirac_(conv.weight, {.groups = 2});
  const Tensor x = randn({1, 4, 3, 3});
  EXPECT_THAT(conv(x), IsNear(x, 1e-6));
  EXPECT_FAILS(init::dirac_(conv.weight, {.groups = 3}), Value, "4 channels cannot form 3");
}

}  // namespace
}  // namespace wick
