// The scalar formulas that every device shares. Each maps values of one type to that type, with 1
// and 0 for true and false. The types are int64, float, double and complex; a formula supports
// those that its constraint admits.
#pragma once

#include <wick/dtype.hpp>

#include <cmath>
#include <concepts>
#include <cstdint>

#include "kernel/formula.hpp"
#include "kernel/host_device.hpp"

namespace wick::kernel::formulas {

// A GPU has complex numbers of its own. These calls are unqualified, so that theirs are found too.
using std::abs, std::cos, std::exp, std::log, std::pow, std::sin, std::sqrt, std::tanh;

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

/// Integers overflow by wrapping, which C++ defines only for unsigned ones.
template <class T>
WICK_HOST_DEVICE auto wrapping(T x) {
  if constexpr (Integer<T>) {
    return static_cast<std::uint64_t>(x);
  } else {
    return x;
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

#define WICK_FORMULA(name, Domain, parameters, expression) \
  struct name {                                            \
    template <Domain T>                                    \
    WICK_HOST_DEVICE static T apply parameters {           \
      return static_cast<T>(expression);                   \
    }                                                      \
  }

WICK_FORMULA(Neg, Number, (T x), -wrapping(x));
WICK_FORMULA(Sign, Real, (T x), int{x > 0} - int{x < 0});
WICK_FORMULA(Conj, Number, (T x), conjugate(x));
WICK_FORMULA(Reciprocal, Inexact, (T x), T(1) / x);
WICK_FORMULA(Sqrt, Inexact, (T x), sqrt(x));
WICK_FORMULA(Rsqrt, Inexact, (T x), T(1) / sqrt(x));
WICK_FORMULA(Exp, Inexact, (T x), exp(x));
WICK_FORMULA(Log, Inexact, (T x), log(x));
WICK_FORMULA(Sin, Inexact, (T x), sin(x));
WICK_FORMULA(Cos, Inexact, (T x), cos(x));
WICK_FORMULA(Tanh, Inexact, (T x), tanh(x));
WICK_FORMULA(Erf, Float, (T x), std::erf(x));
WICK_FORMULA(Floor, Float, (T x), std::floor(x));
WICK_FORMULA(Ceil, Float, (T x), std::ceil(x));
WICK_FORMULA(Round, Float, (T x), std::nearbyint(x));
WICK_FORMULA(Trunc, Float, (T x), std::trunc(x));
WICK_FORMULA(IsNan, Number, (T x), is_nan(x));
WICK_FORMULA(IsInf, Number, (T x), is_inf(x));
WICK_FORMULA(IsFinite, Number, (T x), !is_nan(x) && !is_inf(x));

WICK_FORMULA(Add, Number, (T a, T b), wrapping(a) + wrapping(b));
WICK_FORMULA(AddScaled, Number, (T a, T b, T alpha), wrapping(a) + wrapping(alpha) * wrapping(b));
WICK_FORMULA(Sub, Number, (T a, T b), wrapping(a) - wrapping(b));
WICK_FORMULA(Mul, Number, (T a, T b), wrapping(a) * wrapping(b));
WICK_FORMULA(Div, Inexact, (T a, T b), a / b);
WICK_FORMULA(Maximum, Real, (T a, T b), a > b || is_nan(a) ? a : b);
WICK_FORMULA(Minimum, Real, (T a, T b), a < b || is_nan(a) ? a : b);
WICK_FORMULA(Clamp, Real, (T x, T low, T high), Minimum::apply(Maximum::apply(x, low), high));
WICK_FORMULA(Where, Number, (T condition, T a, T b), condition != T(0) ? a : b);

WICK_FORMULA(Eq, Number, (T a, T b), a == b);
WICK_FORMULA(Ne, Number, (T a, T b), a != b);
WICK_FORMULA(Lt, Real, (T a, T b), a < b);
WICK_FORMULA(Le, Real, (T a, T b), a <= b);
WICK_FORMULA(And, Integer, (T a, T b), a != 0 && b != 0);
WICK_FORMULA(Or, Integer, (T a, T b), a != 0 || b != 0);
WICK_FORMULA(Xor, Integer, (T a, T b), (a != 0) != (b != 0));

template <Float T>
WICK_HOST_DEVICE T normal_cdf(T x) {
  return T(0.5) * (1 + std::erf(x * T(kInverseSqrt2)));
}

template <Float T>
WICK_HOST_DEVICE T gelu_tanh_gate(T x) {
  return tanh(T(kGeluScale) * (x + T(kGeluCubic) * x * x * x));
}

WICK_FORMULA(Sigmoid, Inexact, (T x), T(1) / (T(1) + exp(-x)));
WICK_FORMULA(Relu, Real, (T x), x < 0 ? T(0) : x);
WICK_FORMULA(LeakyRelu, Float, (T x, T slope), x > 0 ? x : x * slope);
WICK_FORMULA(Gelu, Float, (T x), normal_cdf(x) * x);
WICK_FORMULA(GeluTanh, Float, (T x), T(0.5) * x * (1 + gelu_tanh_gate(x)));
WICK_FORMULA(Silu, Inexact, (T x), x / (T(1) + exp(-x)));

// The first three take the activation's output, and the others its input.
WICK_FORMULA(ReluGrad, Float, (T grad, T y), y <= 0 ? T(0) : grad);
WICK_FORMULA(TanhGrad, Inexact, (T grad, T y), conjugate(T(1) - y * y) * grad);
WICK_FORMULA(SigmoidGrad, Inexact, (T grad, T y), conjugate((T(1) - y) * y) * grad);
WICK_FORMULA(GeluGrad, Float, (T grad, T x),
             (normal_cdf(x) + x * T(kNormalPeak) * exp(T(-0.5) * x * x)) * grad);

struct Expm1 {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Complex<T>) {
      const double sine = sin(x.imag() / 2);
      return {std::expm1(x.real()) * cos(x.imag()) - 2 * sine * sine,
              exp(x.real()) * sin(x.imag())};
    } else {
      return std::expm1(x);
    }
  }
};

struct Log1p {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Complex<T>) {
      // Near 0, the sum with 1 would lose the digits that make the magnitude.
      if (!(abs(x) < 0.5)) return log(T(x.real() + 1, x.imag()));
      return {std::log1p(x.real() * (2 + x.real()) + x.imag() * x.imag()) / 2,
              std::atan2(x.imag(), x.real() + 1)};
    } else {
      return std::log1p(x);
    }
  }
};

