// SIMD exponentials and logarithms, by range reduction and polynomial approximation. Unlike
// Highway's own, they are right over the whole range, including infinities, NaN and subnormals.
// Here and in the files that build on this one, a polynomial is a Chebyshev fit unless it says
// otherwise.

#if defined(WICK_CPU_SIMD_EXPONENTIAL_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_EXPONENTIAL_INL_HPP
#undef WICK_CPU_SIMD_EXPONENTIAL_INL_HPP
#else
#define WICK_CPU_SIMD_EXPONENTIAL_INL_HPP
#endif

#include <numbers>
#include "cpu/simd/float_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-use-std-numbers): some coefficients lie near those constants

/// Floats near this are all integers, so adding it rounds to an integer, which is left in the low
/// bits.
template <class T>
constexpr T kRounder = by_precision<T>(0x1.8p23F, 0x1.8p52);
// ln 2 in two parts, for Cody-Waite range reduction. The first has so few bits that its product
// with an exponent is exact.
template <class T>
constexpr T kLn2High = by_precision<T>(355.0F / 512, 0x1.62e42feep-1);
template <class T>
constexpr T kLn2Low =
    by_precision<T>(static_cast<float>(std::numbers::ln2 - 355.0 / 512), 0x1.a39ef35793c76p-33);
/// Below this, e^x rounds to 0, and above the next it overflows.
template <class T>
constexpr T kLowestExponent = by_precision<T>(-104.0F, -746.0);
template <class T>
constexpr T kHighestExponent = by_precision<T>(89.0F, 710.0);

/// 2^n * (1 + fraction).
template <class T>
struct SplitExp {
  /// n + `kRounder`.
  Lanes<T> shifted;
  Lanes<T> fraction;

  /// 2^(n + shift), which must be a normal number.
  [[nodiscard]] HWY_INLINE Lanes<T> scale(int shift = 0) const {
    const auto biased = hn::Add(bits_of(shifted), splat<Word<T>>(kExponentBias<T> + shift));
    return from_bits<T>(hn::ShiftLeft<kFractionBits<T>>(biased));
  }

  /// The scale is applied as two factors, because 2^n alone may be out of range where the result is
  /// not.
  [[nodiscard]] HWY_INLINE Lanes<T> value() const {
    const auto both = hn::Add(bits_of(shifted), splat<Word<T>>(2 * kExponentBias<T>));
    const auto half = hn::ShiftRight<1>(both);
    const Lanes<T> first = from_bits<T>(hn::ShiftLeft<kFractionBits<T>>(half));
    return mul_add(fraction, first, first) *
           from_bits<T>(hn::ShiftLeft<kFractionBits<T>>(hn::Sub(both, half)));
  }
};

/// e^r - 1, for |r| <= ln(2) / 2.
template <class T>
HWY_INLINE Lanes<T> small_expm1(Lanes<T> r) {
  // These fit (e^r - 1 - r) / r^2. The first is a minimax fit.
  constexpr std::array kTail = by_precision<T>(
      std::array{0.5F, 0.166665435F, 0.0416662805F, 0.00836660154F, 0.0013946481F},
      std::array{0.5000000000000001, 0.16666666666666669, 0.041666666666623824,
                 0.008333333333330039, 0.0013888888917367081, 0.00019841269863171557,
                 2.4801521057868204e-05, 2.7557268276905696e-06, 2.7620201591031547e-07,
                 2.5100472505694996e-08});
  return mul_add(r * r, polynomial(r, kTail), r);
}

template <class T>
HWY_INLINE SplitExp<T> split_exp(Lanes<T> x) {
  const Lanes<T> shifted = mul_add(x, std::numbers::log2e, kRounder<T>);
  const Lanes<T> n = shifted - kRounder<T>;
  return {shifted, small_expm1(mul_add(n, -kLn2Low<T>, mul_add(n, -kLn2High<T>, x)))};
}

