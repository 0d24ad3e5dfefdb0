// SIMD trigonometric and hyperbolic functions, and their inverses. Large angles need FMA.

#if defined(WICK_CPU_SIMD_TRIGONOMETRY_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_TRIGONOMETRY_INL_HPP
#undef WICK_CPU_SIMD_TRIGONOMETRY_INL_HPP
#else
#define WICK_CPU_SIMD_TRIGONOMETRY_INL_HPP
#endif

#include "cpu/simd/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// An angle as a number of quarter turns, and the sine and cosine of what is left.
template <class T>
struct ReducedAngle {
  /// The quarter turns + `kRounder`.
  Lanes<T> shifted;
  Lanes<T> sine;
  Lanes<T> cosine;
  /// False for an angle that is too large for three parts of pi / 2 to reduce.
  Truths<T> in_range;

  /// The sine of the angle plus `turns` quarter turns.
  [[nodiscard]] HWY_INLINE Lanes<T> sine_after(int turns) const {
    const Lanes<T> quadrant = shifted + turns;
    const Lanes<T> size = where(has_bit(quadrant, 0), cosine, sine);
    return where(has_bit(quadrant, 1), -size, size);
  }
};

/// Cody-Waite reduction of an angle that is not negative.
template <class T>
HWY_INLINE ReducedAngle<T> reduced_angle(Lanes<T> x) {
  constexpr std::array kQuarterTurn = by_precision<T>(
      std::array{0x1.921fb6p+0F, -0x1.777a5cp-25F, -0x1.ee59dap-50F},
      std::array{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110});
  // These fit (sin(r) / r - 1) / r^2 and (cos(r) - 1) / r^2 in r^2, to a little beyond pi / 4.
  constexpr std::array kSine = by_precision<T>(
      std::array{-0.16666664F, 0.008332725F, -0.00019582831F},
      std::array{-0.16666666666666666, 0.0083333333333307, -0.00019841269836385435,
                 2.7557315910939e-06, -2.5051092308431318e-08, 1.5915309183057952e-10});
  constexpr std::array kCosine = by_precision<T>(
      std::array{-0.5F, 0.04166665F, -0.0013887536F, 2.4457044e-05F},
      std::array{-0.5, 0.04166666666666663, -0.0013888888888879927, 2.4801587293040553e-05,
                 -2.755731534181856e-07, 2.0875851505773207e-09, -1.1365942454032322e-11});
  const Lanes<T> shifted = mul_add(x, 2 * std::numbers::inv_pi, kRounder<T>);
  const Lanes<T> turns = kRounder<T> - shifted;
  const Lanes<T> r = mul_add(turns, kQuarterTurn[2],
                             mul_add(turns, kQuarterTurn[1], mul_add(turns, kQuarterTurn[0], x)));
  const Lanes<T> square = r * r;
  return {shifted, mul_add(r * square, polynomial(square, kSine), r),
          mul_add(square, polynomial(square, kCosine), 1), x < by_precision<T>(1e5F, 1e12)};
}

/// `y` for a positive `x`, and `-y` for a negative one.
template <class T>
HWY_INLINE Lanes<T> odd_in(Lanes<T> x, Lanes<T> y) {
  return hn::Xor(y.v, hn::And(x.v, splat(T(-0.0))));
}

template <class T>
HWY_INLINE Lanes<T> sin(Lanes<T> x) {
  const ReducedAngle<T> angle = reduced_angle(abs(x));
  return or_exactly(
      odd_in(x, angle.sine_after(0)), angle.in_range, [](T a, T) { return std::sin(a); }, x, x);
}

template <class T>
HWY_INLINE Lanes<T> cos(Lanes<T> x) {
  const ReducedAngle<T> angle = reduced_angle(abs(x));
  return or_exactly(angle.sine_after(1), angle.in_range, [](T a, T) { return std::cos(a); }, x, x);
}

template <class T>
HWY_INLINE Lanes<T> tan(Lanes<T> x) {
  const ReducedAngle<T> angle = reduced_angle(abs(x));
  const Truths<T> turned = has_bit(angle.shifted, 0);
  const Lanes<T> y =
      where(turned, -angle.cosine, angle.sine) / where(turned, angle.sine, angle.cosine);
  return or_exactly(odd_in(x, y), angle.in_range, [](T a, T) { return std::tan(a); }, x, x);
}

