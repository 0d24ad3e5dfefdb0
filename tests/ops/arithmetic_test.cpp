#include <complex>

#include "support/testing.hpp"

namespace wick {
namespace {

using enum DType;

TEST(Promotion, NumbersAndZeroDimTensorsMatterOnlyAcrossCategories) {
  const Tensor bytes = ones({2}, {UInt8});
  const Tensor halves = ones({2}, {DType::Float16});
  EXPECT_EQ((bytes + 1).dtype(), UInt8);
  EXPECT_EQ((bytes + tensor(1)).dtype(), UInt8);
  EXPECT_EQ((bytes + tensor({1})).dtype(), Int64);
  EXPECT_EQ((bytes * 0.5).dtype(), Float32);
  EXPECT_EQ((bytes * ones({}, {Float64})).dtype(), Float64);
  EXPECT_EQ((bytes / bytes).dtype(), Float32);
  EXPECT_EQ((halves * ones({}, {Float64})).dtype(), DType::Float16);
  EXPECT_EQ((halves * std::complex(0.0, 1.0)).dtype(), DType::Complex32);
  EXPECT_EQ((tensor({true}) + 1).dtype(), Int64);
  EXPECT_EQ(bytes.exp().dtype(), Float32);
  EXPECT_THAT(halves * 1e4 * 1e-8, HasValues({1e-4, 1e-4}, 1e-7));
}

TEST(Arithmetic, IntegersWrapAndFloor) {
  EXPECT_THAT(tensor({200}, {UInt8}) + 100, HasValues({44}));
  EXPECT_EQ((tensor({INT64_MAX}) + 1).item<int64_t>(), INT64_MIN);
  EXPECT_EQ(tensor({INT64_MIN}).floor_divide(-1).item<int64_t>(), INT64_MIN);
  for (const DType dtype : {Int32, Float32}) {
    const Tensor a = tensor({7, -7, 7, -7}, {dtype});
    const Tensor b = tensor({2, 2, -2, -2}, {dtype});
    EXPECT_THAT(floor_divide(a, b), HasValues({3, -4, -4, 3}));
    EXPECT_THAT(a % b, HasValues({1, 1, -1, -1}));
  }
  EXPECT_THAT(pow(tensor({3, -1, 2}), tensor({4, -3, -1})), HasValues({81, -1, 0}));
  EXPECT_FAILS(tensor({1}) % tensor({0}), Value, "remainder: integer division by zero");
  EXPECT_FAILS(tensor({2}).pow(-1), Value, "negative power");
}

TEST(Arithmetic, NaNSurvivesComparisons) {
  const Tensor x = tensor({3.0, kNaN, 1.0, 5.0});
  EXPECT_THAT(x.max(), HasValues({kNaN}));
  EXPECT_THAT(stack({x.argmax(), x.argmin()}), HasValues({1, 1}));
  EXPECT_THAT(x.relu(), HasValues({3, kNaN, 1, 5}));
  EXPECT_THAT(x.clamp(2, 4), HasValues({3, kNaN, 2, 4}));
  EXPECT_THAT(x.clamp_min(2), HasValues({3, kNaN, 2, 5}));
  EXPECT_THAT(x.sign(), HasValues({1, 0, 1, 1}));
}

TEST(Arithmetic, FmaxSplitsATieAndGivesASkippedNaNNoGradient) {
  const Tensor a = tensor({1.0, kNaN, 1.0, 2.0}, {.requires_grad = true});
  const Tensor b = tensor({1.0, 1.0, kNaN, 1.0}, {.requires_grad = true});
  fmax(a, b).sum().backward();
  EXPECT_THAT(a.grad(), HasValues({0.5, 0, 1, 1}));
  EXPECT_THAT(b.grad(), HasValues({0.5, 1, 0, 0}));
}

TEST(Comparison, ClassifiesAndCombines) {
  const Tensor x = tensor({0.0, 2.0, kInf, kNaN});
  EXPECT_THAT(x.isnan(), HasValues({0, 0, 0, 1}));
  EXPECT_THAT(x.isinf(), HasValues({0, 0, 1, 0}));
  EXPECT_THAT(x.isfinite(), HasValues({1, 1, 0, 0}));
  EXPECT_THAT(x.logical_not(), HasValues({1, 0, 0, 0}));
  EXPECT_THAT(x.logical_xor(x > 1), HasValues({0, 0, 0, 1}));
  EXPECT_THAT(x.isclose(x + 1e-6), HasValues({0, 1, 1, 0}));
  EXPECT_THAT(x.isclose(full({4}, kInf)), HasValues({0, 0, 1, 0}));
  EXPECT_TRUE(x.allclose(x, {.equal_nan = true}));
  EXPECT_FALSE(equal(ones({2}), ones({1, 2})));
  EXPECT_THAT(x.where(x < 3, -1), HasValues({0, 2, -1, -1}));
  EXPECT_THAT(tensor({INT64_MAX}) == INT64_MAX - 1, HasValues({0}));
}

TEST(Arithmetic, ErrorsNameTheOpAndTheValues) {
  EXPECT_FAILS(ones({2, 3}) + ones({4}), Shape, "add: cannot broadcast [2, 3] with [4]");
  EXPECT_FAILS(tensor({true}) - tensor({true}), DType, "sub: bool is not supported");
  EXPECT_FAILS(ones({1}, {Complex64}) < 1, DType, "lt: complex64 is not supported");
  EXPECT_FAILS(add(tensor({1}), 1, {.alpha = 0.5}), DType, "alpha cannot be 0.5");
  EXPECT_FAILS(where(ones({1}), 1, 2), DType, "where: the mask must be bool, not float32");
  EXPECT_FAILS(tensor({1}, {Int8}).clamp_max(1000), Value, "1000 does not fit in int8");
}

TEST(InPlace, ARefusedWriteChangesNothing) {
  const Tensor x = tensor({1, 2});
  EXPECT_FAILS(x.add_(0.5), DType, "add_: cannot write a float32 result to a tensor of int64");
  EXPECT_FAILS(x.mul_(ones({2, 2}, {Int64})), Shape,
               "cannot write a result of [2, 2] to a tensor of [2]");
  EXPECT_FAILS(x.copy_(ones({3})), Shape, "copy_: cannot write [3]");
  EXPECT_FAILS(ones({1}).expand({3}).add_(1), Value, "elements share memory");
  EXPECT_THAT(x, HasValues({1, 2}));
  EXPECT_FAILS(x.floor_divide_(tensor({1, 0})), Value, "by zero");
  EXPECT_FAILS(x.scatter_add_(0, tensor({0, 2}), x), Index, "index 2 is out of range");
  // A GPU meets these two while it is writing.
  if (!test_device().is_cpu()) return;
  EXPECT_THAT(x, HasValues({1, 2}));
}

TEST(InPlace, AnOverlappingInputGivesTheOutOfPlaceResult) {
  std::vector<std::function<Tensor(const Tensor&)>> overlaps{
      [](const Tensor& x) { return x.t(); },
      [](const Tensor& x) { return x[1]; },
      [](const Tensor& x) { return x[1][1]; },
      [](const Tensor& x) { return x.narrow(1, 0, 1); },
  };
  if (test_device().is_cpu()) {
    overlaps.emplace_back(
        [](const Tensor& x) { return from_blob(x.const_data_ptr<float>(), x.shape()).t(); });
  }
  const Tensor start = randn({70, 70});
  const Tensor index = randint(0, 70, {70, 70});
  for (const auto& overlap : overlaps) {
    const Tensor x = start.clone();
    const Tensor other = overlap(start).clone().expand_as(x);
    EXPECT_THAT(x.mul_(overlap(x)), IsNear(start * other));
    EXPECT_THAT(x.copy_(start).copy_(overlap(x)), IsNear(other));
    EXPECT_THAT(x.copy_(start).scatter_add_(0, index, overlap(x).expand_as(x)),
                IsNear(start.scatter_add(0, index, other)));
  }
  const Tensor x = arange(5);
  x.narrow(0, 1, 4) += x.narrow(0, 0, 4);
  EXPECT_THAT(x, HasValues({0, 1, 3, 5, 7}));
}

}  // namespace
}  // namespace wick
