#include <algorithm>

#include "optim/scheduler.hpp"

namespace wick::optim {
namespace {

constexpr const char* kPrefix = "ReduceLROnPlateau.";

std::string key(const char* name) { return std::string(kPrefix) + name; }

bool improves(double metric, double best, const ReduceLROnPlateauOptions& options) {
  const bool lower = options.mode == PlateauMode::Min;
  const double margin = lower ? -options.threshold : options.threshold;
  const double mark =
      options.threshold_mode == ThresholdMode::Rel ? best * (1 + margin) : best + margin;
  return lower ? metric < mark : metric > mark;
}

std::vector<RateChange> cuts(const Groups& groups, const ReduceLROnPlateauOptions& options) {
  std::vector<RateChange> changes;
  for (std::size_t group = 0; group < groups.size(); ++group) {
    const double lr = *groups[group].options.lr;
    const double lower = std::max(lr * options.factor, for_group(options.min_lr, group));
    if (lr - lower > options.eps) changes.push_back({group, lower});
  }
  return changes;
}

}  // namespace

ReduceLROnPlateau::ReduceLROnPlateau(Optimizer& optimizer, ReduceLROnPlateauOptions options)
    : groups_(OptimizerAccess::shared_groups(optimizer)), options_(std::move(options)) {
  const Op op("ReduceLROnPlateau");
  check_range("factor", options_.factor, 1);
  check_at_least("patience", options_.patience, 0);
  check_range("threshold", options_.threshold);
  check_at_least("cooldown", options_.cooldown, 0);
  check_per_group("min_lr", options_.min_lr, optimizer);
  check_range("eps", options_.eps);
  progress_.best = options_.mode == PlateauMode::Min ? HUGE_VAL : -HUGE_VAL;
}

void ReduceLROnPlateau::step(double metric) {
  const Op op("ReduceLROnPlateau");
  Progress next = progress_;
  ++next.steps;
  const bool better = improves(metric, next.best, options_);
  if (better) next.best = metric;
  next.bad_steps = better || next.cooldown_left > 0 ? 0 : next.bad_steps + 1;
  if (next.cooldown_left > 0) --next.cooldown_left;
  std::vector<RateChange> changes;
  if (next.bad_steps > options_.patience) {
    changes = cuts(*live(groups_), options_);
    next.bad_steps = 0;
    next.cooldown_left = options_.cooldown;
  }
  change_rates(*live(groups_), changes);
  progress_ = next;
}

StateDict ReduceLROnPlateau::state_dict() const {
  const Op op("state_dict");
  StateDict state{{key("last_epoch"), state_number(progress_.steps)},
                  {key("best"), state_number(progress_.best)},
                  {key("num_bad_epochs"), state_number(progress_.bad_steps)},
                  {key("cooldown_counter"), state_number(progress_.cooldown_left)}};
  write_rates(*live(groups_), kPrefix, state);
  return state;
}

void ReduceLROnPlateau::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  StateReader reader(state, "the schedule");
  const Progress given{reader.count(key("last_epoch")), reader.number(key("best")),
                       reader.count(key("num_bad_epochs")), reader.count(key("cooldown_counter"))};
  const std::vector<RateChange> changes = read_rates(*live(groups_), kPrefix, reader);
  reader.finish();
  change_rates(*live(groups_), changes);
  progress_ = given;
}

}  // namespace wick::optim
