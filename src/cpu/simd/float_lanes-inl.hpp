// A vector of floats that reads like a single number: it has operators, mixes with constants, and
// has the exact functions of kernel/scalar_math.hpp under the same names.

#if defined(WICK_CPU_SIMD_FLOAT_LANES_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_FLOAT_LANES_INL_HPP
#undef WICK_CPU_SIMD_FLOAT_LANES_INL_HPP
#else
#define WICK_CPU_SIMD_FLOAT_LANES_INL_HPP
#endif

#include <cmath>
#include <limits>
#include <type_traits>
#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class N>
concept Constant = std::is_arithmetic_v<N>;

/// A truth value for each lane.
template <class T>
struct Truths {
  hn::Mask<Tag<T>> mask;
};

template <class T>
struct Lanes {
  HWY_INLINE Lanes(Vec<T> lanes) : v(lanes) {}
  template <Constant N>
  HWY_INLINE Lanes(N number) : v(splat(static_cast<T>(number))) {}
  HWY_INLINE explicit Lanes(Truths<T> truths) : v(hn::IfThenElseZero(truths.mask, splat(T(1)))) {}

  Vec<T> v;
};

/// A parameter that takes a constant too, because `T` is not deduced from it.
template <class T>
using LanesOrConstant = std::type_identity_t<Lanes<T>>;

#define WICK_LANES_OPERATOR(Result, symbol, expression)          \
  template <class T>                                             \
  HWY_INLINE Result<T> operator symbol(Lanes<T> a, Lanes<T> b) { \
    return {expression};                                         \
  }                                                              \
  template <class T, Constant N>                                 \
  HWY_INLINE Result<T> operator symbol(Lanes<T> a, N b) {        \
    return a symbol Lanes<T>(b);                                 \
  }                                                              \
  template <class T, Constant N>                                 \
  HWY_INLINE Result<T> operator symbol(N a, Lanes<T> b) {        \
    return Lanes<T>(a) symbol b;                                 \
  }

WICK_LANES_OPERATOR(Lanes, +, hn::Add(a.v, b.v))
WICK_LANES_OPERATOR(Lanes, -, hn::Sub(a.v, b.v))
WICK_LANES_OPERATOR(Lanes, *, hn::Mul(a.v, b.v))
WICK_LANES_OPERATOR(Lanes, /, hn::Div(a.v, b.v))
WICK_LANES_OPERATOR(Truths, <, hn::Lt(a.v, b.v))
WICK_LANES_OPERATOR(Truths, <=, hn::Le(a.v, b.v))
WICK_LANES_OPERATOR(Truths, >, hn::Gt(a.v, b.v))
WICK_LANES_OPERATOR(Truths, >=, hn::Ge(a.v, b.v))
WICK_LANES_OPERATOR(Truths, ==, hn::Eq(a.v, b.v))
// Highway's own inequality is false for NaN.
WICK_LANES_OPERATOR(Truths, !=, hn::Not(hn::Eq(a.v, b.v)))
#undef WICK_LANES_OPERATOR

#define WICK_TRUTHS_OPERATOR(symbol, Function)                     \
  template <class T>                                               \
  HWY_INLINE Truths<T> operator symbol(Truths<T> a, Truths<T> b) { \
    return {hn::Function(a.mask, b.mask)};                         \
  }

WICK_TRUTHS_OPERATOR(&&, And)
WICK_TRUTHS_OPERATOR(||, Or)
WICK_TRUTHS_OPERATOR(!=, Xor)
#undef WICK_TRUTHS_OPERATOR

template <class T>
HWY_INLINE Truths<T> operator!(Truths<T> a) {
  return {hn::Not(a.mask)};
}

template <class T>
HWY_INLINE Lanes<T> where(Truths<T> condition, LanesOrConstant<T> a, LanesOrConstant<T> b) {
  return hn::IfThenElse(condition.mask, a.v, b.v);
}

template <class T>
HWY_INLINE Lanes<T> mul_add(Lanes<T> a, LanesOrConstant<T> b, LanesOrConstant<T> c) {
  return hn::MulAdd(a.v, b.v, c.v);
}

/// A float's bits, as an unsigned integer.
template <class T>
using Word = hwy::MakeUnsigned<T>;
template <class T>
constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
template <class T>
constexpr Word<T> kExponentBias = std::numeric_limits<T>::max_exponent - 1;
template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class T>
HWY_INLINE Vec<Word<T>> bits_of(Lanes<T> x) {
  return hn::BitCast(Tag<Word<T>>(), x.v);
}

template <class T>
HWY_INLINE Lanes<T> from_bits(Vec<Word<T>> bits) {
  return hn::BitCast(Tag<T>(), bits);
}

template <class T>
HWY_INLINE Truths<T> has_bit(Lanes<T> x, int bit) {
  return {hn::RebindMask(Tag<T>(), hn::TestBit(bits_of(x), splat(Word<T>{1} << bit)))};
}

#define WICK_LANES_FUNCTION(Result, name, expression) \
  template <class T>                                  \
  HWY_INLINE Result<T> name(Lanes<T> x) {             \
    return {expression};                              \
  }

