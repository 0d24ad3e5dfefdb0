// Each optimizer is an update rule and the options that it takes. fused.cpp launches their kernel.
#include <wick/optim.hpp>

#include "optim/update_rule.hpp"

namespace wick::optim {
namespace {

using detail::UpdateRule;
using kernel::Step;

constexpr UpdateRule kSgd{"SGD", Step::Rule::Sgd, {"momentum_buffer"}};
constexpr UpdateRule kAdam{"Adam", Step::Rule::Adam, {"exp_avg", "exp_avg_sq", "max_exp_avg_sq"}};
constexpr UpdateRule kAdamW{.name = "AdamW",
                            .kernel = Step::Rule::Adam,
                            .buffers = kAdam.buffers,
                            .decouples_weight_decay = true};
constexpr UpdateRule kNAdam{"NAdam", Step::Rule::NAdam, {"exp_avg", "exp_avg_sq"}};
constexpr UpdateRule kRmsProp{
    "RMSprop", Step::Rule::RmsProp, {"momentum_buffer", "square_avg", "grad_avg"}};
constexpr UpdateRule kAdagrad{"Adagrad", Step::Rule::Adagrad, {nullptr, "sum"}};

}  // namespace

SGD::SGD(std::vector<Tensor> parameters, const SGDOptions& options)
    : FusedOptimizer(kSgd, std::move(parameters),
                     {.lr = options.lr,
                      .momentum = options.momentum,
                      .dampening = options.dampening,
                      .weight_decay = options.weight_decay,
                      .nesterov = options.nesterov,
                      .maximize = options.maximize}) {}

Adam::Adam(std::vector<Tensor> parameters, const AdamOptions& options)
    : FusedOptimizer(kAdam, std::move(parameters),
                     {.lr = options.lr,
                      .betas = options.betas,
                      .eps = options.eps,
                      .weight_decay = options.weight_decay,
                      .amsgrad = options.amsgrad,
                      .maximize = options.maximize,
                      .decoupled_weight_decay = options.decoupled_weight_decay}) {}

AdamW::AdamW(std::vector<Tensor> parameters, const AdamWOptions& options)
    : FusedOptimizer(kAdamW, std::move(parameters),
                     {.lr = options.lr,
                      .betas = options.betas,
                      .eps = options.eps,
                      .weight_decay = options.weight_decay,
                      .amsgrad = options.amsgrad,
                      .maximize = options.maximize}) {}

NAdam::NAdam(std::vector<Tensor> parameters, const NAdamOptions& options)
    : FusedOptimizer(kNAdam, std::move(parameters),
                     {.lr = options.lr,
                      .betas = options.betas,
                      .eps = options.eps,
                      .weight_decay = options.weight_decay,
                      .maximize = options.maximize,
                      .decoupled_weight_decay = options.decoupled_weight_decay,
                      .momentum_decay = options.momentum_decay}) {}

RMSprop::RMSprop(std::vector<Tensor> parameters, const RMSpropOptions& options)
    : FusedOptimizer(kRmsProp, std::move(parameters),
                     {.lr = options.lr,
                      .momentum = options.momentum,
                      .alpha = options.alpha,
                      .eps = options.eps,
                      .weight_decay = options.weight_decay,
                      .centered = options.centered,
                      .maximize = options.maximize}) {}

Adagrad::Adagrad(std::vector<Tensor> parameters, const AdagradOptions& options)
    : FusedOptimizer(kAdagrad, std::move(parameters),
                     {.lr = options.lr,
                      .lr_decay = options.lr_decay,
                      .eps = options.eps,
                      .weight_decay = options.weight_decay,
                      .initial_accumulator_value = options.initial_accumulator_value,
                      .maximize = options.maximize}) {}

}  // namespace wick::optim
