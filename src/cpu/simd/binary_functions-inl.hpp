// SIMD powers, remainders, hypotenuses and next floats. They need FMA.

#if defined(WICK_CPU_SIMD_BINARY_FUNCTIONS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_BINARY_FUNCTIONS_INL_HPP
#undef WICK_CPU_SIMD_BINARY_FUNCTIONS_INL_HPP
#else
#define WICK_CPU_SIMD_BINARY_FUNCTIONS_INL_HPP
#endif

#include "cpu/simd/exponential-inl.hpp"
#include "kernel/scalar_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// The power goes through float64, so it is rounded once, and exact where it can be.
HWY_INLINE Lanes<float> power(Lanes<float> base, Lanes<float> exponent) {
  const hn::Half<Tag<float>> half;
  const auto of_half = [&](auto own_base, auto own_exponent) WICK_INLINE_LAMBDA {
    const Lanes<double> logarithm = log(Lanes<double>(hn::PromoteTo(Tag<double>(), own_base)));
    const Lanes<double> product =
        logarithm * Lanes<double>(hn::PromoteTo(Tag<double>(), own_exponent));
    return hn::DemoteTo(half, exp(product).v);
  };
  const Vec<float> size = abs(base).v;
  const Lanes<float> y =
      hn::Combine(Tag<float>(), of_half(hn::UpperHalf(half, size), hn::UpperHalf(half, exponent.v)),
                  of_half(hn::LowerHalf(half, size), hn::LowerHalf(half, exponent.v)));
  const Truths<float> whole = trunc(exponent) == exponent;
  const Truths<float> odd = whole && trunc(exponent * 0.5) != exponent * 0.5;
  const Lanes<float> result = where(base < 0 && !whole, NAN, where(odd, copysign(y, base), y));
  return or_exactly(where(exponent == 0, 1, result),
                    abs(base) < kInfinity<float> && abs(exponent) < kInfinity<float>,
                    kernel::formulas::power<float>, base, exponent);
}

template <class T>
HWY_INLINE Lanes<T> truncated_quotient(Lanes<T> a, Lanes<T> b) {
  return trunc(a / b);
}

template <class T>
HWY_INLINE Lanes<T> truncated_rest(Lanes<T> a, Lanes<T> b) {
  // The FMA is exact. If the division has rounded up to a whole number, the rest is negative.
  const Lanes<T> quotient = trunc(abs(a) / abs(b));
  const Lanes<T> rest = mul_add(-quotient, abs(b), abs(a));
  return or_exactly(copysign(where(rest < 0, rest + abs(b), rest), a),
                    quotient < (Word<T>{1} << kFractionBits<T>) && abs(b) < kInfinity<T>,
                    kernel::formulas::truncated_rest<T>, a, b);
}

template <class T>
HWY_INLINE Lanes<T> hypot(Lanes<T> a, Lanes<T> b) {
  constexpr T kLeastAccurate = std::numeric_limits<T>::min() / std::numeric_limits<T>::epsilon();
  const Lanes<T> squares = mul_add(a, a, b * b);
  return or_exactly(
      sqrt(squares), (squares > kLeastAccurate && squares < kInfinity<T>) || (a == 0 && b == 0),
      [](T x, T y) { return std::hypot(x, y); }, a, b);
}

/// All lanes have the same `bits`.
template <class T>
HWY_INLINE Lanes<T> next_after(Lanes<T> from, Lanes<T> to, Lanes<T> bits) {
  const auto one = splat(Word<T>{1});
  const Lanes<T> next = where((to > from) != (from < 0), from_bits<T>(hn::Add(bits_of(from), one)),
                              from_bits<T>(hn::Sub(bits_of(from), one)));
  using kernel::formulas::next_after;
  T (*exact)(T, T) = [](T a, T b) { return std::nextafter(a, b); };
  if (hn::GetLane(bits.v) == 11) exact = [](T a, T b) { return next_after(a, b, T(11)); };
  if (hn::GetLane(bits.v) == 8) exact = [](T a, T b) { return next_after(a, b, T(8)); };
  return or_exactly(next, (to > from || to < from) && from != 0 && bits >= 24, exact, from, to);
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
