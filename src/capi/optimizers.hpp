#pragma once

#include <wick/grad_scaler.hpp>
#include <wick/optim.hpp>
#include <wick/schedules.hpp>

#include <variant>

#include "capi/handles.hpp"

namespace wick::capi {

/// A schedule, and the optimizer that must outlive it.
struct Schedule {
  using Scheduler = std::variant<optim::LRScheduler, optim::ReduceLROnPlateau>;

  std::shared_ptr<optim::Optimizer> optimizer;
  Scheduler scheduler;
};

WICK_HANDLE_KIND(optim::Optimizer, "optimizer");
WICK_HANDLE_KIND(optim::GradScaler, "scaler");
WICK_HANDLE_KIND(Schedule, "schedule");

}  // namespace wick::capi
