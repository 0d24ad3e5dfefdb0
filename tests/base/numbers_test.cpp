#include <bit>
#include <cmath>
#include <complex>

#include "support/testing.hpp"

namespace wick {
namespace {

TEST(Float16, EveryValueSurvivesAndEveryMidpointRoundsToEven) {
  for (std::uint16_t bits = 0; bits < 0x7c00; ++bits) {
    const int exponent = bits >> 10;
    const float value = std::ldexp(static_cast<float>((bits & 0x3ff) + (exponent > 0 ? 0x400 : 0)),
                                   std::max(exponent, 1) - 25);
    const float midpoint = value + std::ldexp(1.0F, std::max(exponent, 1) - 26);
    ASSERT_EQ(std::bit_cast<Float16>(bits), value);
    ASSERT_EQ(std::bit_cast<std::uint16_t>(Float16(-value)), bits | 0x8000);
    ASSERT_EQ(std::bit_cast<std::uint16_t>(Float16(midpoint)), bits + bits % 2);
    ASSERT_EQ(std::bit_cast<std::uint16_t>(Float16(std::nextafter(midpoint, 0.0F))), bits);
  }
  EXPECT_EQ(Float16(1e10F), kInf);
  EXPECT_TRUE(std::isnan(Float16(NAN)));
}

TEST(BFloat16, RoundsToEvenAndKeepsNaN) {
  EXPECT_EQ(BFloat16(257), 256);
  EXPECT_EQ(BFloat16(259), 260);
  EXPECT_TRUE(std::isnan(BFloat16(std::bit_cast<float>(0x7f800001))));
}

TEST(DType, HasPyTorchsCodes) {
  const std::vector<DType> dtypes{dtype_of<std::uint8_t>(),
                                  dtype_of<std::int8_t>(),
                                  dtype_of<std::int16_t>(),
                                  dtype_of<std::int32_t>(),
                                  dtype_of<int64_t>(),
                                  dtype_of<Float16>(),
                                  dtype_of<float>(),
                                  dtype_of<double>(),
                                  dtype_of<Complex32>(),
                                  dtype_of<std::complex<float>>(),
                                  dtype_of<std::complex<double>>(),
                                  dtype_of<bool>()};
  for (std::size_t code = 0; code < dtypes.size(); ++code)
    EXPECT_EQ(static_cast<std::size_t>(dtypes[code]), code);
  EXPECT_EQ(static_cast<int>(dtype_of<BFloat16>()), 15);
  EXPECT_FAILS(zeros({1}, {static_cast<DType>(13)}), DType, "13 is not the code of a dtype");
}

TEST(DType, PromotesAsPyTorchDoes) {
  // torch.promote_types for each pair, with each dtype as the hexadecimal digit of its code.
  const std::string codes = "0123456789abf";
  const std::vector<std::string> table{
      "0223456789a0f", "2123456789a1f", "2223456789a2f", "3333456789a3f", "4444456789a4f",
      "5555556789a56", "6666666799a66", "77777777aaa77", "8888889a89a89", "9999999a99a99",
      "aaaaaaaaaaaaa", "0123456789abf", "fffff66799aff"};
  const auto dtype = [](char digit) {
    return static_cast<DType>(std::stoi(std::string(1, digit), nullptr, 16));
  };
  for (std::size_t i = 0; i < codes.size(); ++i) {
    for (std::size_t j = 0; j < codes.size(); ++j) {
      EXPECT_EQ(promote_types(dtype(codes[i]), dtype(codes[j])), dtype(table[i][j]))
          << i << ", " << j;
    }
  }
}

TEST(Shape, GrowsPastItsInlineRoom) {
  Shape shape{1, 2, 3, 4, 5, 6};
  shape.insert(shape.begin(), 7);
  const Shape copy = shape;
  shape.erase(shape.begin() + 1);
  EXPECT_EQ(copy, (Shape{7, 1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(shape, (Shape{7, 2, 3, 4, 5, 6}));
}

TEST(Device, ParsesAndSaysWhyItIsMissing) {
  EXPECT_EQ(Device::parse("cuda:1"), Device::cuda(1));
  EXPECT_EQ(to_string(Device::parse("sim")), "sim:0");
  EXPECT_EQ(Device::parse("cpu"), Device::cpu());
  for (const char* bad : {"gpu", "cuda:", "cuda:-1", "cuda:1x", ""})
    EXPECT_FAILS(Device::parse(bad), Device, "names no device");
  EXPECT_FAILS(ones({1}).to(Device::cuda(99)), Device, "to: cuda:99 is not available");
}

}  // namespace
}  // namespace wick
