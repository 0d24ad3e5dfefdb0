#include <array>
#include <complex>

#include "support/testing.hpp"

namespace wick {
namespace {

using enum DType;

const std::vector<DType> kDTypes{UInt8,           Int8,       Int16,
                                 Int32,           Int64,      DType::Float16,
                                 Float32,         Float64,    DType::Complex32,
                                 Complex64,       Complex128, Bool,
                                 DType::BFloat16, UInt16,     UInt32,
                                 UInt64};

TEST(Creation, WorksAndCastsInEveryDType) {
  for (const DType dtype : kDTypes) {
    const Tensor x = eye(2, 3, {dtype});
    EXPECT_EQ(x.dtype(), dtype);
    EXPECT_THAT(x * ones_like(x) + zeros({3}, {dtype}), HasValues({1, 0, 0, 0, 1, 0})) << dtype;
    EXPECT_THAT(x.sum(), HasValues({2})) << dtype;
    for (const DType other : kDTypes)
      EXPECT_THAT(x.t().to(other), HasValues({1, 0, 0, 1, 0, 0})) << dtype << " to " << other;
  }
  EXPECT_THAT(tensor({-1.9, 300.7}).to(UInt8), HasValues({255, 44}));
  EXPECT_THAT(tensor({0.0, 0.1, kNaN}).to(Bool), HasValues({0, 1, 1}));
}

TEST(Creation, LiteralsGiveTheirShapeAndKind) {
  EXPECT_EQ(tensor(2).shape(), Shape());
  EXPECT_EQ(tensor({2}).shape(), Shape{1});
  EXPECT_EQ(tensor({{2}}).shape(), (Shape{1, 1}));
  EXPECT_EQ(tensor({true, false}).dtype(), Bool);
  EXPECT_EQ(tensor({true, 2}).dtype(), Int64);
  EXPECT_EQ(tensor({1, 2.5}).dtype(), Float32);
  EXPECT_EQ(tensor(std::vector{1.0}).dtype(), Float64);
  EXPECT_EQ(tensor({std::complex(1.0, 2.0)}).item<std::complex<float>>(), std::complex(1.0F, 2.0F));
  EXPECT_EQ(tensor({INT64_MAX}).item<int64_t>(), INT64_MAX);
  EXPECT_THAT(tensor({0, 3}).to_vector<bool>(), ElementsAre(false, true));
  EXPECT_FAILS(tensor({{1, 2}, {3}}), Shape, "tensor: the lists are ragged");
  EXPECT_FAILS(tensor({1, {2, 3}}), Shape, "ragged");
}

TEST(Creation, Ranges) {
  EXPECT_THAT(arange(5, 0, -2), HasValues({5, 3, 1}));
  EXPECT_THAT(arange(0, 1, 0.25), HasValues({0, 0.25, 0.5, 0.75}));
  EXPECT_EQ(arange(2, 2).shape(), Shape{0});
  EXPECT_THAT(arange(INT64_MAX - 2, INT64_MAX).to_vector<int64_t>(),
              ElementsAre(INT64_MAX - 2, INT64_MAX - 1));
  EXPECT_THAT(linspace(-1, 1, 5), HasValues({-1, -0.5, 0, 0.5, 1}));
  EXPECT_THAT(linspace(3, 9, 1), HasValues({3}));
  EXPECT_THAT(linspace(0, 5, 4, {Int64}), HasValues({0, 1, 3, 5}));
  EXPECT_EQ(linspace(0.1, 0.7, 1001, {Float64})[-1].item<double>(), 0.7);
  EXPECT_THAT(logspace(0, 3, 4, {.base = 2}), HasValues({1, 2, 4, 8}));
  EXPECT_FAILS(arange(0, 5, 0), Value, "arange: steps of 0 do not lead from 0 to 5");
  EXPECT_FAILS(arange(5, 0), Value, "do not lead");
  EXPECT_FAILS(arange(0, 1, 1e-300), Value, "overflows");
  EXPECT_FAILS(linspace(0, 1, -1), Value, "negative");
}

TEST(Creation, RefusesWhatCannotBe) {
  EXPECT_FAILS(zeros({2, -1}), Shape, "zeros: the shape [2, -1] has a negative size");
  EXPECT_FAILS(empty({int64_t{1} << 40, int64_t{1} << 40}), Value, "overflows 64 bits");
  EXPECT_FAILS(empty({int64_t{1} << 62}), Value, "overflows 64 bits");
  EXPECT_FAILS(empty({0, INT64_MAX, INT64_MAX}), Value, "overflows 64 bits");
  EXPECT_FAILS(ones({1}).expand({INT64_MAX, 2}), Value, "overflows 64 bits");
  EXPECT_FAILS(empty(Shape::filled(65, 1)), Shape, "64 dimensions at most");
  EXPECT_FAILS(empty_strided({2}, {-1}), Shape, "none may be negative");
  EXPECT_FAILS(full({1}, 300, {UInt8}), Value, "full: the number 300 does not fit in uint8");
  EXPECT_FAILS(ones({1}, {Int32}).fill_(kNaN), Value, "does not fit");
  EXPECT_FAILS(full({1}, UINT64_MAX), Value, "overflows int64");
  EXPECT_FAILS(ones({1}, {.dtype = Int64, .requires_grad = true}), DType,
               "only floating and complex");
  EXPECT_FAILS(Tensor().exp(), Value, "exp: a tensor is undefined");
  EXPECT_FAILS(ones({2}).item<float>(), Shape, "item: [2] has 2 elements");
  EXPECT_FAILS(ones({2}).data_ptr<double>(), DType, "the tensor is float32, not float64");
  std::array<float, 3> room{};
  EXPECT_FAILS(ones({2}).copy_to(std::span(room)), Shape, "room for 3 values");
}

TEST(FromBlob, SharesTheBufferAndEndsOnce) {
  std::array<float, 4> buffer{1, 2, 3, 4};
  int ended = 0;
  const BlobOptions options{.strides = Shape{1, 2}, .deleter = [&] { ++ended; }};
  {
    const Tensor row = from_blob(buffer.data(), {2, 2}, options)[0];
    row.mul_(10);
    EXPECT_EQ(ended, 0);
  }
  EXPECT_EQ(ended, 1);
  EXPECT_THAT(buffer, ElementsAre(10, 2, 30, 4));
  EXPECT_FAILS(from_blob(buffer.data(), {4}, options), Shape, "no strides for [4]");
  EXPECT_EQ(ended, 1);
  EXPECT_FAILS(from_blob(std::as_const(buffer).data(), {4})[0].zero_(), Value, "read-only");
  EXPECT_FAILS(from_blob(nullptr, {4}, Float32), Value, "null");
  EXPECT_FAILS(from_blob(reinterpret_cast<char*>(buffer.data()) + 1, {1}, Float32), Value,
               "aligned");
}

}  // namespace
}  // namespace wick