template <class T>
HWY_INLINE Lanes<T> exp(Lanes<T> x) {
  // Where the result is 0, compute e^0 and drop it: an underflow costs some CPUs 150 cycles.
  const auto vanishes = (x < kLowestExponent<T>).mask;
  const Lanes<T> limited = hn::IfThenZeroElse(vanishes, at_most(x, kHighestExponent<T>).v);
  return hn::IfThenZeroElse(vanishes, split_exp(limited).value().v);
}

template <class T>
HWY_INLINE Lanes<T> exp2(Lanes<T> x) {
  const Truths<T> vanishes = x < kLowestExponent<T> * std::numbers::log2e;
  const Lanes<T> limited =
      where(vanishes, 0, at_most(x, kHighestExponent<T> * std::numbers::log2e));
  const Lanes<T> shifted = limited + kRounder<T>;
  const Lanes<T> r = (limited - (shifted - kRounder<T>)) * std::numbers::ln2;
  return where(vanishes, 0, SplitExp<T>{shifted, small_expm1(r)}.value());
}

template <class T>
HWY_INLINE Lanes<T> exp_minus_one(Lanes<T> x) {
  // Below -40 the result is -1. Half the scale is used, because the whole may overflow.
  const SplitExp<T> split = split_exp(where(x < -40, -40, at_most(x, kHighestExponent<T>)));
  const Lanes<T> half_scale = split.scale(-1);
  const Lanes<T> half = mul_add(split.fraction, half_scale, half_scale - 0.5);
  return where(abs(x) < 0x1p-60, x, half + half);
}

/// Computes 2^(x * factor + Shift), which must be a normal number. The error is about two ulps if
/// the exponent is small. It takes half the steps of `exp`, with a shorter dependency chain.
template <int Shift = 0>
HWY_INLINE Lanes<float> exp2_of_product(Lanes<float> x, Lanes<float> factor) {
  // The low bits of the sum are the biased exponent.
  const Lanes<float> rounder = kRounder<float> + 127 + Shift;
  const Lanes<float> shifted = mul_add(x, factor, rounder);
  const Lanes<float> r = mul_add(x, factor, rounder - shifted);
  // A minimax fit of (2^r - 1) / r on |r| <= 1 / 2. Its even and odd terms are evaluated in
  // parallel.
  const Lanes<float> slope =
      mul_add(polynomial(r * r, std::array{0.240222424F, 0.00967151299F}), r,
              polynomial(r * r, std::array{0.693147004F, 0.0555073358F, 0.00132647273F}));
  return mul_add(slope, r, 1) * from_bits<float>(hn::ShiftLeft<23>(bits_of(shifted)));
}

template <class T>
HWY_INLINE Lanes<T> tanh(Lanes<T> x) {
  // With t = e^(2x) - 1, tanh is t / (t + 2), and nothing cancels near 0.
  const SplitExp<T> split = split_exp(at_most(abs(x + x), 40));
  const Lanes<T> t = mul_add(split.fraction, split.scale(), split.scale() - 1);
  return copysign(t / (t + 2), x);
}

/// The logarithm of a positive number, as n * ln(2) + rest.
template <class T>
struct SplitLog {
  Lanes<T> n;
  Lanes<T> rest;
};

