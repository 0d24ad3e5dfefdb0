#include "support/testing.hpp"

namespace wick {
namespace {

TEST(Sum, FollowsStridesAndOffsets) {
  EXPECT_THAT(arange(12).view({3, 4}).t().narrow(0, 0, 2).sum(0), HasValues({1, 9, 17}));
  EXPECT_THAT(arange(16).view({4, 4}).index({Slice(1), Slice(1)}).sum(), HasValues({90}));
  EXPECT_THAT(empty_strided({1, 3, 1}, {999, 1, 77}).copy_(tensor({{1}, {2}, {3}})).sum({0, 1}),
              HasValues({6}));
  EXPECT_THAT(tensor({1, 2}).expand({50, 3, 2}).sum({0, 1}), HasValues({150, 300}));
}

TEST(Sum, WidensIntegers) {
  const Tensor total = tensor({0, 100, 200, 123}, {DType::UInt8}).sum();
  EXPECT_EQ(total.dtype(), DType::Int64);
  EXPECT_THAT(total, HasValues({423}));
  EXPECT_THAT(tensor({0.6, 0.6}).sum({}, false, {DType::Int32}), HasValues({0}));
}

TEST(Reduction, OfNothing) {
  const Tensor nothing = empty({0, 2});
  EXPECT_THAT(nothing.sum(), HasValues({0}));
  EXPECT_THAT(nothing.mean(0), HasValues({kNaN, kNaN}));
  EXPECT_THAT(nothing.prod(), HasValues({1}));
  EXPECT_THAT(nothing.var(), HasValues({kNaN}));
  EXPECT_THAT(nothing.logsumexp(0), HasValues({-kInf, -kInf}));
  EXPECT_THAT(stack({nothing.any(), nothing.all()}), HasValues({0, 1}));
  EXPECT_EQ(nothing.amax(1).shape(), Shape{0});
  EXPECT_FAILS(nothing.max(), Shape, "max: there is nothing to choose from");
  EXPECT_FAILS(nothing.argmin(0), Shape, "argmin: there is nothing");
}

TEST(Reduction, OfAZeroDimTensor) {
  const Tensor x = tensor(3.0);
  for (const Tensor& y :
       {x.sum(), x.mean(-1), x.prod(), x.amax(0), x.min(0).values, x.logsumexp(0)}) {
    EXPECT_THAT(y, IsNear(x));
    EXPECT_FALSE(y.is_alias_of(x));
  }
  EXPECT_THAT(x.argmax(), IsNear(tensor(0)));
  EXPECT_THAT(x.softmax(0), IsNear(tensor(1)));
}

TEST(Reduction, GivesTheTextbookValues) {
  const Tensor x = tensor({{1.0, 2.0, 6.0}, {0.0, 4.0, 2.0}});
  EXPECT_THAT(x.prod(1), HasValues({12, 0}));
  EXPECT_THAT(x.var(1), HasValues({7, 4}));
  EXPECT_THAT(x.std(0, false, {.correction = 0}), HasValues({0.5, 1, 2}));
  EXPECT_THAT(x.t().argmax(), HasValues({4}));
  EXPECT_THAT(x.all(0), HasValues({0, 1, 1}));
  EXPECT_THAT((x > 5).any(1), HasValues({1, 0}));
  EXPECT_THAT(tensor({1000.0, 1000.0, -kInf}, {DType::Float64}).logsumexp(0),
              HasValues({1000.69314718}, 1e-8));
}

TEST(Reduction, RefusesBadDimensionsAndDTypes) {
  EXPECT_FAILS(ones({2, 3}).sum(2), Index, "sum: dimension 2 is out of range: expected -2 to 1");
  EXPECT_FAILS(ones({2, 3}).var({1, -1}), Value, "var: dimension 1 comes twice");
  EXPECT_FAILS(arange(3).mean(), DType, "mean: the mean of int64 needs a floating dtype");
}

}  // namespace
}  // namespace wick
