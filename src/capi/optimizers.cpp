#include "capi/optimizers.hpp"

#include "capi/callback.hpp"
#include "capi/generated/options.hpp"
#include "capi/scopes.hpp"
#include "capi/states.hpp"

namespace wick::capi {
namespace {

/// Returns the optimizer, and marks its parameters as in use so that no other thread can replace
/// their storage.
std::shared_ptr<optim::Optimizer> stepping(wick_optimizer handle) {
  auto optimizer = object_at<optim::Optimizer>(handle);
  for (const Tensor& parameter : optimizer->parameters()) begin_use(parameter);
  return optimizer;
}

optim::Closure closure_of(const Callback& callback) {
  return [callback] { return callback.one_result({}, "step: the closure"); };
}

}  // namespace

bool Converter<Triple>::read(const wick_value& value, Triple& to) {
  Floats given;
  if (!convert(value, given) || given.size() != to.size()) return false;
  std::ranges::copy(given, to.begin());
  return true;
}

}  // namespace wick::capi

using namespace wick;
using namespace wick::capi;

wick_error* wick_optimizer_new(const char* kind, wick_tensors parameters, wick_values arguments,
                               wick_optimizer* optimizer) {
  return guard(nullptr, optimizer, [&] {
    return new_handle<optim::Optimizer>(
        make_by_name(optimizer_makers(), "optimizer", kind, tensors_at(parameters), arguments));
  });
}

wick_error* wick_optimizer_step(wick_optimizer optimizer) {
  return guard("step", [&] { stepping(optimizer)->step(); });
}

wick_error* wick_optimizer_step_closure(wick_optimizer optimizer, const wick_callback* closure,
                                        wick_tensor* loss) {
  return guard("step", closure, loss, [&](const Callback& callback) {
    return new_tensor(stepping(optimizer)->step(closure_of(callback)));
  });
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
    bind_options(arguments, options);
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
    bind_options(arguments, options);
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
    bind_options(arguments, options);
    return new_handle(std::make_shared<optim::GradScaler>(options));
  });
}

wick_error* wick_grad_scaler_scale(wick_grad_scaler scaler, wick_tensor loss, wick_tensor* result) {
  return guard("scale", result, [&] {
    return new_tensor(object_at<optim::GradScaler>(scaler)->scale(tensor_at(loss)));
  });
}

wick_error* wick_grad_scaler_unscale_(wick_grad_scaler scaler, wick_optimizer optimizer) {
  return guard("unscale_",
               [&] { object_at<optim::GradScaler>(scaler)->unscale_(*stepping(optimizer)); });
}

wick_error* wick_grad_scaler_step(wick_grad_scaler scaler, wick_optimizer optimizer) {
  return guard("step", [&] { object_at<optim::GradScaler>(scaler)->step(*stepping(optimizer)); });
}

wick_error* wick_grad_scaler_step_closure(wick_grad_scaler scaler, wick_optimizer optimizer,
                                          const wick_callback* closure, wick_tensor* loss) {
  return guard("step", closure, loss, [&](const Callback& callback) {
    return new_tensor(
        object_at<optim::GradScaler>(scaler)->step(*stepping(optimizer), closure_of(callback)));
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
