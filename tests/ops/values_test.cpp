// Numbers on their way out of a tensor.
#include <complex>

#include "support/testing.hpp"

namespace wick {
namespace {

TEST(Values, ThatTheTypeCannotHoldAreAnError) {
  EXPECT_FAILS(tensor({1, 300}).to_vector<std::uint8_t>(), Value, "300 does not fit in uint8");
  EXPECT_FAILS(tensor(-1).item<std::uint8_t>(), Value, "-1 does not fit in uint8");
  EXPECT_FAILS(tensor(200, {DType::UInt8}).item<std::int8_t>(), Value, "200 does not fit in int8");
  EXPECT_FAILS(tensor(int64_t{1} << 31).item<std::int32_t>(), Value, "does not fit in int32");
  EXPECT_FAILS(tensor({1.0, kNaN}).to_vector<int64_t>(), Value, "nan does not fit in int64");
  EXPECT_FAILS(tensor(kInf).item<int64_t>(), Value, "inf does not fit");
  EXPECT_FAILS(tensor(0x1p63).item<int64_t>(), Value, "does not fit in int64");
  EXPECT_FAILS(tensor({kInf, 1e300}, {DType::Float64}).to_vector<float>(), Value,
               "does not fit in float32");
  EXPECT_FAILS(tensor(std::complex(1.0, 2.0)).item<double>(), Value, "an imaginary part");
  EXPECT_FAILS(linspace(0, 300, 3, {DType::UInt8}), Value, "300 does not fit in uint8");
  EXPECT_FAILS(tensor(std::vector{1, 300}, {DType::UInt8}), Value, "300 does not fit in uint8");
}

TEST(Values, AreRoundedAndTruncatedWithinTheRange) {
  EXPECT_THAT(tensor({-0.5, 255.5}).to_vector<std::uint8_t>(), ElementsAre(0, 255));
  EXPECT_THAT(tensor({0.1, -kInf}, {DType::Float64}).to_vector<float>(), ElementsAre(0.1F, -kInf));
  EXPECT_EQ(tensor(std::complex(1.5, 0.0)).item<float>(), 1.5F);
  EXPECT_TRUE(tensor(300).item<bool>());
  EXPECT_EQ(tensor(300).to(DType::UInt8).item<std::uint8_t>(), 44);
}

TEST(Values, APointerNeedsRowMajorOrder) {
  const DefaultDevice host(Device::cpu());
  const Tensor y = conv2d(arange(4.0).view({1, 1, 2, 2}), tensor({1.0, 10.0}).view({2, 1, 1, 1}));
  EXPECT_FAILS(y.const_data_ptr<float>(), Value, "use const_strided_data_ptr");
  EXPECT_FAILS(y.data_ptr<float>(), Value, "use strided_data_ptr");
  const Tensor packed = y.contiguous();
  EXPECT_EQ(packed.const_data_ptr<float>()[5], 10);
  EXPECT_EQ(y.const_strided_data_ptr<float>()[y.stride(1) + y.stride(3)], 10);
}

}  // namespace
}  // namespace wick
