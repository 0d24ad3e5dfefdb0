// libtorch's everyday spellings work, and a call that it reads in another way must not compile.
#include "support/testing.hpp"

namespace wick {
namespace {

#define COMPILES(...) ([]<class T>(const T& x) { return requires { __VA_ARGS__; }; }(Tensor()))

TEST(LibtorchCalls, MasksHaveOperators) {
  const Tensor x = arange(4);
  EXPECT_THAT((x > 0) & (x < 3), HasValues({0, 1, 1, 0}));
  EXPECT_THAT(~(x > 0) | (x == 3), HasValues({1, 0, 0, 1}));
  EXPECT_THAT(x ^ 1, HasValues({1, 0, 3, 2}));
  x |= 4;
  x &= 6;
  x ^= 1;
  EXPECT_THAT(x, HasValues({5, 5, 7, 7}));
}

TEST(LibtorchCalls, OptionsCarryTheDTypeAndTheDevice) {
  const Tensor x = ones({2, 3}, {DType::Float64});
  const DefaultDevice elsewhere(Device::cpu());
  const nn::Linear layer(2, 3, x.options());
  for (const Tensor& y : {zeros(x.sizes(), x.options()), randn({2}, x.options()),
                          arange(3, x.options()), arange(3).type_as(x), layer.weight}) {
    EXPECT_EQ(y.scalar_type(), DType::Float64);
    EXPECT_EQ(y.device(), x.device());
  }
  const Tensor y =
      rand({2}, x.options().dtype(DType::Float16).device(Device::cpu()).requires_grad(true));
  EXPECT_TRUE(y.dtype() == DType::Float16 && y.device().is_cpu() && y.requires_grad());
  EXPECT_TRUE(x.cpu().device().is_cpu());
  EXPECT_FALSE(x.cpu().is_cuda());
}

TEST(LibtorchCalls, OneBoundAndADiagonalGoByPosition) {
  const Tensor x = tensor({{-1.0, 2.0}, {3.0, -4.0}});
  EXPECT_THAT(x.clamp(0), HasValues({0, 2, 3, 0}));
  EXPECT_THAT(clamp(x, std::nullopt, 0), HasValues({-1, 0, 0, -4}));
  EXPECT_THAT(x.tril(-1), HasValues({0, 0, 3, 0}));
  EXPECT_THAT(triu(x, 1), HasValues({0, 2, 0, 0}));
  EXPECT_THAT(diag(x, -1), HasValues({3}));
  EXPECT_THAT(x.clamp_(-2).tril_(0), HasValues({-1, 0, 3, -2}));
}

TEST(LibtorchCalls, ASpacingAndABareSvdDoNotCompile) {
  EXPECT_FALSE(COMPILES(trapezoid(x, 0.1)));
  EXPECT_FALSE(COMPILES(x.cumulative_trapezoid(0.1, 0)));
  EXPECT_FALSE(COMPILES(matrix_power(x, 0.5)));
  EXPECT_FALSE(COMPILES(x.svd()));
  EXPECT_TRUE(COMPILES(trapezoid(x, 0), matrix_power(x, 2), x.svd({.full_matrices = false})));
}

TEST(LibtorchCalls, ABoolThatMeansUnbiasedThereDoesNotCompile) {
  EXPECT_FALSE(COMPILES(x.var(1, false)));
  EXPECT_FALSE(COMPILES(x.var({0, 1}, true)));
  EXPECT_FALSE(COMPILES(x.var(false)));
  EXPECT_FALSE(COMPILES(x.std(1, false)));
  EXPECT_FALSE(COMPILES(x.var_mean(1, false)));
  EXPECT_FALSE(COMPILES(x.std_mean(1, true)));
  EXPECT_FALSE(COMPILES(var(x, 1, false)));
  EXPECT_FALSE(COMPILES(wick::std(x, 1, false)));
  EXPECT_FALSE(COMPILES(var_mean(x, 1, false)));
  EXPECT_FALSE(COMPILES(std_mean(x, 1, false)));
  EXPECT_TRUE(COMPILES(x.var(1)));

  const Tensor x = tensor({{1.0, 2.0}, {3.0, 7.0}});
  EXPECT_THAT(x.var(1, false, {.correction = 0}), HasValues({0.25, 4}));
  EXPECT_EQ(x.var(1, true, {.correction = 1}).shape(), Shape({2, 1}));
}

TEST(LibtorchCalls, ABoolIsNoDimension) {
  EXPECT_FALSE(COMPILES(x.argsort(true)));
  EXPECT_FALSE(COMPILES(x.unique(true)));
  EXPECT_FALSE(COMPILES(unique(x, false)));
  EXPECT_FALSE(COMPILES(x.unique_consecutive(true)));
  EXPECT_FALSE(COMPILES(unique_consecutive(x, true)));
  EXPECT_TRUE(COMPILES(x.unique(1)));
}

TEST(LibtorchCalls, AListOfStridesIsNotAPoolsOptions) {
  EXPECT_FALSE(COMPILES(max_pool2d(x, {3, 3}, {1, 1})));
  EXPECT_FALSE(COMPILES(x.avg_pool2d({3, 3}, {2, 1})));
  EXPECT_FALSE(COMPILES(max_pool3d_with_indices(x, 3, {1, 1, 1})));
  EXPECT_TRUE(COMPILES(max_pool2d(x, {3, 3}, {.stride = {1, 1}})));
  EXPECT_TRUE(COMPILES(max_pool2d(x, 3, {})));
}

TEST(LibtorchCalls, CrossNeedsItsDimension) {
  EXPECT_FALSE(COMPILES(x.cross(x)));
  EXPECT_FALSE(COMPILES(cross(x, x)));
  EXPECT_TRUE(COMPILES(cross(x, x, -1)));
}

}  // namespace
}  // namespace wick
