#include <algorithm>

#include "optim/scheduler.hpp"

namespace wick::optim {

static Rule swa_rule(const Optimizer& optimizer, const Floats& swa_lr,
                     const SWALROptions& options) {
  const Op op("SWALR");
  check_per_group("swa_lr", swa_lr, optimizer);
  check_at_least("anneal_epochs", options.anneal_epochs, 0);
  // The share of the first distance from swa_lr that is left after some steps.
  const auto left_after = [options](int64_t steps) {
    if (steps >= options.anneal_epochs) return 0.0;
    const double done = ratio(std::max<int64_t>(steps, 0), options.anneal_epochs);
    return options.anneal_strategy == AnnealStrategy::Cos ? cosine_fall(done) : 1 - done;
  };
  return [left_after,
          targets = std::vector<double>(swa_lr.begin(), swa_lr.end())](const Query& query) {
    const double target = for_group(targets, query.group);
    const double left = left_after(query.step);
    // It starts from the present rate, so that it can take over from another schedule.
    return Rates{left == 0 ? target
                           : target + (query.lr - target) * left / left_after(query.step - 1)};
  };
}

SWALR::SWALR(Optimizer& optimizer, const Floats& swa_lr, const SWALROptions& options)
    : LRScheduler(optimizer, "SWALR", swa_rule(optimizer, swa_lr, options)) {}

}  // namespace wick::optim
