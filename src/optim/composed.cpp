// The state of the optimizers whose step is written in ops. Step counts are on the host.
#include <algorithm>

#include "ops/positions.hpp"
#include "optim/composed_rule.hpp"
#include "optim/groups.hpp"
#include "optim/masters.hpp"
#include "tensor/capture.hpp"

namespace wick::detail {
namespace {

void check_parameter(const ComposedRule& rule, const Tensor& parameter) {
  if (rule.complex == ComposedRule::Complex::Refused && is_complex(parameter.dtype()))
    fail(ErrorKind::DType, "{} takes real parameters, not {}", rule.name, parameter.dtype());
  if (rule.needs_matrices && parameter.dim() != 2) {
    fail(ErrorKind::Shape, "{} takes only 2-d parameters, not {}: give that to another optimizer",
         rule.name, parameter.shape());
  }
}

}  // namespace

ComposedRule::Buffers like_the_parameter(std::vector<std::string> names) {
  return [names = std::move(names)](const Shape& parameter) {
    std::vector<ComposedRule::Buffer> buffers;
    for (const std::string& name : names) buffers.push_back({name, parameter});
    return buffers;
  };
}

ComposedOptimizer::ComposedOptimizer(ComposedRule rule, std::vector<Tensor> parameters,
                                     const optim::ParamGroupOptions& defaults)
    : Optimizer(std::move(parameters), optim::checked_for(rule.name, defaults)),
      rule_(std::make_shared<const ComposedRule>(std::move(rule))) {
  const Op op("Optimizer");
  ComposedOptimizer::check_new_group(parameters_);
}

void ComposedOptimizer::check_new_group(const std::vector<Tensor>& parameters) const {
  for (const Tensor& parameter : parameters) check_parameter(*rule_, parameter);
}

bool ComposedOptimizer::takes_rows(const Tensor& /*parameter*/,
                                   const optim::ParamGroupOptions& /*options*/) const {
  return rule_->is_sparse;
}

void ComposedOptimizer::prepare(const Update& update) {
  const Tensor& whole = update.whole();
  check_parameter(*rule_, whole);
  if (rule_->is_sparse && whole.dim() != 2) {
    fail(ErrorKind::Shape,
         "{} takes only embedding tables, but parameter {} is {}: give that to Adam", rule_->name,
         update.index, whole.shape());
  }
  std::vector<Tensor>& kept = states_[update.index].buffers;
  if (kept.empty()) {
    std::vector<Tensor> fresh;
    for (const auto& [name, shape] : rule_->buffers(whole.shape()))
      fresh.push_back(shape == whole.shape() ? zeros_like(whole) : zeros_for(shape, whole));
    kept = std::move(fresh);
  }
  for (Tensor& buffer : kept) buffer = to(buffer, whole.device(), whole.dtype());
}

void ComposedOptimizer::update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) {
  refuse_in_capture("the step of an optimizer whose rate and state are on the host");
  if (skip.defined() && skip.item<bool>()) return;
  // All parameters are checked, and all state is allocated, before any weight changes.
  states_.resize(parameters_.size());
  for (const Updates& updates : groups) {
    for (const Update& each : updates) prepare(each);
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const optim::ParamGroupOptions options = param_groups()[i].options;
    for (const Update& each : groups[i]) {
      if (rule_->is_sparse) {
        update_rows(each, options);
      } else {
        update(each.index, each.parameter, to(each.grad, each.parameter.dtype()), options);
      }
    }
  }
}

void ComposedOptimizer::update(std::size_t index, const Tensor& parameter, const Tensor& grad,
                               const optim::ParamGroupOptions& options) {
  State& state = states_[index];
  ComposedRule::Step step{parameter, options.maximize.value_or(false) ? -grad : grad, state.buffers,
                          state.steps + 1, options};
  if (is_complex(parameter.dtype()) && rule_->complex == ComposedRule::Complex::AsPairs) {
    step.parameter = view_as_real(step.parameter);
    step.grad = view_as_real(step.grad);
    for (Tensor& buffer : step.buffers) buffer = view_as_real(buffer);
  }
  if (parameter.numel() > 0) rule_->update(step);
  ++state.steps;
}

void ComposedOptimizer::update_rows(const Update& update, const optim::ParamGroupOptions& options) {
  // Once a gradient has become dense, only its values can tell which rows were looked up.
  const bool is_gathered = update.rows.defined();
  const Tensor rows = is_gathered ? update.rows : true_positions(any(update.grad != 0, 1));
  const auto rows_of = [&](const Tensor& x) { return is_gathered ? x : index_select(x, 0, rows); };
  const Tensor grad = to(rows_of(update.grad), update.parameter.dtype());
  State& state = states_[update.index];
  ComposedRule::Step step{
      rows_of(update.parameter), *options.maximize ? -grad : grad, {}, state.steps + 1, options};
  for (const Tensor& buffer : state.buffers) step.buffers.push_back(index_select(buffer, 0, rows));
  rule_->update(step);
  for (std::size_t i = 0; i < step.buffers.size(); ++i)
    index_copy_(state.buffers[i], 0, rows, step.buffers[i]);
  if (!is_gathered) index_copy_(update.parameter, 0, rows, step.parameter);
  ++state.steps;
}

StateDict ComposedOptimizer::state_dict() const {
  StateDict state = Optimizer::state_dict();
  for (std::size_t index = 0; index < states_.size(); ++index) {
    const auto& [steps, buffers] = states_[index];
    if (steps == 0 && buffers.empty()) continue;
    const std::string prefix = optim::state_prefix(index);
    state.set(prefix + "step", optim::state_number(steps));
    const auto described = rule_->buffers(parameters_[index].shape());
    for (std::size_t i = 0; i < buffers.size(); ++i)
      state.set(prefix + described[i].name, alias(buffers[i]));
  }
  return state;
}

void ComposedOptimizer::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  check_idle();
  const NoGrad no_grad;
  const Uninterrupted whole;
  optim::StateReader reader(state, "the optimizer");
  std::vector<optim::ParamGroup> groups = optim::read_groups(param_groups(), reader);
  states_.resize(parameters_.size());
  std::vector<State> loaded(parameters_.size());
  // Buffers that exist are filled in place, so that loading needs no second copy of them.
  std::vector<std::array<Tensor, 2>> copies;
  for (std::size_t index = 0; index < loaded.size(); ++index) {
    const std::string prefix = optim::state_prefix(index);
    if (!reader.has(prefix + "step")) continue;
    loaded[index].steps = reader.count(prefix + "step");
    const Tensor& parameter = parameters_[index];
    const DType dtype = optim::stepped_dtype(parameter);
    const std::vector<Tensor>& kept = states_[index].buffers;
    std::vector<Tensor>& buffers = loaded[index].buffers;
    for (const auto& [name, shape] : rule_->buffers(parameter.shape())) {
      const Tensor given = reader.tensor(prefix + name, shape, dtype);
      const bool fits = !kept.empty() && kept[buffers.size()].dtype() == dtype;
      buffers.push_back(fits ? kept[buffers.size()] : allocate(shape, dtype, parameter.device()));
      if (!is_same_view(buffers.back(), given)) copies.push_back({buffers.back(), given});
    }
  }
  optim::LoadedMasters masters(reader, parameters_, masters_);
  reader.finish();

  for (const auto& [buffer, given] : copies) copy_(buffer, given);
  masters.commit(masters_);
  masters_are_loaded_ = true;
  states_ = std::move(loaded);
  *groups_ = std::move(groups);
}

}  // namespace wick::detail