template <class T>
HWY_INLINE SplitLog<T> split_log(Lanes<T> x) {
  constexpr int kBits = kFractionBits<T>;
  constexpr T kWhole = Word<T>{1} << kBits;
  const Truths<T> subnormal = x < std::numeric_limits<T>::min();
  // x = 2^n * m, with m between 1 / sqrt(2) and sqrt(2). The sum carries into the exponent just
  // when the significand is above that.
  const auto lowest_m = bits_of(Lanes<T>(std::numbers::sqrt2 / 2));
  const auto moved =
      hn::Add(bits_of(where(subnormal, x * kWhole, x)), hn::Sub(bits_of(Lanes<T>(1)), lowest_m));
  const Lanes<T> m =
      from_bits<T>(hn::Add(hn::And(moved, splat((Word<T>{1} << kBits) - 1)), lowest_m));
  const Lanes<T> n = from_bits<T>(hn::Or(hn::ShiftRight<kBits>(moved), bits_of(Lanes<T>(kWhole)))) -
                     where(subnormal, kWhole + kExponentBias<T> + kBits, kWhole + kExponentBias<T>);
  // log(m) = 2 * atanh(s), and 2 * s = f - s * f keeps the leading term exact. These fit
  // (2 * atanh(s) / s - 2) / s^2 in s^2.
  constexpr std::array kSeries = by_precision<T>(
      std::array{0.66666687F, 0.39988777F, 0.29580045F},
      std::array{0.666666666666667, 0.3999999999989945, 0.28571428626001427, 0.22222211130560726,
                 0.18182889433757515, 0.15331711346672997, 0.14616576421644387});
  const Lanes<T> f = m - 1;
  const Lanes<T> s = f / (m + 1);
  return {n, mul_add(s, mul_add(s * s, polynomial(s * s, kSeries), -f), f)};
}

/// `y` where `x` is positive and finite, and elsewhere the logarithm of `x` to any base.
template <class T>
HWY_INLINE Lanes<T> with_special_logs(Lanes<T> y, Lanes<T> x) {
  return where(x > 0 && x < kInfinity<T>, y, where(x == 0, -kInfinity<T>, where(x < 0, NAN, x)));
}

/// log(x) + correction, for a correction that is far smaller.
template <class T>
HWY_INLINE Lanes<T> corrected_log(Lanes<T> x, LanesOrConstant<T> correction) {
  const auto [n, rest] = split_log(x);
  return with_special_logs(mul_add(n, kLn2High<T>, mul_add(n, kLn2Low<T>, correction) + rest), x);
}

template <class T>
HWY_INLINE Lanes<T> log(Lanes<T> x) {
  const auto [n, rest] = split_log(x);
  return with_special_logs(mul_add(n, kLn2High<T>, mul_add(n, kLn2Low<T>, rest)), x);
}

template <class T>
HWY_INLINE Lanes<T> log_one_plus(Lanes<T> x) {
  // The correction is the first-order term of what the sum has lost to rounding.
  const Lanes<T> sum = x + 1;
  return where(sum == 1, x, corrected_log(sum, (x - (sum - 1)) / sum));
}

template <class T>
HWY_INLINE Lanes<T> log2(Lanes<T> x) {
  const auto [n, rest] = split_log(x);
  return with_special_logs(mul_add(rest, std::numbers::log2e, n), x);
}

template <class T>
HWY_INLINE Lanes<T> log10(Lanes<T> x) {
  // With log10(2) in two parts, the powers of ten come out exact.
  constexpr T kHigh = by_precision<T>(0x1.344136p-2F, 0x1.34413509f79ffp-2);
  constexpr T kLow = by_precision<T>(-0x1.ec10cp-27F, -0x1.9dc1da994fd21p-59);
  const auto [n, rest] = split_log(x);
  return with_special_logs(mul_add(n, kHigh, mul_add(rest, std::numbers::log10e, n * kLow)), x);
}

// NOLINTEND(modernize-use-std-numbers)

// The fused kernels call these on Highway's own vectors.

template <class V, class T = hn::TFromV<V>>
HWY_INLINE V exp(V x) {
  return exp(Lanes<T>(x)).v;
}

template <class V, class T = hn::TFromV<V>>
HWY_INLINE V tanh(V x) {
  return tanh(Lanes<T>(x)).v;
}

template <class V, class T = hn::TFromV<V>>
HWY_INLINE V sigmoid(V x) {
  return (1 / (1 + exp(-Lanes<T>(x)))).v;
}

/// A faster e^x for x <= 0, for a softmax whose largest term is 1. Subnormal results become 0.
HWY_INLINE Vec<float> softmax_exp(Vec<float> x) {
  return hn::IfThenZeroElse(hn::Lt(x, splat(-87.0F)), exp2_of_product(x, std::numbers::log2e).v);
}
HWY_INLINE Vec<double> softmax_exp(Vec<double> x) { return exp(x); }

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
