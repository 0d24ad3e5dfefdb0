// The functions that formulas are written in, for single numbers: int64, float, double and complex.
// cpu/simd has the same functions for vectors of floats.
#pragma once

#include <wick/dtype.hpp>

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>

#include "kernel/fits.hpp"
#include "kernel/host_device.hpp"
#include "kernel/special_functions.hpp"

namespace wick::kernel::formulas {

// A GPU has complex numbers of its own. Calls are unqualified, so that theirs are found too.
using std::abs, std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atan2, std::atanh;
using std::ceil, std::copysign, std::cos, std::cosh, std::erf, std::erfc, std::exp, std::exp2;
using std::expm1, std::floor, std::fmod, std::hypot, std::log, std::log10, std::log1p, std::log2;
using std::fma, std::trunc;
using std::nearbyint, std::pow, std::signbit, std::sin, std::sinh, std::sqrt, std::tan, std::tanh;

template <class T>
concept Integer = std::same_as<T, std::int64_t>;
template <class T>
concept Float = std::floating_point<T>;
template <class T>
concept Complex = detail::ComplexNumber<T>;
template <class T>
concept Real = Integer<T> || Float<T>;
template <class T>
concept Inexact = Float<T> || Complex<T>;
template <class T>
concept Number = Real<T> || Complex<T>;

/// The conditional operator, in a form that vectors can have too.
template <class A, class B>
WICK_HOST_DEVICE auto where(bool condition, A a, B b) {
#ifndef __CUDA_ARCH__
  // For complex numbers a CPU would branch, and a mask makes that unpredictable.
  if constexpr (Complex<A>) return A(std::array<A, 2>{b, a}[condition ? 1 : 0]);
#endif
  return condition ? a : b;
}

/// Integers overflow by wrapping, which C++ defines only for unsigned ones.
template <class T>
WICK_HOST_DEVICE auto wrapping(T x) {
  if constexpr (Integer<T>) {
    return static_cast<std::uint64_t>(x);
  } else {
    return x;
  }
}

/// Like PyTorch's, the complex product does not try to recover an infinity from a NaN.
template <class T>
WICK_HOST_DEVICE T times(T a, T b) {
  if constexpr (Complex<T>) {
    return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
  } else {
    return static_cast<T>(wrapping(a) * wrapping(b));
  }
}

template <Inexact T>
WICK_HOST_DEVICE T quotient(T a, T b) {
  if constexpr (Complex<T>) {
    // The textbook formula is right unless a square can overflow or underflow, and spares a call.
    const double top = a.real() * a.real() + a.imag() * a.imag();
    const double bottom = b.real() * b.real() + b.imag() * b.imag();
    if (top > 1e-200 && top < 1e200 && bottom > 1e-200 && bottom < 1e200) {
      // A real divisor must round each part only once.
      const bool is_real = b.imag() == 0;
      const T product = times(a, is_real ? T(1, -b.imag() * b.real()) : T(b.real(), -b.imag()));
      const double divisor = is_real ? b.real() : bottom;
      return {product.real() / divisor, product.imag() / divisor};
    }
  }
  return a / b;
}

/// These give `b` at a tie, and if either is NaN, as one instruction does on x86.
template <Real T>
WICK_HOST_DEVICE T larger(T a, T b) {
  return a > b ? a : b;
}

template <Real T>
WICK_HOST_DEVICE T smaller(T a, T b) {
  return a < b ? a : b;
}

/// a * b + c. Vectors round it once.
template <class T>
WICK_HOST_DEVICE T mul_add(T a, T b, T c) {
  return static_cast<T>(wrapping(times(a, b)) + wrapping(c));
}

template <Inexact T>
WICK_HOST_DEVICE T scaled(T x, double factor) {
  if constexpr (Complex<T>) {
    return {x.real() * factor, x.imag() * factor};
  } else {
    return x * T(factor);
  }
}

template <class T>
WICK_HOST_DEVICE bool is_nan(T x) {
  if constexpr (Complex<T>) {
    return is_nan(x.real()) || is_nan(x.imag());
  } else {
    return Float<T> && std::isnan(static_cast<std::conditional_t<Float<T>, T, float>>(x));
  }
}

template <class T>
WICK_HOST_DEVICE bool is_inf(T x) {
  if constexpr (Complex<T>) {
    return is_inf(x.real()) || is_inf(x.imag());
  } else {
    return Float<T> && std::isinf(static_cast<std::conditional_t<Float<T>, T, float>>(x));
  }
}

template <class T>
WICK_HOST_DEVICE auto real_part(T x) {
  if constexpr (Complex<T>) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
WICK_HOST_DEVICE T conjugate(T x) {
  if constexpr (Complex<T>) {
    return {x.real(), -x.imag()};
  } else {
    return x;
  }
}

/// Unlike `abs`, this is defined for the lowest integer, which it leaves as it is.
template <Number T>
WICK_HOST_DEVICE T magnitude(T x) {
  if constexpr (Integer<T>) {
    return x < 0 ? static_cast<T>(-wrapping(x)) : x;
  } else if constexpr (Complex<T>) {
    // The plain root is right unless a square overflows or underflows, and spares a slow call.
    const double square = x.real() * x.real() + x.imag() * x.imag();
    return square > 1e-200 && square < 1e200 ? sqrt(square) : abs(x);
  } else {
    return abs(x);
  }
}

template <Inexact T>
WICK_HOST_DEVICE T angle(T x) {
  if constexpr (Complex<T>) {
    return atan2(x.imag(), x.real());
  } else {
    return is_nan(x) ? x : T(x < 0) * T(special::kPi);
  }
}

// The ops reject an integer divisor of zero. These two only make sure that it cannot trap.
template <Real T>
WICK_HOST_DEVICE T truncated_quotient(T a, T b) {
  if constexpr (Float<T>) {
    return trunc(a / b);
  } else {
    return b == 0 || b == -1 ? static_cast<T>(-wrapping(a)) : a / b;
  }
}

template <Real T>
WICK_HOST_DEVICE T truncated_rest(T a, T b) {
  if constexpr (Float<T>) {
    return fmod(a, b);
  } else {
    return b == 0 || b == -1 ? 0 : a % b;
  }
}

template <Number T>
WICK_HOST_DEVICE T power(T base, T exponent) {
  if constexpr (Integer<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    T product = 1;
    for (auto bits = wrapping(exponent); bits != 0; bits >>= 1U) {
      if ((bits & 1U) != 0) product = times(product, base);
      base = times(base, base);
    }
    return product;
  } else {
    return exponent == T(0) ? T(1) : pow(base, exponent);
  }
}

template <Inexact T>
WICK_HOST_DEVICE T exp_minus_one(T x) {
  if constexpr (Complex<T>) {
    const double sine = sin(x.imag() / 2);
    return {expm1(x.real()) * cos(x.imag()) - 2 * sine * sine, exp(x.real()) * sin(x.imag())};
  } else {
    return expm1(x);
  }
}

template <Inexact T>
WICK_HOST_DEVICE T log_one_plus(T x) {
  if constexpr (Complex<T>) {
    // Near 0, the sum with 1 would lose the digits that make the magnitude.
    if (!(abs(x) < 0.5)) return log(T(x.real() + 1, x.imag()));
    return {log1p(x.real() * (2 + x.real()) + x.imag() * x.imag()) / 2,
            atan2(x.imag(), x.real() + 1)};
  } else {
    return log1p(x);
  }
}

template <Float T>
WICK_HOST_DEVICE T normal_cdf(T x) {
  return T(0.5) * (1 + erf(x * T(std::numbers::sqrt2 / 2)));
}

template <Float T>
WICK_HOST_DEVICE T inverse_erf(T x) {
  return static_cast<T>(special::erfinv(x));
}

template <Float T>
WICK_HOST_DEVICE T polygamma(T x, T order) {
  return static_cast<T>(special::polygamma(x, order));
}

template <Float T>
WICK_HOST_DEVICE T log_gamma(T x) {
  return special::log_gamma(x);
}

/// Evaluates a polynomial of fits.hpp by Horner's rule.
template <Float T, std::size_t Short, std::size_t Long>
WICK_HOST_DEVICE T fitted(T x, const fits::Fit<Short, Long>& fit) {
  constexpr int kCount = sizeof(T) == 4 ? Short : Long;
  const auto term = [&](int i) { return T(sizeof(T) == 4 ? fit.for_float[i] : fit.for_double[i]); };
  T sum = term(kCount - 1);
  for (int i = kCount - 2; i >= 0; --i) sum = sum * x + term(i);
  return sum;
}

/// `bits` is the dtype's precision, which is less than float's for a half float.
template <Float T>
WICK_HOST_DEVICE T next_after(T from, T to, T bits) {
  const T next = std::nextafter(from, to);
  if (bits >= 24 || is_nan(next) || from == to) return next;
  // For a half float, round float32's next value onward to a multiple of the half float's ulp.
  const bool is_float16 = bits == 11;
  const T largest = is_float16 ? T(65535) : T(0x1.fffffep127);
  const T size = std::fmin(abs(next), largest);
  const T least_normal = is_float16 ? T(0x1p-14) : T(0x1p-126);
  const int place = std::ilogb(std::fmax(size, least_normal)) + 1 - int(bits);
  const T count = std::ldexp(copysign(size, next), -place);
  return std::ldexp(to > from ? ceil(count) : floor(count), place);
}

}  // namespace wick::kernel::formulas
