#include <sstream>

#include "support/testing.hpp"

namespace wick {
namespace {

using Unsigned = std::vector<std::uint64_t>;

constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;
const Unsigned kEdges{UINT64_MAX, 0, kTopBit + 5, 1, 3, kTopBit, 63, kTopBit - 1, 64, 1000003};

TEST(Unsigned, UInt64ComputesAsCppDoes) {
  const Tensor a = tensor(kEdges).unsqueeze(1);
  const Tensor b = tensor(kEdges);
  const auto expect = [&](const Tensor& result, const auto& formula) {
    Unsigned expected;
    for (const std::uint64_t x : kEdges) {
      for (const std::uint64_t y : kEdges) expected.push_back(formula(x, y));
    }
    EXPECT_EQ(result.to_vector<std::uint64_t>(), expected);
  };
  using U = std::uint64_t;
  expect(a + b, std::plus<>());
  expect(a * b, std::multiplies<>());
  expect(a < b, std::less<>());
  expect(a >= b, std::greater_equal<>());
  expect(maximum(a, b), [](U x, U y) { return std::max(x, y); });
  expect(clamp(a, tensor(2, {DType::UInt64}), b),
         [](U x, U y) { return std::min(std::max<U>(x, 2), y); });
  expect(bitwise_right_shift(a, b), [](U x, U y) { return y < 64 ? x >> y : 0; });
  expect(floor_divide(a, clamp_min(b, 1)), [](U x, U y) { return x / std::max<U>(y, 1); });
  expect(remainder(a, clamp_min(b, 1)), [](U x, U y) { return x % std::max<U>(y, 1); });
}

TEST(Unsigned, UInt64SortsWithoutASign) {
  const Tensor x = tensor(kEdges);
  Unsigned sorted = kEdges;
  std::ranges::sort(sorted);
  EXPECT_EQ(sort(x).values.to_vector<std::uint64_t>(), sorted);
  EXPECT_EQ(unique(cat({x, x})).values.to_vector<std::uint64_t>(), sorted);
  EXPECT_THAT(searchsorted(tensor(sorted), 64), HasValues({4}));
  EXPECT_EQ(x.max().item<std::uint64_t>(), UINT64_MAX);
  EXPECT_THAT(x.argmin(), HasValues({1}));
  EXPECT_FAILS(cummax(x, 0), DType, "uint64");
  EXPECT_FAILS(gcd(x, x), DType, "uint64");
  EXPECT_FAILS(scatter_reduce(x, 0, tensor({0}), x, ScatterReduction::Amax), DType, "uint64");
}

TEST(Unsigned, ANegativeNumberIsBelowEveryValue) {
  for (const DType dtype : {DType::UInt16, DType::UInt32, DType::UInt64}) {
    const Tensor x = tensor({0, 5, 20}, {dtype});
    EXPECT_THAT(clamp(x, -3, 10), HasValues({0, 5, 10}));
    EXPECT_THAT(clamp_min(x, -1), HasValues({0, 5, 20}));
    EXPECT_THAT(searchsorted(x, -1, {.right = true}), HasValues({0}));
  }
}

TEST(Unsigned, MeansOfUInt64HaveNoSign) {
  const Tensor x = tensor(Unsigned{kTopBit, 2});
  const Unsigned mean{kTopBit / 2 + 1};
  EXPECT_EQ(avg_pool2d(x.view({1, 1, 2}), {1, 2}).to_vector<std::uint64_t>(), mean);
  EXPECT_EQ(
      scatter_reduce(x.narrow(0, 0, 1), 0, tensor({0}), x.narrow(0, 1, 1), ScatterReduction::Mean)
          .to_vector<std::uint64_t>(),
      mean);
}

TEST(Unsigned, LargeValuesSurviveCastsAndPrinting) {
  const Tensor x = tensor(Unsigned{UINT64_MAX, kTopBit});
  EXPECT_THAT(x.to(DType::Float64), HasValues({0x1p64, 0x1p63}));
  EXPECT_THAT(x * 0.5, HasValues({0x1p63, 0x1p62}));
  EXPECT_EQ(tensor({0x1.8p63}).to(DType::UInt64).item<std::uint64_t>(), kTopBit + kTopBit / 2);
  EXPECT_THAT(tensor({-1}).to(DType::UInt32), HasValues({UINT32_MAX}));
  EXPECT_THAT((std::ostringstream() << x).str(), testing::HasSubstr("18446744073709551615"));
  EXPECT_FAILS(x.to_vector<int64_t>(), Value, "overflows int64");
  EXPECT_FAILS(tensor({-1}).item<std::uint64_t>(), Value, "does not fit in uint64");
  EXPECT_FAILS(tensor({65536}).item<std::uint16_t>(), Value, "does not fit in uint16");
  EXPECT_FAILS(tensor(40000, {DType::UInt16}).item<std::int16_t>(), Value, "not fit");
}

TEST(Unsigned, WideDTypesPromoteOnlyWithFloats) {
  for (const DType dtype : {DType::UInt16, DType::UInt32, DType::UInt64}) {
    EXPECT_EQ(promote_types(dtype, DType::Float16), DType::Float16);
    EXPECT_EQ((ones({2}, {dtype}) + 1).dtype(), dtype);
    for (const DType other : {DType::Bool, DType::UInt8, DType::Int64, DType::Complex64})
      EXPECT_FAILS(promote_types(other, dtype), DType, "no common dtype");
  }
  EXPECT_THAT(tensor(65535, {DType::UInt16}) + 2, HasValues({1}));
}

}  // namespace
}  // namespace wick
