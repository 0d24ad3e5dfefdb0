// The regularised incomplete gamma functions P(a, x) and Q(a, x), in double. Below the peak P is a
// power series, and above it Q is Legendre's continued fraction. Near the peak of a large a, where
// those would take about sqrt(a) steps, both come from Temme's uniform asymptotic expansion. Each
// method also runs on dual numbers, which gives its derivative in a.
#pragma once

#include <array>
#include <cmath>

#include "kernel/special_functions.hpp"

namespace wick::kernel::special {

/// The size of a term, relative to the sum, at which a series for a result of type `T` ends.
template <class T>
constexpr double kTolerance = sizeof(T) == 4 ? 1e-9 : 1e-17;

/// A number with its derivative, for forward-mode differentiation.
struct Dual {
  WICK_HOST_DEVICE Dual(double value, double slope = 0) : value(value), slope(slope) {}

  double value;
  double slope;
};

WICK_HOST_DEVICE inline Dual operator+(Dual a, Dual b) {
  return {a.value + b.value, a.slope + b.slope};
}
WICK_HOST_DEVICE inline Dual operator-(Dual a, Dual b) {
  return {a.value - b.value, a.slope - b.slope};
}
WICK_HOST_DEVICE inline Dual operator*(Dual a, Dual b) {
  return {a.value * b.value, a.slope * b.value + a.value * b.slope};
}
WICK_HOST_DEVICE inline Dual operator/(Dual a, Dual b) {
  const double inverse = 1 / b.value;
  return {a.value * inverse, (a.slope - a.value * inverse * b.slope) * inverse};
}

WICK_HOST_DEVICE inline double size_of(double x) { return std::fabs(x); }
WICK_HOST_DEVICE inline double size_of(Dual x) { return std::fabs(x.value) + std::fabs(x.slope); }

/// log(1 + x) - x, without the cancellation near 0.
WICK_HOST_DEVICE inline double log1p_minus_x(double x) {
  if (!(std::fabs(x) < 0.4)) return std::log1p(x) - x;
  // The logarithm is 2 * atanh(y), and y^2 is at most 1 / 16.
  const double y = x / (2 + x);
  double series = 0;
  WICK_UNROLL(13)
  for (int k = 27; k >= 3; k -= 2) series = (series + 1.0 / k) * (y * y);
  return y * (2 * series - x);
}

/// log(x^a * e^-x / Gamma(a + 1)), which is also the log-probability of a Poisson count a.
WICK_HOST_DEVICE inline double log_poisson_term(double a, double x) {
  if (a < kAsymptotic) return a * std::log(x) - x - log_gamma(a + 1);
  // Those three terms would cancel, so they are combined with Stirling's series first.
  double stirling = 0;
  for (int k = 7; k > 0; --k) stirling = stirling / (a * a) + bernoulli_term(k) / (2 * k - 1);
  const double excess = (x - a) / a;
  const double deviance = excess < -0.4 ? std::log(x / a) - excess : log1p_minus_x(excess);
  return a * deviance - stirling / a - (std::log(a) + std::log(2 * kPi)) / 2;
}

/// P over the Poisson term: the sum of x^k / ((a + 1) ... (a + k)).
template <class N>
WICK_HOST_DEVICE N lower_series(N a, double x, double tolerance) {
  N term = 1;
  N total = 1;
  for (double k = 1; size_of(term) > tolerance * size_of(total); k += 1) {
    term = term * (x / (a + k));
    total = total + term;
  }
  return total;
}

/// Q over a times the Poisson term. The fraction is summed as a series, by Euler's method.
template <class N>
WICK_HOST_DEVICE N upper_fraction(N a, double x, double tolerance) {
  const N gap = x - a;
  N ratio = 0;
  N term = 1;
  N total = 1;
  for (double k = 1; size_of(term) > tolerance * size_of(total); k += 1) {
    const N partial = k / (gap + (2 * k - 1)) * ((k - a) / (gap + (2 * k + 1))) * (1 + ratio);
    ratio = partial / (1 - partial);
    term = term * ratio;
    total = total + term;
  }
  return total / (gap + 1);
}

/// Q for a below 1 and a small x, where P is too near 1 to be subtracted from it.
WICK_HOST_DEVICE inline double upper_for_small_a(double a, double x, double tolerance) {
  // The second term puts back what the sum with 1 rounds off.
  const double log_factorial = log_gamma(1 + a) - std::numbers::egamma * (a - ((1 + a) - 1));
  const double leading = std::expm1(a * std::log(x) - log_factorial);
  double term = 1;
  double total = 0;
  for (double k = 1; std::fabs(term) > tolerance; k += 1) {
    term *= -x / k;
    total += term / (a + k);
  }
  return -leading - a * (1 + leading) * total;
}

/// In this range |eta| is under 0.8, so that 26 terms of Temme's series give double precision.
WICK_HOST_DEVICE inline bool is_near_large_peak(double a, double x) {
  return a >= 20 && x > 0.4 * a && x < 2 * a;
}

/// Temme's variable: eta^2 / 2 = x / a - 1 - log(x / a), with the sign of x - a.
WICK_HOST_DEVICE inline double temme_eta(double a, double x) {
  return std::copysign(std::sqrt(-2 * log1p_minus_x((x - a) / a)), x - a);
}

/// Q = ndtr(-eta * sqrt(a)) + remainder * e^(-a * eta^2 / 2) / sqrt(2 * pi * a).
template <class N>
struct TemmeSeries {
  WICK_HOST_DEVICE TemmeSeries(N a, double eta) {
    // The Taylor coefficients of eta / (x / a - 1) in eta, from the first power up.
    constexpr std::array kTaylor{
        -0.3333333333333333,     0.08333333333333333,     -0.014814814814814815,
        0.0011574074074074073,   0.0003527336860670194,   -0.0001787551440329218,
        3.919263178522438e-05,   -2.185448510679992e-06,  -1.85406221071516e-06,
        8.296711340953087e-07,   -1.7665952736826078e-07, 6.707853543401498e-09,
        1.0261809784240309e-08,  -4.382036018453353e-09,  9.14769958223679e-10,
        -2.5514193994946248e-11, -5.830772132550426e-11,  2.4361948020667415e-11,
        -5.0276692801141755e-12, 1.1004392031956135e-13,  3.371763262400985e-13,
        -1.392388722418162e-13,  2.8534893807047445e-14,  -5.139111834242572e-16,
        -1.9752288294349442e-15, 8.099521156704561e-16};
    // The series' coefficients follow from b(n) = kTaylor[n] + (n + 2) * b(n + 2) / a.
    const N inverse = 1 / a;
    N current = 0;
    N above = 0;
    for (int n = static_cast<int>(kTaylor.size()) - 1; n >= 0; --n) {
      const N next = kTaylor[n] + (n + 2.0) * inverse * above;
      above = current;
      current = next;
      remainder = remainder * eta + current;
    }
    stirling_ratio = 1 + above * inverse;
    remainder = remainder / stirling_ratio;
  }

