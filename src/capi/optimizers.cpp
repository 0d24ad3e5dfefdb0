#include <wick/grad_scaler.hpp>
#include <wick/schedules.hpp>

#include "capi/arguments.hpp"

namespace wick::capi {
namespace {

/// A schedule, and the optimizer that must outlive it.
struct Schedule {
  std::shared_ptr<optim::Optimizer> optimizer;
  std::unique_ptr<optim::LRScheduler> scheduler;
};

std::shared_ptr<optim::Optimizer> make_optimizer(std::string_view kind,
                                                 std::vector<Tensor> parameters,
                                                 wick_values arguments) {
  if (kind == "SGD") {
    const Op op("SGD");
    optim::SGDOptions options;
    bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(momentum), WICK_OPTION(dampening),
                   WICK_OPTION(weight_decay), WICK_OPTION(nesterov), WICK_OPTION(maximize));
    return std::make_shared<optim::SGD>(std::move(parameters), options);
  }
  if (kind != "AdamW") fail(ErrorKind::Value, R"(there is no optimizer "{}")", kind);
  const Op op("AdamW");
  optim::AdamWOptions options;
  bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(betas), WICK_OPTION(eps),
                 WICK_OPTION(weight_decay));
  return std::make_shared<optim::AdamW>(std::move(parameters), options);
}

std::unique_ptr<optim::LRScheduler> make_scheduler(std::string_view kind,
                                                   optim::Optimizer& optimizer,
                                                   wick_values arguments) {
  if (kind != "OneCycleLR") fail(ErrorKind::Value, R"(there is no schedule "{}")", kind);
  const Op op("OneCycleLR");
  double max_lr = 0;
  int64_t total_steps = 0;
  optim::OneCycleOptions options;
  bind_arguments(arguments, needed("max_lr", max_lr), needed("total_steps", total_steps),
                 WICK_OPTION(pct_start), WICK_OPTION(anneal_strategy), WICK_OPTION(cycle_momentum),
                 WICK_OPTION(base_momentum), WICK_OPTION(max_momentum), WICK_OPTION(div_factor),
                 WICK_OPTION(final_div_factor), WICK_OPTION(three_phase));
  return std::make_unique<optim::OneCycleLR>(optimizer, max_lr, total_steps, options);
}

}  // namespace

WICK_HANDLE_KIND(optim::Optimizer, "optimizer");
WICK_HANDLE_KIND(Schedule, "schedule");
WICK_HANDLE_KIND(optim::GradScaler, "scaler");

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_optimizer_new(const char* kind, wick_tensors parameters, wick_values arguments,
                               wick_optimizer* optimizer) {
  return guard(nullptr, optimizer, [&] {
    return new_handle(
        make_optimizer(required_text(kind, "the kind"), tensors_at(parameters), arguments));
  });
}

wick_error* wick_optimizer_step(wick_optimizer optimizer) {
  return guard("step", [&] { object_at<optim::Optimizer>(optimizer)->step(); });
}

wick_error* wick_optimizer_zero_grad(wick_optimizer optimizer) {
  return guard("zero_grad", [&] { object_at<optim::Optimizer>(optimizer)->zero_grad(); });
}

wick_error* wick_optimizer_get_lr(wick_optimizer optimizer, double* lr) {
  return guard("lr", lr, [&] { return object_at<optim::Optimizer>(optimizer)->lr(); });
}

wick_error* wick_optimizer_set_lr(wick_optimizer optimizer, double lr) {
  return guard("set_lr", [&] { object_at<optim::Optimizer>(optimizer)->set_lr(lr); });
}

wick_error* wick_schedule_new(const char* kind, wick_optimizer optimizer, wick_values arguments,
                              wick_schedule* schedule) {
  return guard(nullptr, schedule, [&] {
    auto made = std::make_shared<Schedule>();
    made->optimizer = object_at<optim::Optimizer>(optimizer);
    made->scheduler = make_scheduler(required_text(kind, "the kind"), *made->optimizer, arguments);
    return new_handle(std::move(made));
  });
}

wick_error* wick_schedule_step(wick_schedule schedule) {
  return guard([&] { object_at<Schedule>(schedule)->scheduler->step(); });
}

wick_error* wick_scaler_new(wick_values arguments, wick_scaler* scaler) {
  return guard("GradScaler", scaler, [&] {
    optim::GradScalerOptions options;
    bind_arguments(arguments, WICK_OPTION(init_scale), WICK_OPTION(growth_factor),
                   WICK_OPTION(backoff_factor), WICK_OPTION(growth_interval), WICK_OPTION(enabled));
    return new_handle(std::make_shared<optim::GradScaler>(options));
  });
}

wick_error* wick_scaler_scale(wick_scaler scaler, wick_tensor loss, wick_tensor* result) {
  return guard("scale", result, [&] {
    return new_tensor(object_at<optim::GradScaler>(scaler)->scale(tensor_at(loss)));
  });
}

wick_error* wick_scaler_unscale(wick_scaler scaler, wick_optimizer optimizer) {
  return guard("unscale_", [&] {
    object_at<optim::GradScaler>(scaler)->unscale_(*object_at<optim::Optimizer>(optimizer));
  });
}

wick_error* wick_scaler_step(wick_scaler scaler, wick_optimizer optimizer) {
  return guard("step", [&] {
    object_at<optim::GradScaler>(scaler)->step(*object_at<optim::Optimizer>(optimizer));
  });
}

wick_error* wick_scaler_update(wick_scaler scaler) {
  return guard("update", [&] { object_at<optim::GradScaler>(scaler)->update(); });
}

wick_error* wick_scaler_get_state(wick_scaler scaler, double* scale, int64_t* growth_tracker) {
  return guard("get_state", scale, [&] {
    const optim::GradScalerState state = object_at<optim::GradScaler>(scaler)->get_state();
    required(growth_tracker, "growth_tracker") = state.growth_tracker;
    return state.scale;
  });
}

wick_error* wick_scaler_set_state(wick_scaler scaler, double scale, int64_t growth_tracker) {
  return guard("set_state",
               [&] { object_at<optim::GradScaler>(scaler)->set_state({scale, growth_tracker}); });
}
