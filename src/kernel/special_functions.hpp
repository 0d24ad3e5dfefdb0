// Special functions that libm lacks: digamma, polygamma and the inverse of erf. They are computed
// in double, whatever the dtype.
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

/// The Hurwitz zeta function, the sum of (x + i)^-s over i from 0, for an integer s above 1. It
/// uses the Euler-Maclaurin formula.
WICK_HOST_DEVICE inline double hurwitz_zeta(double s, double x) {
  // Terms are added one by one until the formula holds, which would take too long from here.
  if (x < -1e6) return NAN;
  double total = 0;
  for (; x < kAsymptotic + s; x += 1) total += std::pow(x, -s);
  double series = 0;
  double factor = s / x;
  for (int k = 1; k <= 7; ++k) {
    series += bernoulli_term(k) * factor;
    factor *= (s + 2 * k - 1) * (s + 2 * k) / (x * x * (2 * k) * (2 * k + 1));
  }
  return total + std::pow(x, 1 - s) * (1 / (s - 1) + (0.5 + series) / x);
}

/// The derivative of that order of digamma.
WICK_HOST_DEVICE inline double polygamma(double x, double order) {
  if (order == 0) return digamma(x);
  if (order == 1 && x < 0) {
    const double sine = std::sin(kPi * (x - std::trunc(x)));
    return kPi * kPi / (sine * sine) - hurwitz_zeta(2, 1 - x);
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

}  // namespace wick::kernel::special
