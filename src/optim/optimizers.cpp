// Each optimizer is the set of options that it takes. fused.cpp turns those into a kernel.
#include <wick/optim.hpp>

#include "base/thread_state.hpp"
#include "optim/groups.hpp"

namespace wick::optim {
namespace {

/// The base would find the same faults, but not under the optimizer's name.
ParamGroupOptions checked(const char* name, const ParamGroupOptions& options) {
  const Op op(name);
  check_new_options(options);
  return options;
}

}  // namespace

SGD::SGD(std::vector<Tensor> parameters, const SGDOptions& options)
    : FusedOptimizer(std::move(parameters), checked("SGD", {.lr = options.lr,
                                                            .momentum = options.momentum,
                                                            .dampening = options.dampening,
                                                            .weight_decay = options.weight_decay,
                                                            .nesterov = options.nesterov,
                                                            .maximize = options.maximize})) {}

Adam::Adam(std::vector<Tensor> parameters, const AdamOptions& options)
    : FusedOptimizer(std::move(parameters),
                     checked("Adam", {.lr = options.lr,
                                      .betas = options.betas,
                                      .eps = options.eps,
                                      .weight_decay = options.weight_decay,
                                      .amsgrad = options.amsgrad,
                                      .maximize = options.maximize,
                                      .decoupled_weight_decay = options.decoupled_weight_decay})) {}

AdamW::AdamW(std::vector<Tensor> parameters, const AdamWOptions& options)
    : FusedOptimizer(std::move(parameters), checked("AdamW", {.lr = options.lr,
                                                              .betas = options.betas,
                                                              .eps = options.eps,
                                                              .weight_decay = options.weight_decay,
                                                              .amsgrad = options.amsgrad,
                                                              .maximize = options.maximize})) {}

RMSprop::RMSprop(std::vector<Tensor> parameters, const RMSpropOptions& options)
    : FusedOptimizer(std::move(parameters),
                     checked("RMSprop", {.lr = options.lr,
                                         .momentum = options.momentum,
                                         .alpha = options.alpha,
                                         .eps = options.eps,
                                         .weight_decay = options.weight_decay,
                                         .centered = options.centered,
                                         .maximize = options.maximize})) {}

Adagrad::Adagrad(std::vector<Tensor> parameters, const AdagradOptions& options)
    : FusedOptimizer(
          std::move(parameters),
          checked("Adagrad", {.lr = options.lr,
                              .lr_decay = options.lr_decay,
                              .eps = options.eps,
                              .weight_decay = options.weight_decay,
                              .initial_accumulator_value = options.initial_accumulator_value,
                              .maximize = options.maximize})) {}

}  // namespace wick::optim
