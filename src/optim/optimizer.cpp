// What all optimizers share.
#include <wick/optim.hpp>

#include <unordered_set>

#include "autograd/history.hpp"
#include "ops/op.hpp"
#include "optim/closure.hpp"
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
  check_idle();
  check_new_group(parameters);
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
  check_idle();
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
    autograd::Sink* sink = set_to_none ? nullptr : autograd::existing_sink(parameter);
    // In a GPU graph gradients are dense, and each replay must zero them whole.
    if (sink != nullptr && thread_state().capture == nullptr && sink->clear_rows()) continue;
    const Tensor grad = sink != nullptr ? sink->get() : Tensor();
    parameter.set_grad(grad.defined() ? zero_(detach(grad)) : Tensor());
  }
}

void Optimizer::step() { step_unless({}); }

Tensor Optimizer::step(const Closure& closure) {
  {
    const Op op("step");
    check_idle();
    if (!closure) fail(ErrorKind::Value, "the closure is empty");
  }
  return step_with(closure);
}

Tensor Optimizer::step_with(const Closure& closure) {
  Tensor loss = run_closure(closure);
  step();
  return loss;
}

void Optimizer::step_unless(const OptionalTensor& skip) {
  const Op op("step");
  check_idle();
  const Override stepping(is_stepping_, true);
  const NoGrad no_grad;
  const Uninterrupted whole;
  for (const Tensor& parameter : parameters_) autograd::check_gradient_is_whole(parameter);
  restart_overwritten(parameters_, masters_, std::exchange(masters_are_loaded_, false));
  masters_.resize(parameters_.size());
  std::vector<Updates> groups;
  std::size_t index = 0;
  for (const ParamGroup& group : param_groups()) {
    Updates& updates = groups.emplace_back();
    for (const std::size_t end = index + group.params.size(); index < end; ++index) {
      if (std::optional<Update> found = update_of(index, group.options))
        updates.push_back(std::move(*found));
    }
  }
  update_all(groups, skip);
  for (const Updates& updates : groups) {
    for (const Update& done : updates) {
      const Tensor& parameter = parameters_[done.index];
      if (done.rows.defined()) {
        round_rows_into(parameter, masters_[done.index], done.rows, done.parameter);
      } else {
        round_into(parameter, done.parameter);
      }
    }
  }
}

std::optional<Optimizer::Update> Optimizer::update_of(std::size_t index,
                                                      const ParamGroupOptions& options) {
  const Tensor& parameter = parameters_[index];
  Tensor& master = masters_[index];
  const std::optional<autograd::Rows> rows = autograd::gradient_rows(parameter);
  const bool by_rows = rows && takes_rows(parameter, options);
  const Tensor grad = by_rows ? rows->values : parameter.grad();
  if (!grad.defined()) return {};
  check_writable(parameter);
  const Tensor stepped =
      by_rows ? stepped_rows(parameter, rows->indices, master) : stepped_tensor(parameter, master);
  Update made{index, stepped, with_strides(grad, stepped.strides())};
  if (by_rows) {
    made.rows = rows->indices;
    made.table = master.defined() ? master : parameter;
  }
  return made;
}

bool Optimizer::takes_rows(const Tensor& /*parameter*/,
                           const ParamGroupOptions& /*options*/) const {
  return false;
}

void Optimizer::check_new_group(const std::vector<Tensor>& /*parameters*/) const {}

void Optimizer::check_idle() const {
  if (is_stepping_) fail(ErrorKind::Value, "the optimizer is in the middle of a step");
}

void Optimizer::update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) {
  refuse_in_capture("the step of an optimizer whose rate and state are on the host");
  if (skip.defined() && skip.item<bool>()) return;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const Update& each : groups[i]) {
      update(each.index, each.parameter, to(each.grad, each.parameter.dtype()),
             param_groups()[i].options);
    }
  }
}

}  // namespace wick::optim
