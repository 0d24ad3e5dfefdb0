#include "support/testing.hpp"

namespace wick {
namespace {

using enum DType;

DeviceType type() { return test_device().type(); }

// The dtypes are those that PyTorch 2.14 gives under autocast, on the CPU and on CUDA.
TEST(Autocast, FollowsPyTorchsPolicyForEachOp) {
  const Tensor wide = ones({2, 2});
  const Tensor half = ones({2, 2}, {DType::BFloat16});
  const Tensor classes = tensor({0, 1});
  const Autocast guard(type(), {DType::BFloat16});
  for (const Tensor& y :
       {matmul(wide, half), wide.mm(wide), bmm(wide.unsqueeze(0), wide.unsqueeze(0)),
        linear(half, wide, {wide[0], wide}),
        conv2d(wide.unsqueeze(0), ones({1, 1, 1, 1}), {ones({1})}), half.mean(), half.var(),
        half.sqrt(), half + half, half.relu(), half.clone().exp_()}) {
    EXPECT_EQ(y.dtype(), DType::BFloat16);
  }
  for (const Tensor& y : {mse_loss(half, half), nll_loss(half, classes, {half[0]}),
                          cross_entropy(half, classes, {wide[0]}), half.prod(), cat({half, wide}),
                          half + wide, dot(wide[0], wide[0])}) {
    EXPECT_EQ(y.dtype(), Float32);
  }
  for (const Tensor& y : {half.exp(), half.expm1(), half.log(), half.log1p(), half.reciprocal(),
                          half.rsqrt(), half.square(), half.pow(3), pow(2, half), half.sum(),
                          half.softmax(0), half.log_softmax(0), half.logsumexp(0)}) {
    EXPECT_EQ(y.dtype(), test_device().is_cpu() ? DType::BFloat16 : Float32);
  }
  EXPECT_EQ(dot(half[0], half[0]).dtype(), DType::BFloat16);
  if (test_device().is_cpu()) {
    EXPECT_FAILS(dot(half[0], wide[0]), DType, "cannot multiply bfloat16 by float32");
  } else {
    EXPECT_EQ(dot(half[0], wide[0]).dtype(), Float32);
    EXPECT_EQ(half[0].scatter_add(0, classes, wide[0]).dtype(), Float32);
  }
  EXPECT_EQ(matmul(wide.to(Float64), wide.to(Float64)).dtype(), Float64);
  EXPECT_EQ(matmul(classes, classes).dtype(), Int64);
  EXPECT_EQ(half.sum({}, false, {DType::Float16}).dtype(), DType::Float16);
}

TEST(Autocast, NestsAndKeepsToItsTypeOfDevice) {
  const Tensor x = ones({1, 1});
  {
    const Autocast elsewhere(test_device().is_cpu() ? DeviceType::CUDA : DeviceType::CPU);
    EXPECT_EQ(x.mm(x).dtype(), Float32);
    const Autocast outer(type());
    {
      const Autocast inner(type(), {.enabled = false});
      EXPECT_EQ(x.mm(x).dtype(), Float32);
    }
    EXPECT_EQ(x.mm(x).dtype(), test_device().is_cpu() ? DType::BFloat16 : DType::Float16);
  }
  EXPECT_EQ(autocast_dtype(type()), std::nullopt);
  EXPECT_FAILS(Autocast(type(), {Float32}), DType, "must be float16 or bfloat16, not float32");
}

TEST(Autocast, GradientsComeBackInTheWeightsDTypeAndBackwardIsNotCast) {
  const Tensor weight = full({1, 1}, 1 + 0x1p-12, {.requires_grad = true});
  const Tensor exact = weight.mm(weight);
  const Autocast guard(type());
  EXPECT_THAT(grad(exact, {weight})[0], HasValues({2 + 0x1p-11}));
  weight.mm(weight).backward();
  EXPECT_EQ(weight.grad().dtype(), Float32);
  EXPECT_THAT(weight.grad(), HasValues({2}));
}

}  // namespace
}  // namespace wick
