#include "capi/optimizers.hpp"

#include <wick/grad_scaler.hpp>

#include "capi/arguments.hpp"
#include "capi/states.hpp"
#include "capi/scopes.hpp"

namespace wick::capi {
namespace {

using MadeOptimizer = std::shared_ptr<optim::Optimizer>;

MadeOptimizer make_sgd(std::vector<Tensor> parameters, wick_values arguments) {
  const Op op("SGD");
  optim::SGDOptions options;
  bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(momentum), WICK_OPTION(dampening),
                 WICK_OPTION(weight_decay), WICK_OPTION(nesterov), WICK_OPTION(maximize));
  return std::make_shared<optim::SGD>(std::move(parameters), options);
}

MadeOptimizer make_adam(std::vector<Tensor> parameters, wick_values arguments) {
  const Op op("Adam");
  optim::AdamOptions options;
  bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(betas), WICK_OPTION(eps),
                 WICK_OPTION(weight_decay), WICK_OPTION(amsgrad), WICK_OPTION(maximize),
                 WICK_OPTION(decoupled_weight_decay));
  return std::make_shared<optim::Adam>(std::move(parameters), options);
}

MadeOptimizer make_adamw(std::vector<Tensor> parameters, wick_values arguments) {
  const Op op("AdamW");
  optim::AdamWOptions options;
  bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(betas), WICK_OPTION(eps),
                 WICK_OPTION(weight_decay), WICK_OPTION(amsgrad), WICK_OPTION(maximize));
  return std::make_shared<optim::AdamW>(std::move(parameters), options);
}

MadeOptimizer make_rms_prop(std::vector<Tensor> parameters, wick_values arguments) {
  const Op op("RMSprop");
  optim::RMSpropOptions options;
  bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(alpha), WICK_OPTION(eps),
                 WICK_OPTION(weight_decay), WICK_OPTION(momentum), WICK_OPTION(centered),
                 WICK_OPTION(maximize));
  return std::make_shared<optim::RMSprop>(std::move(parameters), options);
}

MadeOptimizer make_adagrad(std::vector<Tensor> parameters, wick_values arguments) {
  const Op op("Adagrad");
  optim::AdagradOptions options;
  bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(lr_decay), WICK_OPTION(weight_decay),
                 WICK_OPTION(initial_accumulator_value), WICK_OPTION(eps), WICK_OPTION(maximize));
  return std::make_shared<optim::Adagrad>(std::move(parameters), options);
}

MadeOptimizer make_optimizer(std::string_view kind, std::vector<Tensor> parameters,
                             wick_values arguments) {
  if (kind == "SGD") return make_sgd(std::move(parameters), arguments);
  if (kind == "Adam") return make_adam(std::move(parameters), arguments);
  if (kind == "AdamW") return make_adamw(std::move(parameters), arguments);
  if (kind == "RMSprop") return make_rms_prop(std::move(parameters), arguments);
  if (kind == "Adagrad") return make_adagrad(std::move(parameters), arguments);
  fail(ErrorKind::Value, R"(there is no optimizer "{}")", kind);
}

}  // namespace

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

wick_error* wick_optimizer_zero_grad(wick_optimizer optimizer, wick_bool set_to_none) {
  return guard("zero_grad",
               [&] { object_at<optim::Optimizer>(optimizer)->zero_grad(set_to_none != 0); });
}

wick_error* wick_optimizer_get_lr(wick_optimizer optimizer, double* lr) {
  return guard("lr", lr, [&] { return object_at<optim::Optimizer>(optimizer)->lr(); });
}

wick_error* wick_optimizer_set_lr(wick_optimizer optimizer, double lr) {
  return guard("set_lr", [&] { object_at<optim::Optimizer>(optimizer)->set_lr(lr); });
}

wick_error* wick_optimizer_add_param_group(wick_optimizer optimizer, wick_tensors parameters,
                                           wick_values arguments) {
  return guard("add_param_group", [&] {
    optim::ParamGroupOptions options;
    bind_arguments(arguments, WICK_OPTION(lr), WICK_OPTION(momentum), WICK_OPTION(dampening),
                   WICK_OPTION(betas), WICK_OPTION(alpha), WICK_OPTION(lr_decay), WICK_OPTION(eps),
                   WICK_OPTION(weight_decay), WICK_OPTION(initial_accumulator_value),
                   WICK_OPTION(nesterov), WICK_OPTION(amsgrad), WICK_OPTION(centered),
                   WICK_OPTION(maximize), WICK_OPTION(decoupled_weight_decay));
    object_at<optim::Optimizer>(optimizer)->add_param_group(tensors_at(parameters), options);
  });
}

