// SIMD exp, log, tanh, erf and sigmoid for float32, by range reduction and polynomial
// approximation. Unlike Highway's own, they are right over the whole range, including infinities,
// NaN and subnormals.

#if defined(WICK_CPU_SIMD_MATH_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_MATH_INL_HPP
#undef WICK_CPU_SIMD_MATH_INL_HPP
#else
#define WICK_CPU_SIMD_MATH_INL_HPP
#endif

#include <cmath>
#include <limits>
#include <numbers>
#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

using Floats = Vec<float>;
using Integers = Vec<std::int32_t>;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
// ln 2 in two parts, for Cody-Waite range reduction. The first has so few bits that its product
// with an exponent is exact.
constexpr float kLn2High = 355.0F / 512;
constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

/// Evaluates c0 + c1 * x + c2 * x^2 + ... by Horner's rule.
template <class... Rest>
HWY_INLINE Floats polynomial(Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(first);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(first));
  }
}

// Unlike Min, this keeps NaN on every target.
HWY_INLINE Floats at_most(Floats x, float limit) {
  return hn::IfThenElse(hn::Gt(x, splat(limit)), splat(limit), x);
}

HWY_INLINE Integers bits_of(Floats x) { return hn::BitCast(Tag<std::int32_t>(), x); }
HWY_INLINE Floats from_bits(Integers bits) { return hn::BitCast(Tag<float>(), bits); }

HWY_INLINE Floats power_of_two(Integers n) {
  return from_bits(hn::ShiftLeft<23>(hn::Add(n, splat(127))));
}

/// e^x as 2^exponent * (1 + fraction).
struct SplitExp {
  Integers exponent;
  Floats fraction;
};

HWY_INLINE SplitExp split_exp(Floats x) {
  // Floats near 1.5 * 2^23 are all integers, so adding it rounds to an integer, which is left in
  // the low bits.
  const Floats rounder = splat(0x1.8p23F);
  const Floats shifted = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), rounder);
  const Floats n = hn::Sub(shifted, rounder);
  const Floats r = hn::NegMulAdd(n, splat(kLn2Low), hn::NegMulAdd(n, splat(kLn2High), x));
  // A minimax fit of (e^r - 1 - r) / r^2 on |r| <= ln(2) / 2.
  const Floats tail =
      polynomial(r, 0.5F, 0.166665435F, 0.0416662805F, 0.00836660154F, 0.0013946481F);
  return {hn::Sub(bits_of(shifted), bits_of(rounder)), hn::MulAdd(hn::Mul(r, r), tail, r)};
}

HWY_INLINE Floats exp(Floats x) {
  // Where the result is 0, compute e^0 and drop it: an underflow costs some CPUs 150 cycles.
  const auto vanishes = hn::Lt(x, splat(-104.0F));
  const auto [exponent, fraction] = split_exp(hn::IfThenZeroElse(vanishes, at_most(x, 89.0F)));
  // The scale is applied as two factors, because 2^exponent alone may be out of range where the
  // result is not.
  const Integers half = hn::ShiftRight<1>(exponent);
  const Floats scale = power_of_two(half);
  const Floats y =
      hn::Mul(hn::MulAdd(fraction, scale, scale), power_of_two(hn::Sub(exponent, half)));
  return hn::IfThenZeroElse(vanishes, y);
}

/// Computes 2^(x * factor + Shift), which must be a normal number. The error is about two ulps if
/// the exponent is small. It takes half the steps of `exp`, with a shorter dependency chain.
template <int Shift = 0>
HWY_INLINE Floats exp2_of_product(Floats x, Floats factor) {
  // The low bits of the sum are the biased exponent.
  const Floats rounder = splat(0x1.8p23F + 127 + Shift);
  const Floats shifted = hn::MulAdd(x, factor, rounder);
  const Floats r = hn::MulSub(x, factor, hn::Sub(shifted, rounder));
  // A minimax fit of (2^r - 1) / r on |r| <= 1 / 2. Its even and odd terms are evaluated in
  // parallel.
  const Floats square = hn::Mul(r, r);  // NOLINTBEGIN(modernize-use-std-numbers)
  const Floats slope = hn::MulAdd(polynomial(square, 0.240222424F, 0.00967151299F), r,
                                  polynomial(square, 0.693147004F, 0.0555073358F, 0.00132647273F));
  const Floats scale =  // NOLINTEND(modernize-use-std-numbers)
      from_bits(hn::ShiftLeft<23>(bits_of(shifted)));
  return hn::Mul(hn::MulAdd(slope, r, splat(1.0F)), scale);
}

