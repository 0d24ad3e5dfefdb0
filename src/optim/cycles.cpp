// The cyclic and one-cycle schedules, which set absolute learning rates and cycle the momentum in
// the opposite direction.
#include "optim/scheduler.hpp"

namespace wick::optim {
namespace {

template <class Options>
void check_momenta(const Options& options, const Optimizer& optimizer) {
  if (!options.cycle_momentum) return;
  if (!momentum_of(optimizer.param_groups()[0].options))
    fail(ErrorKind::Value, "this optimizer has no momentum: turn cycle_momentum off");
  check_per_group("base_momentum", options.base_momentum, optimizer);
  check_per_group("max_momentum", options.max_momentum, optimizer);
}

/// Returns the momentum for `height`, which is 0 at the lowest learning rate and 1 at the highest.
template <class Options>
std::optional<double> momentum_at(double height, const Options& options, std::size_t group) {
  if (!options.cycle_momentum) return std::nullopt;
  return std::lerp(for_group(options.max_momentum, group), for_group(options.base_momentum, group),
                   height);
}

double cycle_scale(const CyclicLROptions& options, int64_t cycle, int64_t step) {
  if (options.scale_fn)
    return options.scale_fn(options.scale_mode == ScaleMode::Cycle ? cycle + 1 : step);
  switch (options.mode) {
    case CyclicMode::Triangular2: return std::pow(0.5, cycle);
    case CyclicMode::ExpRange: return std::pow(options.gamma, step);
    default: return 1;
  }
}

Rule cyclic_rule(const Optimizer& optimizer, const Floats& base_lr, const Floats& max_lr,
                 const CyclicLROptions& options) {
  const Op op("CyclicLR");
  check_per_group("base_lr", base_lr, optimizer);
  check_per_group("max_lr", max_lr, optimizer);
  const int64_t up = options.step_size_up;
  const int64_t down = options.step_size_down.value_or(up);
  check_at_least("step_size_up", up, 1);
  check_at_least("step_size_down", down, 0);
  check_range("gamma", options.gamma);
  check_momenta(options, optimizer);
  return [=, length = up + std::min(down, INT64_MAX - up)](const Query& query) {
    const int64_t done = query.step % length;
    const double height = (done <= up ? ratio(done, up) : ratio(length - done, down)) *
                          cycle_scale(options, query.step / length, query.step);
    return Rates{std::lerp(for_group(base_lr, query.group), for_group(max_lr, query.group), height),
                 momentum_at(height, options, query.group)};
  };
}

Rates one_cycle_at(const Query& query, double max_lr, int64_t total_steps,
                   const OneCycleLROptions& options) {
  struct Point {
    double step;
    double lr;
    double height;
  };
  const auto total = static_cast<double>(total_steps);
  const double start_lr = max_lr / options.div_factor;
  const double peak = options.pct_start * total - 1;
  std::vector<Point> points{{0, start_lr, 0}, {peak, max_lr, 1}};
  if (options.three_phase) points.push_back({2 * peak, start_lr, 0});
  points.push_back({total - 1, start_lr / options.final_div_factor, 0});

  // The step is clamped to the last one, because extrapolating could make the learning rate
  // negative.
  const double now = std::min(static_cast<double>(query.step), total - 1);
  std::size_t phase = 1;
  while (phase + 1 < points.size() && now > points[phase].step) ++phase;
  const Point& from = points[phase - 1];
  const Point& to = points[phase];
  const double done = to.step > from.step ? (now - from.step) / (to.step - from.step) : 1;
  const double eased =
      options.anneal_strategy == AnnealStrategy::Cos ? 1 - cosine_fall(done) : done;
  return {std::lerp(from.lr, to.lr, eased),
          momentum_at(std::lerp(from.height, to.height, eased), options, query.group)};
}

Rule one_cycle_rule(const Optimizer& optimizer, const Floats& max_lr, int64_t total_steps,
                    const OneCycleLROptions& options) {
  const Op op("OneCycleLR");
  check_per_group("max_lr", max_lr, optimizer);
  check_at_least("total_steps", total_steps, 1);
  if (!(options.pct_start >= 0 && options.pct_start <= 1))
    fail(ErrorKind::Value, "pct_start must be from 0 to 1, not {}", options.pct_start);
  if (!(options.div_factor > 0 && options.final_div_factor > 0)) {
    fail(ErrorKind::Value, "div_factor and final_div_factor must be positive, not {} and {}",
         options.div_factor, options.final_div_factor);
  }
  check_momenta(options, optimizer);
  return [=](const Query& query) {
    const Op running("OneCycleLR");
    if (query.step > total_steps)
      fail(ErrorKind::Value, "step {} is beyond total_steps, which is {}", query.step, total_steps);
    return one_cycle_at(query, for_group(max_lr, query.group), total_steps, options);
  };
}

}  // namespace

CyclicLR::CyclicLR(Optimizer& optimizer, const Floats& base_lr, const Floats& max_lr,
                   const CyclicLROptions& options)
    : LRScheduler(optimizer, "CyclicLR", cyclic_rule(optimizer, base_lr, max_lr, options),
                  Start::OwnRate) {}

OneCycleLR::OneCycleLR(Optimizer& optimizer, const Floats& max_lr, int64_t total_steps,
                       const OneCycleLROptions& options)
    : LRScheduler(optimizer, "OneCycleLR", one_cycle_rule(optimizer, max_lr, total_steps, options),
                  Start::OwnRate) {}

}  // namespace wick::optim
