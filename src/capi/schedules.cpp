#include <wick/schedules.hpp>

#include <variant>

#include "capi/callback.hpp"
#include "capi/compound_arguments.hpp"
#include "capi/optimizers.hpp"
#include "capi/states.hpp"

// These stand beside their types, where `bind_arguments` finds them.
namespace wick::optim {

using capi::Enumerator;

static constexpr auto enumerators_of(AnnealStrategy /*type*/) {
  return std::to_array<Enumerator>({{0, "cos"}, {1, "linear"}});
}
static constexpr auto enumerators_of(CyclicMode /*type*/) {
  return std::to_array<Enumerator>({{0, "triangular"}, {1, "triangular2"}, {2, "exp_range"}});
}
static constexpr auto enumerators_of(ScaleMode /*type*/) {
  return std::to_array<Enumerator>({{0, "cycle"}, {1, "iterations"}});
}
static constexpr auto enumerators_of(PlateauMode /*type*/) {
  return std::to_array<Enumerator>({{0, "min"}, {1, "max"}});
}
static constexpr auto enumerators_of(ThresholdMode /*type*/) {
  return std::to_array<Enumerator>({{0, "rel"}, {1, "abs"}});
}

}  // namespace wick::optim

namespace wick::capi {
namespace {

using optim::LRScheduler;
using optim::Optimizer;
using Made = Schedule::Scheduler;

LRScheduler& counting(Schedule& schedule) {
  auto* scheduler = std::get_if<LRScheduler>(&schedule.scheduler);
  if (scheduler == nullptr) fail(ErrorKind::Value, "ReduceLROnPlateau steps only on a metric");
  return *scheduler;
}

std::vector<LRScheduler> schedulers_of(const OneOrMany<Held<Schedule>>& given) {
  std::vector<LRScheduler> schedulers;
  for (const Held<Schedule>& held : given.items) schedulers.push_back(counting(*held.object));
  return schedulers;
}

optim::StepFunction step_function(const Held<Callback>& held) {
  if (!held.object) return {};
  return [callback = *held.object](int64_t step) {
    const std::vector<Tensor> results = callback({.index = step}).results;
    if (results.size() != 1)
      fail(ErrorKind::Value, "a schedule's function returned {} numbers", results.size());
    return results[0].item<double>();
  };
}

template <class Scheduler>
Made from_lambdas(Optimizer& optimizer, wick_values arguments) {
  OneOrMany<Held<Callback>> given;
  bind_arguments(arguments, needed("lr_lambda", given));
  std::vector<optim::StepFunction> lambdas;
  for (const Held<Callback>& held : given.items) lambdas.push_back(step_function(held));
  return Scheduler(optimizer, std::move(lambdas));
}

Made step_schedule(Optimizer& optimizer, wick_values arguments) {
  int64_t step_size = 0;
  optim::StepLROptions options;
  bind_arguments(arguments, needed("step_size", step_size), WICK_OPTION(gamma));
  return optim::StepLR(optimizer, step_size, options);
}

Made multi_step_schedule(Optimizer& optimizer, wick_values arguments) {
  OneOrMany<int64_t> milestones;
  optim::StepLROptions options;
  bind_arguments(arguments, needed("milestones", milestones), WICK_OPTION(gamma));
  return optim::MultiStepLR(optimizer, milestones.items, options);
}

Made exponential_schedule(Optimizer& optimizer, wick_values arguments) {
  double gamma = 0;
  bind_arguments(arguments, needed("gamma", gamma));
  return optim::ExponentialLR(optimizer, gamma);
}

Made constant_schedule(Optimizer& optimizer, wick_values arguments) {
  optim::ConstantLROptions options;
  bind_arguments(arguments, WICK_OPTION(factor), WICK_OPTION(total_iters));
  return optim::ConstantLR(optimizer, options);
}

Made linear_schedule(Optimizer& optimizer, wick_values arguments) {
  optim::LinearLROptions options;
  bind_arguments(arguments, WICK_OPTION(start_factor), WICK_OPTION(end_factor),
                 WICK_OPTION(total_iters));
  return optim::LinearLR(optimizer, options);
}

Made polynomial_schedule(Optimizer& optimizer, wick_values arguments) {
  optim::PolynomialLROptions options;
  bind_arguments(arguments, WICK_OPTION(total_iters), WICK_OPTION(power));
  return optim::PolynomialLR(optimizer, options);
}

Made cosine_schedule(Optimizer& optimizer, wick_values arguments) {
  int64_t length = 0;
  optim::CosineAnnealingLROptions options;
  bind_arguments(arguments, needed("T_max", length), WICK_OPTION(eta_min));
  return optim::CosineAnnealingLR(optimizer, length, options);
}

Made restarts_schedule(Optimizer& optimizer, wick_values arguments) {
  int64_t length = 0;
  optim::CosineAnnealingWarmRestartsOptions options;
  bind_arguments(arguments, needed("T_0", length), WICK_OPTION(T_mult), WICK_OPTION(eta_min));
  return optim::CosineAnnealingWarmRestarts(optimizer, length, options);
}

Made cyclic_schedule(Optimizer& optimizer, wick_values arguments) {
  Floats base_lr;
  Floats max_lr;
  Held<Callback> scale;
  optim::CyclicLROptions options;
  bind_arguments(arguments, needed("base_lr", base_lr), needed("max_lr", max_lr),
                 WICK_OPTION(step_size_up), WICK_OPTION(step_size_down), WICK_OPTION(mode),
                 WICK_OPTION(gamma), option("scale_fn", scale), WICK_OPTION(scale_mode),
                 WICK_OPTION(cycle_momentum), WICK_OPTION(base_momentum),
                 WICK_OPTION(max_momentum));
  options.scale_fn = step_function(scale);
  return optim::CyclicLR(optimizer, base_lr, max_lr, options);
}

Made one_cycle_schedule(Optimizer& optimizer, wick_values arguments) {
  Floats max_lr;
  int64_t total_steps = 0;
  optim::OneCycleLROptions options;
  bind_arguments(arguments, needed("max_lr", max_lr), needed("total_steps", total_steps),
                 WICK_OPTION(pct_start), WICK_OPTION(anneal_strategy), WICK_OPTION(cycle_momentum),
                 WICK_OPTION(base_momentum), WICK_OPTION(max_momentum), WICK_OPTION(div_factor),
                 WICK_OPTION(final_div_factor), WICK_OPTION(three_phase));
  return optim::OneCycleLR(optimizer, max_lr, total_steps, options);
}

Made sequential_schedule(Optimizer& optimizer, wick_values arguments) {
  OneOrMany<Held<Schedule>> schedulers;
  OneOrMany<int64_t> milestones;
  bind_arguments(arguments, needed("schedulers", schedulers), needed("milestones", milestones));
  return optim::SequentialLR(optimizer, schedulers_of(schedulers), milestones.items);
}

Made chained_schedule(Optimizer& optimizer, wick_values arguments) {
  OneOrMany<Held<Schedule>> schedulers;
  bind_arguments(arguments, needed("schedulers", schedulers));
  return optim::ChainedScheduler(optimizer, schedulers_of(schedulers));
}

Made plateau_schedule(Optimizer& optimizer, wick_values arguments) {
  optim::ReduceLROnPlateauOptions options;
  bind_arguments(arguments, WICK_OPTION(mode), WICK_OPTION(factor), WICK_OPTION(patience),
                 WICK_OPTION(threshold), WICK_OPTION(threshold_mode), WICK_OPTION(cooldown),
                 WICK_OPTION(min_lr), WICK_OPTION(eps));
  return optim::ReduceLROnPlateau(optimizer, options);
}

struct Maker {
  const char* kind;
  Made (*make)(Optimizer&, wick_values);
};

constexpr auto kMakers = std::to_array<Maker>({
    {"ChainedScheduler", chained_schedule},
    {"ConstantLR", constant_schedule},
    {"CosineAnnealingLR", cosine_schedule},
    {"CosineAnnealingWarmRestarts", restarts_schedule},
    {"CyclicLR", cyclic_schedule},
    {"ExponentialLR", exponential_schedule},
    {"LambdaLR", from_lambdas<optim::LambdaLR>},
    {"LinearLR", linear_schedule},
    {"MultiplicativeLR", from_lambdas<optim::MultiplicativeLR>},
    {"MultiStepLR", multi_step_schedule},
    {"OneCycleLR", one_cycle_schedule},
    {"PolynomialLR", polynomial_schedule},
    {"ReduceLROnPlateau", plateau_schedule},
    {"SequentialLR", sequential_schedule},
    {"StepLR", step_schedule},
});

Made make_scheduler(std::string_view kind, Optimizer& optimizer, wick_values arguments) {
  const auto* maker = std::ranges::find(kMakers, kind, &Maker::kind);
  if (maker == kMakers.end()) fail(ErrorKind::Value, R"(there is no schedule "{}")", kind);
  const Op op(maker->kind);
  return maker->make(optimizer, arguments);
}

}  // namespace
}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_lr_scheduler_new(const char* kind, wick_optimizer optimizer, wick_values arguments,
                                  wick_lr_scheduler* schedule) {
  return guard(nullptr, schedule, [&] {
    const auto driven = object_at<Optimizer>(optimizer);
    return new_handle(std::make_shared<Schedule>(
        Schedule{driven, make_scheduler(required_text(kind, "the kind"), *driven, arguments)}));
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