  N remainder = 0;
  /// Gamma(a) over Stirling's approximation of it.
  N stirling_ratio = 1;
};

enum class Tail : bool { Lower, Upper };

WICK_HOST_DEVICE inline double incomplete_gamma(double a, double x, Tail tail, double tolerance) {
  const auto from = [tail](Tail known, double share) { return known == tail ? share : 1 - share; };
  if (a < 0 || x < 0) return NAN;
  if (a == 0) return x > 0 ? from(Tail::Upper, 0) : NAN;
  if (x == 0) return from(Tail::Lower, 0);
  if (std::isinf(a)) return std::isinf(x) ? NAN : from(Tail::Lower, 0);
  if (std::isinf(x)) return from(Tail::Upper, 0);
  if (is_near_large_peak(a, x)) {
    const double eta = temme_eta(a, x);
    const double z = (tail == Tail::Upper ? eta : -eta) * std::sqrt(a / 2);
    const double rest =
        TemmeSeries<double>(a, eta).remainder * std::exp(-z * z) / std::sqrt(2 * kPi * a);
    return std::erfc(z) / 2 + (tail == Tail::Upper ? rest : -rest);
  }
  if (tail == Tail::Upper && a < 1 && x < 2) return upper_for_small_a(a, x, tolerance);
  const double term = std::exp(log_poisson_term(a, x));
  // The fraction converges slowly for a small x, so P keeps to its series for longer.
  if (x <= a + (tail == Tail::Lower ? 6 : 1))
    return from(Tail::Lower, std::fmin(1.0, term * lower_series(a, x, tolerance)));
  return from(Tail::Upper, a * term * upper_fraction(a, x, tolerance));
}

/// The derivative in a of the x at which P(a, x) keeps its value: -(dP/da) / (dP/dx). It is the
/// gradient of a gamma sample, from Figurnov et al., "Implicit reparameterization gradients".
WICK_HOST_DEVICE inline double gamma_quantile_slope(double a, double x, double tolerance) {
  if (x == 0) return 0;
  const Dual variable(a, 1);
  if (is_near_large_peak(a, x)) {
    const double eta = temme_eta(a, x);
    const TemmeSeries<Dual> series(variable, eta);
    const Dual rest = series.remainder;
    const double change = rest.slope - (eta + rest.value * (eta * eta + 1 / a)) / 2;
    return x / a * (1 + series.stirling_ratio.value * change);
  }
  if (x < a + 2) {
    const Dual series = lower_series(variable, x, tolerance);
    return x / a * (series.value * (digamma(a + 1) - std::log(x)) - series.slope);
  }
  const Dual fraction = upper_fraction(variable, x, tolerance);
  return x * (fraction.value * (std::log(x) - digamma(a)) + fraction.slope);
}

}  // namespace wick::kernel::special
