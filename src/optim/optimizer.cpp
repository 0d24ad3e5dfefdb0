// What all optimizers share.
#include <wick/optim.hpp>

#include <unordered_set>

#include "autograd/history.hpp"
#include "ops/op.hpp"
#include "optim/groups.hpp"
#include "optim/masters.hpp"
#include "tensor/capture.hpp"

namespace wick::optim {
namespace {

const ParamGroup& group_at(const Optimizer& optimizer, std::size_t group) {
  const std::vector<ParamGroup>& groups = optimizer.param_groups();
  if (group >= groups.size()) {
    fail(ErrorKind::Index, "there is no group {} among {}", static_cast<int64_t>(group),
         groups.size());
  }
  return groups[group];
}

/// Returns a change that keeps the current learning rate, for one group or for every group.
std::vector<RateChange> changes_to(const Optimizer& optimizer, std::optional<std::size_t> group) {
  if (group) return {{*group, optimizer.lr(*group)}};
  std::vector<RateChange> changes;
  for (const ParamGroup& each : optimizer.param_groups())
    changes.push_back({changes.size(), *each.options.lr});
  return changes;
}

}  // namespace

Optimizer::Optimizer(std::vector<Tensor> parameters, const ParamGroupOptions& defaults)
    : defaults_(defaults) {
  const Op op("Optimizer");
  if (parameters.empty()) {
    fail(ErrorKind::Value,
         "there are no parameters. A quantized model has none, so train the float one. A model of "
         "your own must name its parts: in members() in C++, or as exported fields in Go");
  }
  add_param_group(std::move(parameters));
}

void Optimizer::add_param_group(std::vector<Tensor> parameters, const ParamGroupOptions& options) {
  const Op op("add_param_group");
  refuse_in_capture("a new optimizer, or a new group of parameters");
  const ParamGroupOptions own = overridden(defaults_, options);
  check_new_options(own);
  std::unordered_set<const TensorImpl*> added;
  for (const Tensor& parameter : parameters) {
    const std::size_t index = parameters_.size() + added.size();
    if (!parameter.is_leaf())
      fail(ErrorKind::Autograd, "parameter {} is the result of an op, not a leaf", index);
    if (known_.contains(&impl(parameter)) || !added.insert(&impl(parameter)).second)
      fail(ErrorKind::Value, "parameter {} comes twice", index);
  }
  std::vector<ParamGroup>& groups = OptimizerAccess::groups(*this);
  const std::size_t earlier = parameters_.size();
  try {
    parameters_.insert(parameters_.end(), parameters.begin(), parameters.end());
    known_.insert(added.begin(), added.end());
    groups.push_back({std::move(parameters), own});
  } catch (...) {
    for (; parameters_.size() > earlier; parameters_.pop_back())
      known_.erase(&impl(parameters_.back()));
    throw;
  }
}

const std::vector<ParamGroup>& Optimizer::param_groups() const {
  return OptimizerAccess::groups(*this);
}

double Optimizer::lr(std::size_t group) const {
  const Op op("lr");
  return *group_at(*this, group).options.lr;
}

void Optimizer::set_lr(double lr, std::optional<std::size_t> group) {
  const Op op("set_lr");
  std::vector<RateChange> changes = changes_to(*this, group);
  for (RateChange& change : changes) change.lr = lr;
  change_rates(OptimizerAccess::groups(*this), changes);
}

void Optimizer::set_momentum(double momentum, std::optional<std::size_t> group) {
  const Op op("set_momentum");
  std::vector<RateChange> changes = changes_to(*this, group);
  for (RateChange& change : changes) change.momentum = momentum;
  change_rates(OptimizerAccess::groups(*this), changes);
}

StateDict Optimizer::state_dict() const {
  const Op op("state_dict");
  StateDict state;
  write_groups(param_groups(), state);
  restart_overwritten(parameters_, masters_, masters_are_loaded_);
  write_masters(masters_, state);
  return state;
}

void Optimizer::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  const NoGrad no_grad;
  const Uninterrupted whole;
  StateReader reader(state, "the optimizer");
  std::vector<ParamGroup> groups = read_groups(param_groups(), reader);
  LoadedMasters masters(reader, parameters_, masters_);
  reader.finish();
  masters.commit(masters_);
  masters_are_loaded_ = true;
  *groups_ = std::move(groups);
}

void Optimizer::zero_grad(bool set_to_none) {
  for (const Tensor& parameter : parameters_) {
    // Unlike `grad`, the sink also returns the partial gradient that a failed backward pass left.
    const autograd::Sink* sink = autograd::existing_sink(parameter);
    const Tensor grad = sink != nullptr ? sink->get() : Tensor();
    parameter.set_grad(set_to_none || !grad.defined() ? Tensor() : zero_(detach(grad)));
  }
}

void Optimizer::step() { step_unless({}); }

void Optimizer::step_unless(const OptionalTensor& skip) {
  const Op op("step");
  const NoGrad no_grad;
  const Uninterrupted whole;
  for (const Tensor& parameter : parameters_) autograd::check_gradient_is_whole(parameter);
  restart_overwritten(parameters_, masters_, std::exchange(masters_are_loaded_, false));
  masters_.resize(parameters_.size());
  std::vector<Updates> groups;
  std::size_t index = 0;
  for (const ParamGroup& group : param_groups()) {
    Updates& updates = groups.emplace_back();
    for (const Tensor& parameter : group.params) {
      if (const Tensor grad = parameter.grad(); grad.defined()) {
        check_writable(parameter);
        const Tensor stepped = stepped_tensor(parameter, masters_[index]);
        updates.push_back({index, stepped, with_strides(grad, stepped.strides())});
      }
      ++index;
    }
  }
  update_all(groups, skip);
  for (const Updates& updates : groups) {
    for (const Update& done : updates) {
      const Tensor& parameter = parameters_[done.index];
      if (done.parameter.is_same(parameter)) continue;
      copy_(parameter, done.parameter);
      impl(parameter).storage->overwritten = false;
    }
  }
}

void Optimizer::update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) {
  refuse_in_capture("the step of an optimizer whose rate and state are on the host");
  if (skip.defined() && skip.item<bool>()) return;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const auto& [index, parameter, grad] : groups[i])
      update(index, parameter, to(grad, parameter.dtype()), param_groups()[i].options);
  }
}

}  // namespace wick::optim