wick_error* wick_optimizer_group_count(wick_optimizer optimizer, int64_t* count) {
  return guard("param_groups", count,
               [&] { return std::ssize(object_at<optim::Optimizer>(optimizer)->param_groups()); });
}

wick_error* wick_optimizer_get_group_lr(wick_optimizer optimizer, int64_t group, double* lr) {
  return guard("lr", lr, [&] { return object_at<optim::Optimizer>(optimizer)->lr(group); });
}

wick_error* wick_optimizer_set_group_lr(wick_optimizer optimizer, int64_t group, double lr) {
  return guard("set_lr", [&] { object_at<optim::Optimizer>(optimizer)->set_lr(lr, group); });
}

wick_error* wick_optimizer_set_momentum(wick_optimizer optimizer, double momentum) {
  return guard("set_momentum",
               [&] { object_at<optim::Optimizer>(optimizer)->set_momentum(momentum); });
}

wick_error* wick_optimizer_set_group_momentum(wick_optimizer optimizer, int64_t group,
                                              double momentum) {
  return guard("set_momentum",
               [&] { object_at<optim::Optimizer>(optimizer)->set_momentum(momentum, group); });
}

wick_error* wick_optimizer_state_dict(wick_optimizer optimizer, wick_state_dict* state) {
  return guard("state_dict", state,
               [&] { return new_state(object_at<optim::Optimizer>(optimizer)->state_dict()); });
}

wick_error* wick_optimizer_load_state_dict(wick_optimizer optimizer, wick_state_dict state) {
  return guard("load_state_dict", [&] {
    object_at<optim::Optimizer>(optimizer)->load_state_dict(*object_at<StateDict>(state));
  });
}

wick_error* wick_clip_grad_norm_(wick_tensors parameters, double max_norm, wick_values arguments,
                                 wick_tensor* norm) {
  return guard("clip_grad_norm_", norm, [&] {
    optim::ClipGradNormOptions options;
    bind_arguments(arguments, WICK_OPTION(norm_type), WICK_OPTION(error_if_nonfinite));
    return new_tensor(optim::clip_grad_norm_(tensors_at(parameters), max_norm, options));
  });
}

wick_error* wick_clip_grad_value_(wick_tensors parameters, double clip_value) {
  return guard("clip_grad_value_",
               [&] { optim::clip_grad_value_(tensors_at(parameters), clip_value); });
}

wick_error* wick_grad_scaler_new(wick_values arguments, wick_grad_scaler* scaler) {
  return guard("GradScaler", scaler, [&] {
    optim::GradScalerOptions options;
    bind_arguments(arguments, WICK_OPTION(init_scale), WICK_OPTION(growth_factor),
                   WICK_OPTION(backoff_factor), WICK_OPTION(growth_interval), WICK_OPTION(enabled));
    return new_handle(std::make_shared<optim::GradScaler>(options));
  });
}

wick_error* wick_grad_scaler_scale(wick_grad_scaler scaler, wick_tensor loss, wick_tensor* result) {
  return guard("scale", result, [&] {
    return new_tensor(object_at<optim::GradScaler>(scaler)->scale(tensor_at(loss)));
  });
}

wick_error* wick_grad_scaler_unscale_(wick_grad_scaler scaler, wick_optimizer optimizer) {
  return guard("unscale_", [&] {
    object_at<optim::GradScaler>(scaler)->unscale_(*object_at<optim::Optimizer>(optimizer));
  });
}

wick_error* wick_grad_scaler_step(wick_grad_scaler scaler, wick_optimizer optimizer) {
  return guard("step", [&] {
    object_at<optim::GradScaler>(scaler)->step(*object_at<optim::Optimizer>(optimizer));
  });
}

wick_error* wick_grad_scaler_update(wick_grad_scaler scaler) {
  return guard("update", [&] { object_at<optim::GradScaler>(scaler)->update(); });
}

wick_error* wick_grad_scaler_get_state(wick_grad_scaler scaler, double* scale,
                                       int64_t* growth_tracker) {
  return guard("get_state", scale, [&] {
    const optim::GradScalerState state = object_at<optim::GradScaler>(scaler)->get_state();
    required(growth_tracker, "growth_tracker") = state.growth_tracker;
    return state.scale;
  });
}

wick_error* wick_grad_scaler_set_state(wick_grad_scaler scaler, double scale,
                                       int64_t growth_tracker) {
  return guard("set_state",
               [&] { object_at<optim::GradScaler>(scaler)->set_state({scale, growth_tracker}); });
}
