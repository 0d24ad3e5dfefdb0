// The distributions of the `Random` kernel that have a parameter for each element, which every
// device shares. They are drawn by rejection, in double. An element has one Philox counter, and
// each attempt takes another stream of it, so no draw depends on how many attempts others need.
#pragma once

#include "kernel/incomplete_gamma.hpp"
#include "kernel/kernels.hpp"
#include "kernel/philox.hpp"

namespace wick::kernel {

/// A uniform draw that is neither 0 nor 1, from one half of a block.
WICK_HOST_DEVICE inline double open_unit_draw(const PhiloxBlock& block, int half) {
  return unit_draw<double>(block, half, 52) + 0x1p-53;
}

/// Marsaglia and Tsang, "A simple method for generating gamma variables".
WICK_HOST_DEVICE inline double gamma_draw(double concentration, std::uint64_t seed,
                                          std::uint64_t counter) {
  if (!(concentration > 0 && concentration < HUGE_VAL)) return concentration;
  // The method needs a concentration of 1 or more. Gamma(a) is Gamma(a + 1) * U^(1 / a).
  const bool is_boosted = concentration < 1;
  const double boost =
      is_boosted ? std::pow(open_unit_draw(philox(seed, counter), 0), 1 / concentration) : 1;
  const double d = concentration + (is_boosted ? 2.0 / 3 : -1.0 / 3);
  const double c = 1 / (3 * std::sqrt(d));
  for (std::uint64_t attempt = 1;; ++attempt) {
    const PhiloxBlock block = philox(seed, counter, attempt);
    // The radius of the Box-Muller transform takes half of the block, as it decides the tails.
    const double normal = std::sqrt(-2 * std::log(open_unit_draw(block, 0))) *
                          std::cos(block[2] * (special::kPi * 0x1p-32));
    const double uniform = (block[3] + 0.5) * 0x1p-32;
    const double t = c * normal;
    const double square = normal * normal;
    if (t > -1 &&
        (uniform < 1 - 0.0331 * square * square ||
         std::log(uniform) < square / 2 + d * special::log1p_minus_x(t * (3 + t * (3 + t)))))
      return d * ((1 + t) * (1 + t) * (1 + t)) * boost;
  }
}

/// Inverts the distribution function, in about `rate` steps.
WICK_HOST_DEVICE inline double small_poisson_draw(double rate, double uniform) {
  double count = 0;
  // Rounding can leave the sum of all the probabilities under the draw, so the search has an end.
  for (double probability = std::exp(-rate); uniform > probability && probability > 0x1p-60;) {
    uniform -= probability;
    count += 1;
    probability *= rate / count;
  }
  return count;
}

/// From a rate of 10, this is PTRS, from Hörmann, "The transformed rejection method for generating
/// Poisson random variables".
WICK_HOST_DEVICE inline double poisson_draw(double rate, std::uint64_t seed,
                                            std::uint64_t counter) {
  if (!(rate > 0 && rate < HUGE_VAL)) return rate;
  if (rate < 10) return small_poisson_draw(rate, open_unit_draw(philox(seed, counter), 0));
  const double b = 0.931 + 2.53 * std::sqrt(rate);
  const double a = -0.059 + 0.02483 * b;
  for (std::uint64_t attempt = 0;; ++attempt) {
    const PhiloxBlock block = philox(seed, counter, attempt);
    const double u = open_unit_draw(block, 0) - 0.5;
    const double v = open_unit_draw(block, 1);
    const double margin = 0.5 - std::fabs(u);
    const double count = std::floor((2 * a / margin + b) * u + 0.43 + rate);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (margin < 0.013 && v > margin)) continue;
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (std::log(v * hat) <= special::log_poisson_term(count, rate)) return count;
  }
}

/// A parameter outside its range is returned as it is, since a GPU reports that error only later.
class RejectionDraw {
 public:
  explicit RejectionDraw(const Random& random) : kind_(random.kind), least_(random.first.real()) {}

  WICK_HOST_DEVICE double operator()(double parameter, std::uint64_t seed,
                                     std::uint64_t counter) const {
    if (kind_ == Random::Kind::Poisson) return poisson_draw(parameter, seed, counter);
    const double value = gamma_draw(parameter, seed, counter);
    return value < least_ ? least_ : value;
  }

 private:
  Random::Kind kind_;
  double least_;
};

}  // namespace wick::kernel
