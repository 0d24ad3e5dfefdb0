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
