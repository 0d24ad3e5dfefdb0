#include <wick/schedules.hpp>

#include <variant>

#include "capi/callback.hpp"
#include "capi/compound_arguments.hpp"
#include "capi/makers.hpp"
#include "capi/states.hpp"

namespace wick::capi {
namespace {

using optim::LRScheduler;
using optim::Optimizer;

LRScheduler& counting(Schedule& schedule) {
  auto* scheduler = std::get_if<LRScheduler>(&schedule.scheduler);
  if (scheduler == nullptr) fail(ErrorKind::Value, "ReduceLROnPlateau steps only on a metric");
  return *scheduler;
}

}  // namespace

bool Converter<optim::StepFunction>::read(const wick_value& value, optim::StepFunction& to) {
  Held<Callback> held;
  if (!convert(value, held)) return false;
  to = [callback = *held.object](int64_t step) {
    const std::vector<Tensor> results = callback({.index = step}).results;
    if (results.size() != 1)
      fail(ErrorKind::Value, "a schedule's function returned {} numbers", results.size());
    return results[0].item<double>();
  };
  return true;
}

bool Converter<std::vector<optim::StepFunction>>::read(const wick_value& value,
                                                       std::vector<optim::StepFunction>& to) {
  return convert_each(value, to);
}

bool Converter<std::vector<int64_t>>::read(const wick_value& value, std::vector<int64_t>& to) {
  return convert_each(value, to);
}

bool Converter<std::vector<LRScheduler>>::read(const wick_value& value,
                                               std::vector<LRScheduler>& to) {
  std::vector<Held<Schedule>> given;
  if (!convert_each(value, given)) return false;
  for (const Held<Schedule>& held : given) to.push_back(counting(*held.object));
  return true;
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_lr_scheduler_new(const char* kind, wick_optimizer optimizer, wick_values arguments,
                                  wick_lr_scheduler* schedule) {
  return guard(nullptr, schedule, [&] {
    const auto driven = object_at<Optimizer>(optimizer);
    return new_handle(std::make_shared<Schedule>(
        Schedule{driven, make_by_name(schedule_makers(), "schedule", kind, *driven, arguments)}));
  });
}

wick_error* wick_lr_scheduler_step(wick_lr_scheduler schedule) {
  return guard([&] { counting(*object_at<Schedule>(schedule)).step(); });
}

wick_error* wick_lr_scheduler_step_metric(wick_lr_scheduler schedule, double metric) {
  return guard([&] {
    const auto held = object_at<Schedule>(schedule);
    auto* plateau = std::get_if<optim::ReduceLROnPlateau>(&held->scheduler);
    if (plateau == nullptr) fail(ErrorKind::Value, "only ReduceLROnPlateau steps on a metric");
    plateau->step(metric);
  });
}

wick_error* wick_lr_scheduler_steps(wick_lr_scheduler schedule, int64_t* steps) {
  return guard("steps", steps, [&] {
    return std::visit([](const auto& scheduler) { return scheduler.steps(); },
                      object_at<Schedule>(schedule)->scheduler);
  });
}

wick_error* wick_lr_scheduler_state_dict(wick_lr_scheduler schedule, wick_state_dict* state) {
  return guard("state_dict", state, [&] {
    return new_state(std::visit([](const auto& scheduler) { return scheduler.state_dict(); },
                                object_at<Schedule>(schedule)->scheduler));
  });
}

wick_error* wick_lr_scheduler_load_state_dict(wick_lr_scheduler schedule, wick_state_dict state) {
  return guard("load_state_dict", [&] {
    std::visit([&](auto& scheduler) { scheduler.load_state_dict(*object_at<StateDict>(state)); },
               object_at<Schedule>(schedule)->scheduler);
  });
}
