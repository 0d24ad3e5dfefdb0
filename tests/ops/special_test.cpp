// Known values and edges of the rarer elementwise ops. `make conformance` compares them with
// PyTorch.
#include <complex>
#include <numbers>

#include "support/testing.hpp"

namespace wick {
namespace {

using enum DType;

Tensor doubles(const NestedValues& values) { return tensor(values, {Float64}); }

TEST(Special, FunctionsThatLibmLacks) {
  EXPECT_THAT(doubles({1.0, 0.5, -0.5, 100.0, 0.0, -2.0}).digamma(),
              HasValues({-0.5772156649015329, -1.9635100260214235, 0.03648997397857652,
                         4.600161852738088, -kInf, kNaN},
                        1e-14));
  const Tensor x = doubles({1.0, -0.5}).requires_grad_();
  constexpr double kPiSquared = std::numbers::pi * std::numbers::pi;
  EXPECT_THAT(grad(x.digamma().sum(), {x})[0],
              HasValues({kPiSquared / 6, kPiSquared / 2 + 4}, 1e-14));
  const Tensor levels = doubles({1e-20, 1e-4, 0.3, -0.9, 1 - 1e-12});
  EXPECT_THAT(levels.erfinv().erf() / levels, HasValues({1, 1, 1, 1, 1}, 1e-15));
  EXPECT_THAT(doubles({1.0, -1.0, 2.0}).erfinv(), HasValues({kInf, -kInf, kNaN}));
}

TEST(Special, EdgesHaveTheirLimits) {
  EXPECT_THAT(logaddexp(tensor({-kInf, kInf, 1000.0}), tensor({-kInf, kInf, 0.0})),
              HasValues({-kInf, kInf, 1000}));
  EXPECT_THAT(xlogy(0, tensor({0.0, -1.0, kNaN})), HasValues({0, 0, kNaN}));
  EXPECT_THAT(fmax(tensor({kNaN, 1.0}), tensor({2.0, kNaN})), HasValues({2, 1}));
  EXPECT_THAT(tensor({kNaN, kInf, -kInf}, {DType::Float16}).nan_to_num({.neginf = -1}),
              HasValues({0, 65504, -1}));
  EXPECT_THAT(tensor({-0.0, 0.0}).signbit(), HasValues({1, 0}));
  EXPECT_THAT(tensor({-1000.0, 1000.0}).softplus(), HasValues({0, 1000}));
  EXPECT_THAT(tensor({-1000.0, 1000.0}).log_sigmoid(), HasValues({-1000, 0}));
  const Tensor tiny = tensor({std::complex(1e-20, 1e-20)}, {Complex128});
  EXPECT_THAT(view_as_real(tiny.log1p().expm1() * 1e20), HasValues({1, 1}, 1e-15));
}

TEST(Special, NextAfterStepsInTheTensorsOwnDType) {
  const auto next = [](DType dtype, const NestedValues& from, double to) {
    return nextafter(tensor(from, {dtype}), full({}, to, {dtype}));
  };
  EXPECT_THAT(next(DType::Float16, {0.0, 1.0, 65504.0, -kInf}, kInf),
              HasValues({0x1p-24, 1 + 0x1p-10, kInf, -65504}));
  EXPECT_THAT(next(DType::BFloat16, {1.0, kInf}, 0), HasValues({1 - 0x1p-8, 0x1.fep127}));
  EXPECT_THAT(next(Float32, {1.0, 2.0}, 2), HasValues({1 + 0x1p-23, 2}));
}

TEST(Bitwise, ShiftsAndDivisorsKeepToTheWidth) {
  const Tensor x = tensor({-128, 5, -1}, {Int8});
  EXPECT_THAT(x.bitwise_not(), HasValues({127, -6, 0}));
  EXPECT_THAT(tensor({true, false}).bitwise_not(), HasValues({0, 1}));
  EXPECT_THAT(x.bitwise_left_shift(tensor({1, 5, -1}, {Int8})), HasValues({0, -96, 0}));
  EXPECT_THAT(x.bitwise_right_shift(tensor({100, 1, -1}, {Int8})), HasValues({-1, 2, -1}));
  EXPECT_THAT(gcd(tensor({12, 0, -9}), tensor({18, 0, 6})), HasValues({6, 0, 3}));
  EXPECT_THAT(lcm(tensor({4, 0, -3}), tensor({6, 0, 5})), HasValues({12, 0, 15}));
  EXPECT_THAT(div(x, -2, {RoundingMode::Trunc}), HasValues({64, -2, 0}));
  EXPECT_THAT(fmod(tensor({INT64_MIN, int64_t{-7}}), tensor({-1, 2})), HasValues({0, -1}));
  EXPECT_FAILS(fmod(x, zeros_like(x)), Value, "fmod: integer division by zero");
  EXPECT_FAILS(div(x, zeros_like(x), {RoundingMode::Trunc}), Value, "division by zero");
  EXPECT_FAILS(ones({1}).bitwise_and(1), DType, "bitwise_and: float32 is not supported");
}

TEST(Complex, PartsAreViews) {
  const Tensor z = complex(tensor({1.0, 2.0}), tensor({3.0, 4.0}));
  z.imag().neg_();
  EXPECT_THAT(view_as_real(z), HasValues({1, -3, 2, -4}));
  EXPECT_TRUE(view_as_complex(view_as_real(z)).is_alias_of(z));
  EXPECT_FAILS(view_as_complex(ones({3}).narrow(0, 1, 2)), Shape, "at even offsets");
  EXPECT_FAILS(ones({1}).imag(), DType, "imag: the tensor must be complex, not float32");
}

}  // namespace
}  // namespace wick
