// A call that libtorch reads in another way must not compile.
#include "support/testing.hpp"

namespace wick {
namespace {

#define COMPILES(...) ([]<class T>(const T& x) { return requires { __VA_ARGS__; }; }(Tensor()))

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