template <class T>
HWY_INLINE Lanes<T> atan2(Lanes<T> y, Lanes<T> x) {
  // These fit (atan(t) / t - 1) / t^2 in t^2, up to 1.
  constexpr std::array kTail = by_precision<T>(
      std::array{-0.3333333F, 0.1999974F, -0.14278568F, 0.110337645F, -0.0865688F, 0.06250169F,
                 -0.03587154F, 0.013507771F, -0.0023869972F},
      std::array{-0.3333333333333333,     0.1999999999999753,     -0.14285714285384132,
                 0.11111111093490827,     -0.09090908590891934,   0.07692298971033217,
                 -0.06666564699289104,    0.05881506877793656,    -0.052579733342841106,
                 0.04737749579527779,     -0.04260356632601652,   0.03749486812535247,
                 -0.031277189066996385,   0.023696731580048622,   -0.015535152475414177,
                 0.008368931178450162,    -0.0034958859739163094, 0.0010496035084968515,
                 -0.00019996189377901382, 1.806195461861215e-05});
  const Truths<T> steep = abs(y) > abs(x);
  const Lanes<T> ratio = where(steep, abs(x), abs(y)) / where(steep, abs(y), abs(x));
  // Two zeros or two infinities would give NaN.
  const Lanes<T> t = where(abs(y) == abs(x), Lanes<T>(x != 0), ratio);
  const Lanes<T> flat = mul_add(t * t * t, polynomial(t * t, kTail), t);
  const Lanes<T> right = where(steep, std::numbers::pi / 2 - flat, flat);
  return copysign(where(signbit(x), std::numbers::pi - right, right), y);
}

template <class T>
HWY_INLINE Lanes<T> atan(Lanes<T> x) {
  return atan2(x, Lanes<T>(1));
}

template <class T>
HWY_INLINE Lanes<T> angle(Lanes<T> x) {
  return where(is_nan(x), x, where(x < 0, std::numbers::pi, 0));
}

/// asin(|x|) where `x` is `near` 0, and otherwise half of acos(|x|).
template <class T>
HWY_INLINE Lanes<T> reduced_asin(Lanes<T> x, Truths<T> near) {
  // These fit (asin(s) / s - 1) / s^2 in s^2, up to 1 / 4.
  constexpr std::array kTail =
      by_precision<T>(std::array{0.16666673F, 0.07498855F, 0.04500138F, 0.026554542F, 0.038085025F},
                      std::array{0.16666666666666669, 0.07499999999998433, 0.04464285714635543,
                                 0.030381944138531247, 0.02237217294214989, 0.017352392720869973,
                                 0.013971212973552933, 0.011479177415184906, 0.01032281435018578,
                                 0.005457506718640358, 0.01740087944269402, -0.014851887071247204,
                                 0.028757851367421566});
  const Lanes<T> square = where(near, x * x, mul_add(abs(x), -0.5, 0.5));
  const Lanes<T> s = where(near, abs(x), sqrt(square));
  return mul_add(s * square, polynomial(square, kTail), s);
}

template <class T>
HWY_INLINE Lanes<T> asin(Lanes<T> x) {
  const Truths<T> near = abs(x) < 0.5;
  const Lanes<T> y = reduced_asin(x, near);
  return copysign(where(near, y, mul_add(y, -2, std::numbers::pi / 2)), x);
}

template <class T>
HWY_INLINE Lanes<T> acos(Lanes<T> x) {
  const Truths<T> near = abs(x) < 0.5;
  const Lanes<T> y = reduced_asin(x, near);
  return where(near, std::numbers::pi / 2 - copysign(y, x),
               where(x < 0, mul_add(y, -2, std::numbers::pi), y + y));
}

/// Whether e^|x| is well short of overflowing.
template <class T>
HWY_INLINE Truths<T> has_finite_growth(Lanes<T> x) {
  return abs(x) < kHighestExponent<T> - 2;
}

template <class T>
HWY_INLINE Lanes<T> sinh(Lanes<T> x) {
  const Lanes<T> t = exp_minus_one(abs(x));
  const Lanes<T> y = where(t < 0x1p-60, t, (t + t / (t + 1)) * 0.5);
  return or_exactly(
      copysign(y, x), has_finite_growth(x), [](T a, T) { return std::sinh(a); }, x, x);
}

template <class T>
HWY_INLINE Lanes<T> cosh(Lanes<T> x) {
  const Lanes<T> growth = exp(abs(x));
  return or_exactly(
      mul_add(growth, 0.5, 0.5 / growth), has_finite_growth(x), [](T a, T) { return std::cosh(a); },
      x, x);
}

/// Below this, a square does not overflow.
constexpr double kSafeToSquare = 1e18;

template <class T>
HWY_INLINE Lanes<T> asinh(Lanes<T> x) {
  const Lanes<T> y = log_one_plus(abs(x) + x * x / (1 + sqrt(mul_add(x, x, 1))));
  return or_exactly(
      copysign(y, x), abs(x) < kSafeToSquare, [](T a, T) { return std::asinh(a); }, x, x);
}

template <class T>
HWY_INLINE Lanes<T> acosh(Lanes<T> x) {
  const Lanes<T> t = x - 1;
  return or_exactly(
      log_one_plus(t + sqrt(mul_add(t, t, t + t))), x >= 1 && x < kSafeToSquare,
      [](T a, T) { return std::acosh(a); }, x, x);
}

template <class T>
HWY_INLINE Lanes<T> atanh(Lanes<T> x) {
  return copysign(log_one_plus((abs(x) + abs(x)) / (1 - abs(x))) * 0.5, x);
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
