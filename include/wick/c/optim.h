/* Optimizers, schedulers and gradient scalers. Include wick.h instead of this header. */
#ifndef WICK_C_OPTIM_H
#define WICK_C_OPTIM_H

/* `kind` is an optimizer's C++ name, such as "AdamW", and the arguments are its options by name. */
WICK_API wick_error* wick_optimizer_new(const char* kind, wick_tensors parameters,
                                        wick_values arguments, wick_optimizer* optimizer);
/* Makes an optimizer of your own. `arguments` must name lr, and may name momentum, betas, eps,
 * weight_decay and maximize. It may also name `buffers`, the names of the tensors that each
 * parameter keeps between steps. They start as zeros of the parameter's shape.
 *
 * A step calls `update` for each parameter that has a gradient. The frame's `inputs` are the
 * parameter, its gradient and its buffers, and `update` changes the parameter and the buffers in
 * place. `index` counts the parameter's steps from 1. `saved` is one float64 tensor with the
 * group's lr, momentum, two betas, eps and weight_decay. */
WICK_API wick_error* wick_optimizer_from_callback(wick_tensors parameters, wick_values arguments,
                                                  const wick_callback* update,
                                                  wick_optimizer* optimizer);
WICK_API wick_error* wick_optimizer_step(wick_optimizer optimizer);
/* Steps with a closure, as "LBFGS" needs. It clears the gradients, computes the loss, runs its
 * backward pass and returns it. `loss` is what its first call returned. */
WICK_API wick_error* wick_optimizer_step_closure(wick_optimizer optimizer,
                                                 const wick_callback* closure, wick_tensor* loss);
/* Removes the gradients if `set_to_none` is set, and otherwise fills them with zeros. */
WICK_API wick_error* wick_optimizer_zero_grad(wick_optimizer optimizer, wick_bool set_to_none);
/* The getter returns the first parameter group's learning rate. The setter changes every group. */
WICK_API wick_error* wick_optimizer_get_lr(wick_optimizer optimizer, double* lr);
WICK_API wick_error* wick_optimizer_set_lr(wick_optimizer optimizer, double lr);

/* Options that `arguments` does not name take the values that the optimizer was created with. */
WICK_API wick_error* wick_optimizer_add_param_group(wick_optimizer optimizer,
                                                    wick_tensors parameters, wick_values arguments);
WICK_API wick_error* wick_optimizer_group_count(wick_optimizer optimizer, int64_t* count);
WICK_API wick_error* wick_optimizer_get_group_lr(wick_optimizer optimizer, int64_t group,
                                                 double* lr);
WICK_API wick_error* wick_optimizer_set_group_lr(wick_optimizer optimizer, int64_t group,
                                                 double lr);
/* These set the momentum, or Adam's first beta, for all parameter groups or for one. */
WICK_API wick_error* wick_optimizer_set_momentum(wick_optimizer optimizer, double momentum);
WICK_API wick_error* wick_optimizer_set_group_momentum(wick_optimizer optimizer, int64_t group,
                                                       double momentum);

/* The state dict shares the optimizer's buffers. A load that fails changes nothing. */
WICK_API wick_error* wick_optimizer_state_dict(wick_optimizer optimizer, wick_state_dict* state);
WICK_API wick_error* wick_optimizer_load_state_dict(wick_optimizer optimizer,
                                                    wick_state_dict state);

/* `arguments` may name norm_type and error_if_nonfinite. `norm` is the total norm before
 * clipping. */
WICK_API wick_error* wick_clip_grad_norm_(wick_tensors parameters, double max_norm,
                                          wick_values arguments, wick_tensor* norm);
WICK_API wick_error* wick_clip_grad_value_(wick_tensors parameters, double clip_value);

/* `kind` is a scheduler's C++ name, such as "StepLR", and the arguments are its constructor's, with
 * the options by name. Pass milestones, schedulers or per-group values as a LIST. Pass a function
 * as a closure that returns one number for its frame's index. */
WICK_API wick_error* wick_lr_scheduler_new(const char* kind, wick_optimizer optimizer,
                                           wick_values arguments, wick_lr_scheduler* schedule);
WICK_API wick_error* wick_lr_scheduler_step(wick_lr_scheduler schedule);
/* Steps a "ReduceLROnPlateau" scheduler with the latest metric. */
WICK_API wick_error* wick_lr_scheduler_step_metric(wick_lr_scheduler schedule, double metric);
WICK_API wick_error* wick_lr_scheduler_steps(wick_lr_scheduler schedule, int64_t* steps);
WICK_API wick_error* wick_lr_scheduler_state_dict(wick_lr_scheduler schedule,
                                                  wick_state_dict* state);
WICK_API wick_error* wick_lr_scheduler_load_state_dict(wick_lr_scheduler schedule,
                                                       wick_state_dict state);

/* A gradient scaler. `arguments` may name init_scale, growth_factor, backoff_factor,
 * growth_interval and enabled. */
WICK_API wick_error* wick_grad_scaler_new(wick_values arguments, wick_grad_scaler* scaler);
WICK_API wick_error* wick_grad_scaler_scale(wick_grad_scaler scaler, wick_tensor loss,
                                            wick_tensor* result);
WICK_API wick_error* wick_grad_scaler_unscale_(wick_grad_scaler scaler, wick_optimizer optimizer);
WICK_API wick_error* wick_grad_scaler_step(wick_grad_scaler scaler, wick_optimizer optimizer);
/* The closure runs the backward pass of the scaled loss, and returns the unscaled one. */
WICK_API wick_error* wick_grad_scaler_step_closure(wick_grad_scaler scaler,
                                                   wick_optimizer optimizer,
                                                   const wick_callback* closure, wick_tensor* loss);
WICK_API wick_error* wick_grad_scaler_update(wick_grad_scaler scaler);
WICK_API wick_error* wick_grad_scaler_get_state(wick_grad_scaler scaler, double* scale,
                                                int64_t* growth_tracker);
WICK_API wick_error* wick_grad_scaler_set_state(wick_grad_scaler scaler, double scale,
                                                int64_t growth_tracker);

#endif
