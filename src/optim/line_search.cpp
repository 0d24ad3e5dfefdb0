// A line search for the strong Wolfe conditions, as in algorithms 3.5 and 3.6 of Nocedal and
// Wright's "Numerical Optimization": it brackets an acceptable point and then zooms in on it, both
// by cubic interpolation. The constants and safeguards are PyTorch's, so it tries the same points.
#include "optim/line_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wick::optim {
namespace {

/// The minimum of the cubic with the losses and slopes of both points, within [low, high]. If there
/// is none, it is the middle.
double cubic_minimum(const LinePoint& a, const LinePoint& b, double low, double high) {
  if (a.distance > b.distance) return cubic_minimum(b, a, low, high);
  const double width = b.distance - a.distance;
  const double bend = a.slope + b.slope - 3 * (b.loss - a.loss) / width;
  const double root = std::sqrt(bend * bend - a.slope * b.slope);
  const double place =
      b.distance - width * ((b.slope + root - bend) / (b.slope - a.slope + 2 * root));
  return std::isnan(place) ? (low + high) / 2 : std::min(std::max(place, low), high);
}

class WolfeSearch {
 public:
  WolfeSearch(std::function<LinePoint(double)> evaluate, LinePoint start, const LineLimits& limits)
      : evaluate_(std::move(evaluate)), start_(std::move(start)), limits_(limits) {}

  /// Goes further and further, until a point is acceptable or the last two enclose one that is.
  LinePoint bracket(double distance) {
    LinePoint previous = start_;
    LinePoint point = at(distance);
    for (; retries_ < limits_.retries; ++retries_) {
      if (!falls_enough(point) || (retries_ > 1 && point.loss >= previous.loss))
        return zoom(previous, point);
      if (is_flat_enough(point)) return point;
      if (point.slope >= 0) return zoom(previous, point);
      const double nearest = point.distance + 0.01 * (point.distance - previous.distance);
      const double next = cubic_minimum(previous, point, nearest, 10 * point.distance);
      previous = std::exchange(point, at(next));
    }
    return start_.loss <= point.loss ? start_ : point;
  }

 private:
  LinePoint zoom(LinePoint best, LinePoint other) {
    if (other.loss < best.loss) std::swap(best, other);
    for (; retries_ < limits_.retries; ++retries_) {
      if (std::abs(other.distance - best.distance) < limits_.resolution) break;
      LinePoint point = at(between(best, other));
      if (!falls_enough(point) || point.loss >= best.loss) {
        other = std::move(point);
        if (other.loss < best.loss) std::swap(best, other);
        continue;
      }
      if (is_flat_enough(point)) return point;
      if (point.slope * (other.distance - best.distance) >= 0) other = best;
      best = std::move(point);
    }
    return best;
  }

  /// The next distance to try. One within a tenth of the interval from an end barely narrows it, so
  /// the second such in a row is moved inwards, as is one on the end itself.
  double between(const LinePoint& a, const LinePoint& b) {
    const auto [low, high] = std::minmax(a.distance, b.distance);
    const double distance = cubic_minimum(a, b, low, high);
    const double margin = 0.1 * (high - low);
    const double gap = std::min(high - distance, distance - low);
    const bool moves = gap < margin && (was_near_an_end_ || gap <= 0);
    was_near_an_end_ = gap < margin && !moves;
    if (!moves) return distance;
    return high - distance < distance - low ? high - margin : low + margin;
  }

  /// A loss of NaN counts as infinite, so that the search backs out of where it is undefined.
  [[nodiscard]] LinePoint at(double distance) const {
    LinePoint point = evaluate_(distance);
    if (std::isnan(point.loss)) point.loss = std::numeric_limits<double>::infinity();
    return point;
  }

  /// The Armijo condition.
  [[nodiscard]] bool falls_enough(const LinePoint& point) const {
    return point.loss <= start_.loss + 1e-4 * point.distance * start_.slope;
  }

  /// The curvature condition.
  [[nodiscard]] bool is_flat_enough(const LinePoint& point) const {
    return std::abs(point.slope) <= -0.9 * start_.slope;
  }

  std::function<LinePoint(double)> evaluate_;
  LinePoint start_;
  LineLimits limits_;
  std::int64_t retries_ = 0;
  bool was_near_an_end_ = false;
};

}  // namespace

LinePoint strong_wolfe_search(const std::function<LinePoint(double)>& evaluate,
                              const LinePoint& start, double distance, const LineLimits& limits) {
  return WolfeSearch(evaluate, start, limits).bracket(distance);
}

}  // namespace wick::optim
