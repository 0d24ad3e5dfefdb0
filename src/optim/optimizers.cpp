#include <wick/optim.hpp>

#include <cmath>
#include <unordered_set>

#include "ops/op.hpp"
#include "optim/step_state.hpp"
#include "tensor/capture.hpp"

namespace wick::optim {
namespace {

void check_range(const char* name, double value, double below = HUGE_VAL) {
  if (!(value >= 0 && value < below))
    fail(ErrorKind::Value, "{} must be in [0, {}), not {}", name, below, value);
}

void check_rate(const char* name, double value, double below = HUGE_VAL) {
  check_range(name, value, below);
  refuse_in_capture("a schedule's step, or another change to an optimizer's rates");
}

}  // namespace

Optimizer::Optimizer(std::vector<Tensor> parameters, double lr)
    : parameters_(std::move(parameters)) {
  const Op op("Optimizer");
  if (parameters_.empty())
    fail(ErrorKind::Value, "there are no parameters: does the model name its parts in members()?");
  std::unordered_set<const TensorImpl*> seen;
  for (const Tensor& parameter : parameters_) {
    if (!parameter.is_leaf())
      fail(ErrorKind::Autograd, "parameter {} is the result of an op, not a leaf", seen.size());
    if (!seen.insert(&impl(parameter)).second)
      fail(ErrorKind::Value, "parameter {} comes twice", seen.size());
  }
  set_lr(lr);
}

void Optimizer::set_lr(double lr) {
  const Op op("set_lr");
  check_rate("lr", lr);
  rates_->lr = lr;
}

void Optimizer::set_momentum(double /*momentum*/) {
  fail(ErrorKind::Value, "set_momentum: this optimizer has no momentum");
}

void Optimizer::zero_grad(bool set_to_none) {
  for (const Tensor& parameter : parameters_) {
    const Tensor grad = parameter.grad();
    parameter.set_grad(set_to_none || !grad.defined() ? Tensor() : zero_(detach(grad)));
  }
}

void Optimizer::step() { step_unless({}); }

void Optimizer::step_unless(const OptionalTensor& skip) {
  const Op op("step");
  const NoGrad no_grad;
  const Uninterrupted whole;
  std::vector<Update> updates;
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Tensor& parameter = parameters_[i];
    const Tensor grad = parameter.grad();
    if (!grad.defined()) continue;
    check_writable(parameter);
    const Tensor dense = is_dense(parameter) ? parameter : clone(parameter);
    updates.push_back({i, dense, with_strides(grad, dense.strides())});
  }
  update_all(updates, skip);
  for (const Update& done : updates) {
    const Tensor& parameter = parameters_[done.index];
    if (!done.parameter.is_same(parameter)) copy_(parameter, done.parameter);
  }
}

void Optimizer::update_all(const std::vector<Update>& updates, const OptionalTensor& skip) {
  refuse_in_capture("the step of an optimizer whose rate and state are on the host");
  if (skip.defined() && skip.item<bool>()) return;
  for (const auto& [index, parameter, grad] : updates) update(index, parameter, grad);
}

SGD::SGD(std::vector<Tensor> parameters, const SGDOptions& options)
    : Optimizer(std::move(parameters), options.lr),
      options_(options),
      state_(std::make_shared<detail::StepState>(this->parameters().size())) {
  const Op op("SGD");
  check_range("momentum", options.momentum);
  check_range("weight_decay", options.weight_decay);
  if (options.nesterov && (options.momentum == 0 || options.dampening != 0)) {
    fail(ErrorKind::Value, "nesterov needs a momentum and no dampening, but they are {} and {}",
         options.momentum, options.dampening);
  }
  rates_->momentum = options.momentum;
}

void SGD::set_momentum(double momentum) {
  const Op op("set_momentum");
  check_rate("momentum", momentum);
  rates_->momentum = momentum;
}

void SGD::update(std::size_t index, const Tensor& parameter, const Tensor& grad) {
  update_all({{index, parameter, grad}}, {});
}

void SGD::update_all(const std::vector<Update>& updates, const OptionalTensor& skip) {
  const kernel::Step step{.rule = kernel::Step::Rule::Sgd,
                          .rates = {lr(), rates_->momentum},
                          .weight_decay = options_.weight_decay,
                          .maximize = options_.maximize,
                          .dampening = options_.dampening,
                          .nesterov = options_.nesterov};
  state_->apply(*this, step, rates_->momentum != 0 ? 1 : 0, updates, skip);
}

AdamW::AdamW(std::vector<Tensor> parameters, const AdamWOptions& options)
    : Optimizer(std::move(parameters), options.lr),
      options_(options),
      state_(std::make_shared<detail::StepState>(this->parameters().size())) {
  const Op op("AdamW");
  for (const double beta : options.betas) check_range("a beta", beta, 1);
  check_range("eps", options.eps);
  check_range("weight_decay", options.weight_decay);
  rates_->momentum = options.betas[0];
}

void AdamW::set_momentum(double momentum) {
  const Op op("set_momentum");
  check_rate("a beta", momentum, 1);
  rates_->momentum = momentum;
}

void AdamW::update(std::size_t index, const Tensor& parameter, const Tensor& grad) {
  update_all({{index, parameter, grad}}, {});
}

void AdamW::update_all(const std::vector<Update>& updates, const OptionalTensor& skip) {
  const kernel::Step step{.rule = kernel::Step::Rule::Adam,
                          .rates = {lr(), rates_->momentum},
                          .weight_decay = options_.weight_decay,
                          .eps = options_.eps,
                          .smoothing = options_.betas[1],
                          .decoupled_weight_decay = true};
  state_->apply(*this, step, 2, updates, skip);
}

}  // namespace wick::optim
