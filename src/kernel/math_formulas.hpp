// Elementwise math beyond the common formulas: inverse and hyperbolic trigonometry, other
// logarithms, special functions, and operations on a float's sign and digits. formulas.hpp gives
// the rules for a formula.
#pragma once

#include "kernel/formulas.hpp"
#include "kernel/special_functions.hpp"

namespace wick::kernel::formulas {

using std::acos, std::acosh, std::asin, std::asinh, std::atan, std::atanh;
using std::cosh, std::sinh, std::tan;

template <Inexact T>
WICK_HOST_DEVICE T scaled(T x, double factor) {
  if constexpr (Complex<T>) {
    return {x.real() * factor, x.imag() * factor};
  } else {
    return x * T(factor);
  }
}

WICK_FORMULA(Acos, Inexact, (T x), acos(x));
WICK_FORMULA(Acosh, Inexact, (T x), acosh(x));
WICK_FORMULA(Asin, Inexact, (T x), asin(x));
WICK_FORMULA(Asinh, Inexact, (T x), asinh(x));
WICK_FORMULA(Atan, Inexact, (T x), atan(x));
WICK_FORMULA(Atanh, Inexact, (T x), atanh(x));
WICK_FORMULA(Cosh, Inexact, (T x), cosh(x));
WICK_FORMULA(Sinh, Inexact, (T x), sinh(x));
WICK_FORMULA(Tan, Inexact, (T x), tan(x));
WICK_FORMULA(Sinc, Inexact, (T x),
             x == T(0) ? T(1) : sin(scaled(x, special::kPi)) / scaled(x, special::kPi));
WICK_FORMULA(Erfc, Float, (T x), std::erfc(x));
WICK_FORMULA(Erfinv, Float, (T x), special::erfinv(x));
WICK_FORMULA(Polygamma, Float, (T x, T order), special::polygamma(x, order));
WICK_FORMULA(Frac, Float, (T x), x - std::trunc(x));
WICK_FORMULA(Logit, Float, (T x), log(x / (1 - x)));
WICK_FORMULA(SignBit, Float, (T x), std::signbit(x));

WICK_FORMULA(Atan2, Float, (T y, T x), std::atan2(y, x));
WICK_FORMULA(CopySign, Float, (T a, T b), std::copysign(a, b));
WICK_FORMULA(Hypot, Float, (T a, T b), std::hypot(a, b));
WICK_FORMULA(Fmax, Real, (T a, T b), a > b || is_nan(b) ? a : b);
WICK_FORMULA(Fmin, Real, (T a, T b), a < b || is_nan(b) ? a : b);
WICK_FORMULA(Heaviside, Real, (T x, T at_zero), x == 0 ? at_zero : T(x > 0));
WICK_FORMULA(Xlogy, Float, (T x, T y), x == 0 && !is_nan(y) ? T(0) : x * log(y));

struct Exp2 {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Complex<T>) {
      return exp(scaled(x, std::numbers::ln2));
    } else {
      return std::exp2(x);
    }
  }
};

struct Log2 {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Complex<T>) {
      return scaled(log(x), std::numbers::log2e);
    } else {
      return std::log2(x);
    }
  }
};

struct Log10 {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Complex<T>) {
      return scaled(log(x), std::numbers::log10e);
    } else {
      return std::log10(x);
    }
  }
};

struct Lgamma {
  template <Float T>
  WICK_HOST_DEVICE static T apply(T x) {
#ifdef __CUDA_ARCH__
    return std::lgamma(x);
#else
    // The plain form writes the sign to a global variable, on which threads would race.
    int sign = 0;
    return static_cast<T>(lgamma_r(x, &sign));
#endif
  }
};

struct Angle {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Complex<T>) {
      return std::atan2(x.imag(), x.real());
    } else {
      return is_nan(x) ? x : T(x < 0) * T(special::kPi);
    }
  }
};

struct Sgn {
  template <Complex T>
  WICK_HOST_DEVICE static T apply(T x) {
    return x == T(0) ? T(0) : T(x.real() / abs(x), x.imag() / abs(x));
  }
};

struct Fmod {
  template <Real T>
  WICK_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (Float<T>) {
      return std::fmod(a, b);
    } else {
      return b == 0 || b == -1 ? 0 : a % b;
    }
  }
};

struct TruncDivide {
  template <Real T>
  WICK_HOST_DEVICE static T apply(T a, T b) {
    if constexpr (Float<T>) {
      return std::trunc(a / b);
    } else {
      return b == 0 || b == -1 ? Neg::apply(a) : a / b;
    }
  }
};

struct LogAddExp {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T a, T b) {
    const bool rises = real_part(a) < real_part(b);
    const T high = rises ? b : a;
    const T low = rises ? a : b;
    // The difference of two equal infinities would be NaN.
    if (real_part(low) == real_part(high) && is_inf(real_part(high))) return high;
    return high + Log1p::apply(exp(low - high));
  }
};

/// Interpolates from the nearer end, so that both ends are exact.
struct Lerp {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T start, T end, T weight) {
    return abs(weight) < 0.5 ? start + weight * (end - start)
                             : end - (end - start) * (T(1) - weight);
  }
};

/// `bits` is the dtype's precision, which is less than float's for a half float.
struct NextAfter {
  template <Float T>
  WICK_HOST_DEVICE static T apply(T from, T to, T bits) {
    const T next = std::nextafter(from, to);
    if (bits >= 24 || is_nan(next) || from == to) return next;
    // For a half float, round float32's next value onward to a multiple of the half float's ulp.
    const bool is_float16 = bits == 11;
    const T largest = is_float16 ? T(65535) : T(0x1.fffffep127);
    const T near = Clamp::apply(next, -largest, largest);
    const T least_normal = is_float16 ? T(0x1p-14) : T(0x1p-126);
    const int place = std::ilogb(Maximum::apply(abs(near), least_normal)) + 1 - int(bits);
    const T count = std::ldexp(near, -place);
    return std::ldexp(to > from ? std::ceil(count) : std::floor(count), place);
  }
};

}  // namespace wick::kernel::formulas
