#include <wick/schedules.hpp>

#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "base/thread_state.hpp"

namespace wick::optim {

void LRScheduler::step() {
  apply(*optimizer_, steps_ + 1);
  ++steps_;
}

OneCycleLR::OneCycleLR(Optimizer& optimizer, double max_lr, std::int64_t total_steps,
                       const OneCycleOptions& options)
    : LRScheduler(optimizer), max_lr_(max_lr), total_steps_(total_steps), options_(options) {
  const Op op("OneCycleLR");
  if (total_steps < 1) fail(ErrorKind::Value, "total_steps must be positive, not {}", total_steps);
  if (!(options.pct_start >= 0 && options.pct_start <= 1))
    fail(ErrorKind::Value, "pct_start must be from 0 to 1, not {}", options.pct_start);
  if (!(max_lr >= 0 && options.div_factor > 0 && options.final_div_factor > 0)) {
    fail(ErrorKind::Value,
         "max_lr cannot be negative, and both factors must be positive, but they are {}, {} and {}",
         max_lr, options.div_factor, options.final_div_factor);
  }
  apply(optimizer, 0);
}

void OneCycleLR::apply(Optimizer& optimizer, std::int64_t steps) {
  const Op op("OneCycleLR");
  if (steps > total_steps_)
    fail(ErrorKind::Value, "step {} is beyond total_steps, which is {}", steps, total_steps_);

  struct Point {
    double step;
    double lr;
    double momentum;
  };
  const auto total = static_cast<double>(total_steps_);
  const double start_lr = max_lr_ / options_.div_factor;
  const double peak = options_.pct_start * total - 1;
  std::vector<Point> points{{0, start_lr, options_.max_momentum},
                            {peak, max_lr_, options_.base_momentum}};
  if (options_.three_phase) points.push_back({2 * peak, start_lr, options_.max_momentum});
  points.push_back({total - 1, start_lr / options_.final_div_factor, options_.max_momentum});

  // The step after the last stays at the end, where going on could make the rate negative.
  const double now = std::min(static_cast<double>(steps), total - 1);
  std::size_t phase = 1;
  while (phase + 1 < points.size() && now > points[phase].step) ++phase;
  const Point& from = points[phase - 1];
  const Point& to = points[phase];
  const double done = to.step > from.step ? (now - from.step) / (to.step - from.step) : 1;
  const double eased = options_.anneal_strategy == AnnealStrategy::Cos
                           ? (1 - std::cos(std::numbers::pi * done)) / 2
                           : done;
  if (options_.cycle_momentum) optimizer.set_momentum(std::lerp(from.momentum, to.momentum, eased));
  optimizer.set_lr(std::lerp(from.lr, to.lr, eased));
}

}  // namespace wick::optim