struct GeluTanhGrad {
  template <Float T>
  WICK_HOST_DEVICE static T apply(T grad, T x) {
    const T gate = gelu_tanh_gate(x);
    const T inner_slope = T(kGeluScale) * (1 + T(3 * kGeluCubic) * x * x);
    return grad * T(0.5) * (1 + gate + x * (1 - gate * gate) * inner_slope);
  }
};

struct SiluGrad {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T grad, T x) {
    const T gate = Sigmoid::apply(x);
    return grad * conjugate(gate) * conjugate(T(1) + x * (T(1) - gate));
  }
};

struct Abs {
  template <Number T>
  WICK_HOST_DEVICE static T apply(T x) {
    if constexpr (Integer<T>) {
      return x < 0 ? Neg::apply(x) : x;
    } else {
      return abs(x);
    }
  }
};

// The ops reject an integer divisor of zero. These two formulas only make sure that it cannot trap.
struct Remainder {
  template <Real T>
  WICK_HOST_DEVICE static T apply(T a, T b) {
    T rest = 0;
    if constexpr (Float<T>) {
      rest = std::fmod(a, b);
    } else if (b != 0 && b != -1) {
      rest = a % b;
    }
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  }
};

struct FloorDivide {
  template <Integer T>
  WICK_HOST_DEVICE static T apply(T a, T b) {
    if (b == 0 || b == -1) return Neg::apply(a);
    return a / b - T{a % b != 0 && (a < 0) != (b < 0)};
  }

  // floor(a / b) would be off by one where the quotient rounds up to an integer.
  template <Float T>
  WICK_HOST_DEVICE static T apply(T a, T b) {
    if (b == 0) return a / b;
    const T rest = std::fmod(a, b);
    const T quotient = std::nearbyint((a - rest) / b) - T(rest != 0 && (rest < 0) != (b < 0));
    return quotient == 0 ? std::copysign(T(0), a / b) : quotient;
  }
};

struct Pow {
  template <Inexact T>
  WICK_HOST_DEVICE static T apply(T base, T exponent) {
    return exponent == T(0) ? T(1) : pow(base, exponent);
  }

  template <Integer T>
  WICK_HOST_DEVICE static T apply(T base, T exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    T power = 1;
    for (auto bits = wrapping(exponent); bits != 0; bits >>= 1U) {
      if ((bits & 1U) != 0) power = Mul::apply(power, base);
      base = Mul::apply(base, base);
    }
    return power;
  }
};

/// Whether the formula `F` supports `T`.
template <class F, class T, int Inputs>
constexpr bool kTakes = (Inputs == 1 && requires(T x) { F::apply(x); }) ||
                        (Inputs == 2 && requires(T x) { F::apply(x, x); }) ||
                        (Inputs == 3 && requires(T x) { F::apply(x, x, x); });

}  // namespace wick::kernel::formulas
