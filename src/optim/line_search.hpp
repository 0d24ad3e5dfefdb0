#pragma once

#include <wick/tensor.hpp>

#include <functional>

namespace wick::optim {

/// The loss and its gradient at some distance along a line, and the loss's slope along the line.
struct LinePoint {
  double distance = 0;
  double loss = 0;
  double slope = 0;
  Tensor gradient = {};
};

struct LineLimits {
  /// The most evaluations after the first.
  std::int64_t retries;
  /// The search ends when it has narrowed the distance down to an interval shorter than this.
  double resolution;
};

/// Searches from `start` for a point that meets the strong Wolfe conditions, and tries `distance`
/// first. If it reaches a limit, it returns the better end of its interval.
LinePoint strong_wolfe_search(const std::function<LinePoint(double)>& evaluate,
                              const LinePoint& start, double distance, const LineLimits& limits);

}  // namespace wick::optim
