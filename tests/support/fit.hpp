// Seeded tests of fit. Each limit is one that chance exceeds about once in 10,000 seeds.
#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "support/testing.hpp"

namespace wick {

using DistributionFunction = std::function<double(double)>;

inline std::vector<double> sorted_draws(const Tensor& draws) {
  return sort(draws.detach().flatten().to(DType::Float64)).values.to_vector<double>();
}

inline double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// The Kolmogorov-Smirnov test, of continuous draws against their distribution function.
inline testing::AssertionResult fits_cdf(const Tensor& draws, const DistributionFunction& cdf) {
  const std::vector<double> sorted = sorted_draws(draws);
  const auto count = static_cast<double>(sorted.size());
  double below = 0;
  for (const double x : sorted) {
    const double gap = std::abs(cdf(x) - (below + 0.5) / count) + 0.5 / count;
    if (!(gap * std::sqrt(count) < 2.23))
      return testing::AssertionFailure() << "the distributions differ by " << gap << " at " << x;
    below += 1;
  }
  return testing::AssertionSuccess();
}

/// Pearson's chi-squared test, of whole numbers from 0 against the probability of each.
inline testing::AssertionResult fits_masses(const Tensor& draws, const DistributionFunction& mass) {
  const std::vector<double> sorted = sorted_draws(draws);
  const auto count = static_cast<double>(sorted.size());
  if (!std::ranges::all_of(sorted, [&](double x) { return x == std::floor(x) && mass(x) > 0; }))
    return testing::AssertionFailure() << "a draw is impossible";
  // Neighbours are pooled until a bin expects 20 draws. The last bin takes all that is left.
  double statistic = 0;
  double freedom = 0;
  double expected = 0;
  double left = count;
  auto start = sorted.begin();
  for (double k = 0; left - expected >= 40; k += 1) {
    expected += count * mass(k);
    if (expected < 20 || left - expected < 20) continue;
    const auto end = std::ranges::upper_bound(sorted, k);
    statistic += std::pow(static_cast<double>(end - start) - expected, 2) / expected;
    freedom += 1;
    left -= std::exchange(expected, 0);
    start = end;
  }
  statistic += std::pow(static_cast<double>(sorted.end() - start) - left, 2) / left;
  // This is Wilson and Hilferty's approximation of the quantile.
  const double spread = 2 / (9 * freedom);
  if (statistic < freedom * std::pow(1 - spread + 3.72 * std::sqrt(spread), 3))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "chi-squared is " << statistic << " of " << freedom;
}

inline DistributionFunction poisson_masses(double rate) {
  return [rate](double k) { return std::exp(k * std::log(rate) - rate - std::lgamma(k + 1)); };
}

}  // namespace wick
