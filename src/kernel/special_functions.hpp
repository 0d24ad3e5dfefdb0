// Special functions that libm lacks, or has in a form that does not suit: polygamma, zeta, the
// inverse of erf and a few more. Those that iterate are computed in double, whatever the dtype.
#pragma once

#include <cmath>
#include <numbers>

#include "kernel/host_device.hpp"

namespace wick::kernel::special {

constexpr double kPi = std::numbers::pi;
/// From here up, the asymptotic series below are accurate to double precision.
constexpr double kAsymptotic = 16;

/// B(2k) / 2k for k from 1 to 7, where B are Bernoulli's numbers.
WICK_HOST_DEVICE constexpr double bernoulli_term(int k) {
  switch (k) {
    case 1: return 1.0 / 12;
    case 2: return -1.0 / 120;
    case 3: return 1.0 / 252;
    case 4: return -1.0 / 240;
    case 5: return 1.0 / 132;
    case 6: return -691.0 / 32760;
    default: return 1.0 / 12;
  }
}

template <class T>
WICK_HOST_DEVICE T log_gamma(T x) {
#ifdef __CUDA_ARCH__
  return std::lgamma(x);
#else
  // The plain form writes the sign to a global variable, on which threads would race.
  int sign = 0;
  return static_cast<T>(lgamma_r(x, &sign));
#endif
}

WICK_HOST_DEVICE inline double digamma(double x) {
  if (x == 0) return std::copysign(HUGE_VAL, -x);
  double total = 0;
  if (x < 0) {
    if (x == std::trunc(x)) return NAN;
    // This is the reflection formula. The tangent's period is removed first, while that is exact.
    total = -kPi / std::tan(kPi * (x - std::trunc(x)));
    x = 1 - x;
  }
  for (; x < kAsymptotic; x += 1) total -= 1 / x;
  double series = 0;
  for (int k = 7; k > 0; --k) series = (series + bernoulli_term(k)) / (x * x);
  return total + std::log(x) - 0.5 / x - series;
}

/// x^-s, for a positive s. The low orders of polygamma are spared a call of pow.
WICK_HOST_DEVICE inline double inverse_power(double x, double s) {
  if (!(s <= 6) || s != static_cast<int>(s)) return std::pow(x, -s);
  const double inverse = 1 / x;
  double product = inverse;
  for (int i = 1; i < static_cast<int>(s); ++i) product *= inverse;
  return product;
}

/// The sum of ((x + i) / unit)^-s over i from 0, for s above 1 and a positive x. Terms are added
/// one by one until the rest is negligible, or the Euler-Maclaurin formula gives it.
WICK_HOST_DEVICE inline double sum_of_powers(double s, double x, double unit) {
  if (std::isinf(x)) return 0;
  double total = 0;
  for (; x < 9 + 1.5 * s; x += 1) {
    const double term = inverse_power(x / unit, s);
    total += term;
    if (term * x <= 1e-17 * total * (s - 1) || term == 0) return total;
  }
  double series = 0;
  double factor = s / x;
  for (int k = 1; k <= 7; ++k) {
    series += bernoulli_term(k) * factor;
    factor *= (s + 2 * k - 1) / (x * (2 * k)) * ((s + 2 * k) / (x * (2 * k + 1)));
  }
  return total + unit * inverse_power(x / unit, s - 1) * (1 / (s - 1) + (0.5 + series) / x);
}

/// `sum_of_powers` for any x. If x is negative, s must be whole.
WICK_HOST_DEVICE inline double hurwitz_zeta(double s, double x, double unit = 1) {
  if (!(x <= 0)) return sum_of_powers(s, x, unit);
  const double fraction = x - std::floor(x);
  if (x == std::floor(x)) return HUGE_VAL;
  // The terms of negative numbers are the difference of two sums, so that no x takes long.
  const double sign = std::fmod(s, 2) == 1 ? -1 : 1;
  return sum_of_powers(s, fraction, unit) + sign * sum_of_powers(s, std::ceil(x) - x, unit) -
         sign * sum_of_powers(s, 1 - x, unit);
}

WICK_HOST_DEVICE inline double zeta(double s, double x) {
  if (s == 1) return HUGE_VAL;
  if (s < 1 || (x < 0 && x != std::floor(x) && s != std::floor(s))) return NAN;
  return std::isnan(s) && !(x <= 0) ? s : hurwitz_zeta(s, x);
}

/// The derivative of that order of digamma.
WICK_HOST_DEVICE inline double polygamma(double x, double order) {
  if (order == 0) return digamma(x);
  if (order == 1 && x < 0) {
    const double sine = std::sin(kPi * (x - std::trunc(x)));
    return kPi * kPi / (sine * sine) - hurwitz_zeta(2, 1 - x);
  }
  if (order > 20) {
    // The factorial goes into each term, as it may overflow where the sum underflows.
    const double unit = std::exp(log_gamma(order + 1) / (order + 1));
    return (std::fmod(order, 2) == 1 ? 1 : -1) * hurwitz_zeta(order + 1, x, unit);
  }
  double factor = -1;
  for (int i = 1; i <= static_cast<int>(order); ++i) factor *= -i;
  return factor * hurwitz_zeta(order + 1, x);
}

WICK_HOST_DEVICE inline double erfinv(double x) {
  const double size = std::fabs(x);
  if (!(size < 1)) return size == 1 ? x * HUGE_VAL : NAN;
  // Winitzki's estimate is within 0.2%, and each of Halley's steps triples the right digits.
  constexpr double kWinitzki = 0.147;
  const double logarithm = std::log1p(-size) + std::log1p(size);
  const double middle = 2 / (kPi * kWinitzki) + logarithm / 2;
  const double root = std::sqrt(middle * middle - logarithm / kWinitzki);
  double y = size < 1e-3 ? size / (2 * std::numbers::inv_sqrtpi) : std::sqrt(root - middle);
  for (int step = 0; step < 3; ++step) {
    const double error = size < 0.5 ? std::erf(y) - size : (1 - size) - std::erfc(y);
    y -= error / (2 * std::numbers::inv_sqrtpi * std::exp(-y * y) + y * error);
  }
  return std::copysign(y, x);
}

template <class T>
struct SplitFloat {
  T mantissa;
  int exponent;
};

/// `frexp`, with an exponent of 0 where C leaves it unspecified.
template <class T>
WICK_HOST_DEVICE SplitFloat<T> split_float(T x) {
  SplitFloat<T> parts{x, 0};
  if (std::isfinite(x)) parts.mantissa = std::frexp(x, &parts.exponent);
  return parts;
}

/// `ldexp`, for a whole exponent that need not fit an int. No double survives a shift of 4096.
template <class T>
WICK_HOST_DEVICE T shift_float(T x, T exponent) {
  const T limited = std::fabs(exponent) < 4096 ? exponent : std::copysign(T(4096), exponent);
  return std::ldexp(x, static_cast<int>(limited));
}

}  // namespace wick::kernel::special