/// A faster e^x for x <= 0, for a softmax whose largest term is 1. Subnormal results become 0.
HWY_INLINE Floats softmax_exp(Floats x) {
  return hn::IfThenZeroElse(hn::Lt(x, splat(-87.0F)),
                            exp2_of_product(x, splat(std::numbers::log2e_v<float>)));
}

HWY_INLINE Floats log(Floats x) {
  const auto subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Integers bits = bits_of(hn::IfThenElse(subnormal, hn::Mul(x, splat(0x1p23F)), x));
  // x = 2^exponent * m, with m between 1 / sqrt(2) and sqrt(2).
  const Integers exponent =
      hn::ShiftRight<23>(hn::Sub(bits, bits_of(splat(std::numbers::sqrt2_v<float> / 2))));
  const Floats m = from_bits(hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
  const Floats n =
      hn::Sub(hn::ConvertTo(Tag<float>(), exponent), hn::IfThenElseZero(subnormal, splat(23.0F)));
  // log(m) = 2 * atanh(s), and 2 * s = f - s * f keeps the leading term exact.
  const Floats f = hn::Sub(m, splat(1.0F));
  const Floats s = hn::Div(f, hn::Add(m, splat(1.0F)));
  const Floats s2 = hn::Mul(s, s);
  const Floats series = polynomial(s2, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9);
  const Floats log_m = hn::MulAdd(s, hn::MulSub(s2, series, f), f);
  const Floats y = hn::MulAdd(n, splat(kLn2High), hn::MulAdd(n, splat(kLn2Low), log_m));
  const auto ordinary = hn::And(hn::Gt(x, zero<float>()), hn::Lt(x, splat(kInfinity)));
  const Floats nan_or_infinity = hn::IfThenElse(hn::Lt(x, zero<float>()), hn::NaN(Tag<float>()), x);
  const Floats special =
      hn::IfThenElse(hn::Eq(x, zero<float>()), splat(-kInfinity), nan_or_infinity);
  return hn::IfThenElse(ordinary, y, special);
}

HWY_INLINE Floats tanh(Floats x) {
  // With t = e^(2x) - 1, tanh is t / (t + 2), and nothing cancels near 0.
  const auto [exponent, fraction] = split_exp(at_most(hn::Abs(hn::Add(x, x)), 20.0F));
  const Floats scale = power_of_two(exponent);
  const Floats t = hn::MulAdd(fraction, scale, hn::Sub(scale, splat(1.0F)));
  return hn::CopySign(hn::Div(t, hn::Add(t, splat(2.0F))), x);
}

HWY_INLINE Floats erf(Floats x) {
  // Minimax fits: of erf(a) / a in a^2 up to 1, and of log(erfc(a)) in a - 1 from there to 4.
  const Floats a = at_most(hn::Abs(x), 4.0F);
  const Floats near =
      hn::Mul(a, polynomial(hn::Mul(a, a), 1.12837911F, -0.37612626F, 0.112836003F, -0.0268544443F,
                            0.00518953567F, -0.000802084222F, 7.88912294e-05F));
  const auto [exponent, fraction] =
      split_exp(polynomial(hn::Sub(a, splat(1.0F)), -1.84960556F, -2.63896608F, -0.843127549F,
                           -0.0414586402F, 0.00981067773F, -0.00176051201F, 0.000166680155F));
  const Floats scale = power_of_two(exponent);
  const Floats far = hn::Sub(splat(1.0F), hn::MulAdd(fraction, scale, scale));
  return hn::CopySign(hn::IfThenElse(hn::Lt(a, splat(1.0F)), near, far), x);
}

/// Applies a libm function to each lane. Float64 is used for accuracy rather than speed.
HWY_INLINE Vec<double> by_lane(Vec<double> x, double (*function)(double)) {
  std::array<double, kLanes<double>> lanes;
  Whole().store(lanes.data(), x);
  for (double& lane : lanes) lane = function(lane);
  return Whole().load(lanes.data());
}

HWY_INLINE Vec<double> exp(Vec<double> x) { return by_lane(x, std::exp); }
HWY_INLINE Vec<double> softmax_exp(Vec<double> x) { return exp(x); }
HWY_INLINE Vec<double> tanh(Vec<double> x) { return by_lane(x, std::tanh); }

template <class V>
HWY_INLINE V sigmoid(V x) {
  const V one = hn::Set(hn::DFromV<V>(), 1);
  return hn::Div(one, hn::Add(one, exp(hn::Neg(x))));
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