WICK_LANES_FUNCTION(Lanes, operator-, hn::Neg(x.v))
WICK_LANES_FUNCTION(Lanes, abs, hn::Abs(x.v))
WICK_LANES_FUNCTION(Lanes, magnitude, hn::Abs(x.v))
WICK_LANES_FUNCTION(Lanes, sqrt, hn::Sqrt(x.v))
WICK_LANES_FUNCTION(Lanes, floor, hn::Floor(x.v))
WICK_LANES_FUNCTION(Lanes, ceil, hn::Ceil(x.v))
WICK_LANES_FUNCTION(Lanes, trunc, hn::Trunc(x.v))
WICK_LANES_FUNCTION(Lanes, nearbyint, hn::Round(x.v))
WICK_LANES_FUNCTION(Lanes, wrapping, x)
WICK_LANES_FUNCTION(Lanes, conjugate, x)
WICK_LANES_FUNCTION(Lanes, real_part, x)
WICK_LANES_FUNCTION(Truths, is_nan, hn::IsNaN(x.v))
WICK_LANES_FUNCTION(Truths, is_inf, abs(x) == kInfinity<T>)
WICK_LANES_FUNCTION(Truths, signbit, has_bit(x, 8 * sizeof(T) - 1))
#undef WICK_LANES_FUNCTION

template <class T>
HWY_INLINE Lanes<T> times(Lanes<T> a, Lanes<T> b) {
  return a * b;
}

template <class T>
HWY_INLINE Lanes<T> quotient(Lanes<T> a, Lanes<T> b) {
  return a / b;
}

template <class T>
HWY_INLINE Lanes<T> scaled(Lanes<T> x, double factor) {
  return x * factor;
}

template <class T>
HWY_INLINE Lanes<T> copysign(Lanes<T> size, Lanes<T> sign) {
  return hn::CopySign(size.v, sign.v);
}

/// Only x86's vector instructions give the second operand if either is NaN.
constexpr bool kHasOrderedExtremes = HWY_ARCH_X86 && WICK_HAS_VECTORS;

template <class T>
HWY_INLINE Lanes<T> larger(Lanes<T> a, Lanes<T> b) {
  return kHasOrderedExtremes ? Lanes<T>(hn::Max(a.v, b.v)) : where(a > b, a, b);
}

template <class T>
HWY_INLINE Lanes<T> smaller(Lanes<T> a, Lanes<T> b) {
  return kHasOrderedExtremes ? Lanes<T>(hn::Min(a.v, b.v)) : where(a < b, a, b);
}

/// The lesser of the two. Unlike Highway's Min, it keeps NaN on every target.
template <class T>
HWY_INLINE Lanes<T> at_most(Lanes<T> x, LanesOrConstant<T> limit) {
  return smaller(limit, x);
}

/// Picks the constant for the precision of `T`.
template <class T, class Single, class Double>
constexpr auto by_precision(Single for_float, Double for_double) {
  if constexpr (sizeof(T) == 4) {
    return for_float;
  } else {
    return for_double;
  }
}

/// Evaluates c[0] + c[1] * x + c[2] * x^2 + ... by Horner's rule. A long polynomial runs its even
/// and its odd terms side by side, which halves the chain of dependent steps.
template <class T, std::size_t Count>
HWY_INLINE Lanes<T> polynomial(Lanes<T> x, const std::array<T, Count>& c) {
  constexpr std::size_t kChains = Count > 7 ? 2 : 1;
  const Lanes<T> step = kChains == 2 ? x * x : x;
  const auto chain = [&](std::size_t first) WICK_INLINE_LAMBDA {
    const std::size_t last = Count - 1 - (Count - 1 - first) % kChains;
    Lanes<T> sum = c[last];
    WICK_UNROLLED
    for (std::size_t i = last; i > first; i -= kChains) sum = mul_add(sum, step, c[i - kChains]);
    return sum;
  };
  if constexpr (kChains == 2) return mul_add(chain(1), x, chain(0));
  return chain(0);
}

template <class T>
HWY_NOINLINE void redo_lanes(T* y, const T* done, const T* a, const T* b, T (*exact)(T, T)) {
  for (int64_t i = 0; i < kLanes<T>; ++i) {
    if (done[i] == 0) y[i] = exact(a[i], b[i]);
  }
}

/// `y` in the lanes that are `in_range`, and `exact(a, b)` in the others. So a vector algorithm
/// need only cover the usual arguments, and leaves the rest to libm.
template <class T>
HWY_INLINE Lanes<T> or_exactly(Lanes<T> y, Truths<T> in_range,
                               std::type_identity_t<T (*)(T, T)> exact, Lanes<T> a, Lanes<T> b) {
  if (HWY_LIKELY(hn::AllTrue(Tag<T>(), in_range.mask))) return y;
  std::array<std::array<T, kLanes<T>>, 4> lanes;
  Whole().store(lanes[0].data(), y.v);
  Whole().store(lanes[1].data(), Lanes<T>(in_range).v);
  Whole().store(lanes[2].data(), a.v);
  Whole().store(lanes[3].data(), b.v);
  redo_lanes(lanes[0].data(), lanes[1].data(), lanes[2].data(), lanes[3].data(), exact);
  return Whole().load(lanes[0].data());
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
