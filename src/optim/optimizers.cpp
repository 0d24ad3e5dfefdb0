#include <wick/optim.hpp>

#include <cmath>
#include <unordered_set>

#include "ops/op.hpp"

namespace wick::optim {
namespace {

void check_range(const char* name, double value, double below = HUGE_VAL) {
  if (!(value >= 0 && value < below))
    fail(ErrorKind::Value, "{} must be in [0, {}), not {}", name, below, value);
}

/// Makes a state tensor, or brings it in line with a parameter that has been cast or moved.
Tensor state_for(const Tensor& parameter, Tensor& state) {
  if (!state.defined()) state = zeros_like(parameter);
  state = with_strides(to(state, parameter.device(), parameter.dtype()), parameter.strides());
  return real_run(state);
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
  check_range("lr", lr);
  lr_ = lr;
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

void Optimizer::step() {
  const Op op("step");
  const NoGrad no_grad;
  const Uninterrupted whole;
  for (const Tensor& parameter : parameters_) {
    if (parameter.grad().defined()) check_writable(parameter);
  }
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    const Tensor& parameter = parameters_[i];
    const Tensor grad = parameter.grad();
    if (!grad.defined()) continue;
    const Tensor dense = is_dense(parameter) ? parameter : clone(parameter);
    update(i, dense, with_strides(grad, dense.strides()));
    if (!dense.is_same(parameter)) copy_(parameter, dense);
  }
}

SGD::SGD(std::vector<Tensor> parameters, const SGDOptions& options)
    : Optimizer(std::move(parameters), options.lr),
      options_(options),
      momentum_buffers_(this->parameters().size()) {
  const Op op("SGD");
  check_range("momentum", options.momentum);
  check_range("weight_decay", options.weight_decay);
  if (options.nesterov && (options.momentum == 0 || options.dampening != 0)) {
    fail(ErrorKind::Value, "nesterov needs a momentum and no dampening, but they are {} and {}",
         options.momentum, options.dampening);
  }
}

void SGD::set_momentum(double momentum) {
  const Op op("set_momentum");
  check_range("momentum", momentum);
  options_.momentum = momentum;
}

void SGD::update(std::size_t index, const Tensor& parameter, const Tensor& grad) {
  Tensor& buffer = momentum_buffers_[index];
  // The first gradient goes into the buffer undamped.
  const kernel::SgdStep step{lr(),
                             options_.momentum,
                             buffer.defined() ? options_.dampening : 0,
                             options_.weight_decay,
                             options_.nesterov,
                             options_.maximize};
  launch(step,
         {real_run(parameter), options_.momentum != 0 ? state_for(parameter, buffer) : Tensor()},
         {real_run(grad)});
}

AdamW::AdamW(std::vector<Tensor> parameters, const AdamWOptions& options)
    : Optimizer(std::move(parameters), options.lr),
      options_(options),
      states_(this->parameters().size()) {
  const Op op("AdamW");
  for (const double beta : options.betas) check_range("a beta", beta, 1);
  check_range("eps", options.eps);
  check_range("weight_decay", options.weight_decay);
}

void AdamW::set_momentum(double momentum) {
  const Op op("set_momentum");
  check_range("a beta", momentum, 1);
  options_.betas[0] = momentum;
}

void AdamW::update(std::size_t index, const Tensor& parameter, const Tensor& grad) {
  State& state = states_[index];
  const kernel::AdamWStep step{lr(),         options_.betas[0],     options_.betas[1],
                               options_.eps, options_.weight_decay, state.step + 1};
  launch(step,
         {real_run(parameter), state_for(parameter, state.exp_avg),
          state_for(parameter, state.exp_avg_sq)},
         {real_run(grad)});
  ++state.step;
}

}  // namespace wick::optim
