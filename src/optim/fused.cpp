// The fused step and the state of the built-in optimizers. A parameter's buffers and step count are
// on its own device, so that a step never synchronises with the host.
#include <wick/optim.hpp>

#include <bit>

#include "ops/op.hpp"
#include "optim/groups.hpp"
#include "optim/masters.hpp"
#include "optim/runs.hpp"
#include "optim/update_rule.hpp"
#include "tensor/capture.hpp"

namespace wick::detail {
namespace {

using kernel::Step;
using optim::ParamGroup;
using optim::ParamGroupOptions;
using optim::state_prefix;

/// The indices of the step kernel's state buffers.
enum Buffer : std::uint8_t { kMomenta, kSquares, kThird };

struct ParameterState {
  std::array<Tensor, Step::kBuffers> buffers;
  Tensor count;
  /// The running product of the momentum factors, which only NAdam uses.
  Tensor momentum_product;
};

kernel::Rates rates_of(const ParamGroupOptions& options) {
  return {*options.lr, optim::momentum_of(options).value_or(0)};
}

Step step_of(const UpdateRule& rule, const ParamGroupOptions& options) {
  return {.rule = rule.kernel,
          .rates = rates_of(options),
          .weight_decay = *options.weight_decay,
          .maximize = *options.maximize,
          .eps = options.eps.value_or(0),
          .smoothing = options.betas ? (*options.betas)[1] : options.alpha.value_or(0),
          .decoupled_weight_decay =
              options.decoupled_weight_decay.value_or(rule.decouples_weight_decay),
          .lr_decay = options.lr_decay.value_or(0),
          .dampening = options.dampening.value_or(0),
          .nesterov = options.nesterov.value_or(false),
          .momentum_decay = options.momentum_decay.value_or(0)};
}

bool uses(int buffer, const UpdateRule& rule, const ParamGroupOptions& options) {
  if (rule.buffers[buffer] == nullptr) return false;
  // A rule with an optional momentum keeps no buffer while that is 0.
  if (buffer == kMomenta) return options.momentum != 0.0;
  return buffer == kSquares || options.amsgrad.value_or(false) || options.centered.value_or(false);
}

/// Resets a state buffer to its initial value.
void restart(const Tensor& buffer, const ParamGroupOptions& options) {
  fill_(real_run(buffer), options.initial_accumulator_value.value_or(0));
}

/// Creates a parameter's state on first use, and keeps it on the parameter's device and dtype.
void prepare(const UpdateRule& rule, ParameterState& kept, const Tensor& parameter,
             const ParamGroupOptions& options) {
  const OutsideCapture once;
  bool counts = false;
  for (int i = 0; i < Step::kBuffers; ++i) {
    if (!uses(i, rule, options)) continue;
    Tensor& buffer = kept.buffers[i];
    if (!buffer.defined()) {
      const Tensor fresh = empty_like(parameter);
      restart(fresh, options);
      buffer = fresh;
    }
    buffer = with_strides(to(buffer, parameter.device(), parameter.dtype()), parameter.strides());
    counts = true;
  }
  if (counts) kept.count = to(kept.count.defined() ? kept.count : full({}, 0), parameter.device());
  if (rule.kernel == Step::Rule::NAdam) {
    Tensor& product = kept.momentum_product;
    product = to(product.defined() ? product : optim::state_number(1.0), parameter.device());
  }
}

void add_outputs(const UpdateRule& rule, std::vector<Tensor>& outputs, const Tensor& parameter,
                 const ParameterState& kept, const ParamGroupOptions& options) {
  outputs.push_back(real_run(parameter));
  bool counts = false;
  for (int i = 0; i < Step::kBuffers; ++i) {
    outputs.push_back(uses(i, rule, options) ? real_run(kept.buffers[i]) : Tensor());
    counts = counts || uses(i, rule, options);
  }
  outputs.push_back(kept.momentum_product);
  outputs.push_back(counts ? kept.count : Tensor());
}

/// Returns `kept` with a copy of some rows of its squares. A step by rows uses no other buffer.
ParameterState gathered(ParameterState kept, const Tensor& rows) {
  Tensor& squares = kept.buffers[kSquares];
  if (squares.defined()) squares = contiguous(index_select(squares, 0, rows));
  return kept;
}

void scatter_back(const ParameterState& kept, const ParameterState& part, const Tensor& rows) {
  const Tensor& squares = kept.buffers[kSquares];
  if (squares.defined()) index_copy_(squares, 0, rows, part.buffers[kSquares]);
}

/// A step with no rows launches no kernel, but still counts towards the decay of Adagrad's rate.
void count_empty_step(const Tensor& count, const OptionalTensor& skip) {
  if (!count.defined()) return;
  skip.defined() ? add_(count, logical_not(to(skip, count.device()))) : add_(count, 1);
}

/// Returns the current learning rate and momentum for a replay of a captured step. It throws if any
/// other option has changed since the capture.
Capture::Live live_rates(const UpdateRule& rule, ParamGroupOptions captured,
                         const ParamGroupOptions& now) {
  if (uses(kMomenta, rule, now) && !uses(kMomenta, rule, captured)) {
    fail(ErrorKind::Value, "the optimizer had no momentum when it was captured: capture again");
  }
  captured.lr = now.lr;
  captured.momentum = now.momentum;
  if (now.betas) (*captured.betas)[0] = (*now.betas)[0];
  if (captured != now) {
    fail(ErrorKind::Value, "the optimizer had other options when it was captured: capture again");
  }
  return std::bit_cast<Capture::Live>(rates_of(now));
}

/// Reads one parameter's state from a state dict. It is empty if the parameter has never stepped.
ParameterState read_state(const UpdateRule& rule, optim::StateReader& reader,
                          const std::string& prefix, const Tensor& parameter,
                          const ParamGroupOptions& options) {
  ParameterState given;
  if (!reader.has(prefix + "step")) return given;
  const int64_t steps = reader.count(prefix + "step");
  given.count = optim::state_number(steps);
  if (rule.kernel == Step::Rule::NAdam) {
    const double product = reader.number(prefix + "mu_product");
    if (!(product >= 0 && product <= 1))
      fail(ErrorKind::Value, R"("{}mu_product" must be from 0 to 1, not {})", prefix, product);
    given.momentum_product = optim::state_number(product);
  }
  for (int i = 0; i < Step::kBuffers; ++i) {
    const char* name = rule.buffers[i];
    if (name == nullptr) continue;
    // RMSprop's momentum buffer is optional, because momentum may have been enabled after its last
    // step.
    const bool needed = steps > 0 && uses(i, rule, options) &&
                        !(i == kMomenta && rule.kernel == Step::Rule::RmsProp);
    if (needed || reader.has(prefix + name))
      given.buffers[i] = reader.tensor(prefix + name, parameter.shape(), parameter.dtype());
  }
  return given;
}

/// Returns `kept` with memory allocated for each tensor that `given` has.
ParameterState with_room(ParameterState kept, const ParameterState& given,
                         const Tensor& parameter) {
  if (given.count.defined() && !kept.count.defined())
    kept.count = allocate({}, DType::Int64, parameter.device());
  if (given.momentum_product.defined() && !kept.momentum_product.defined())
    kept.momentum_product = allocate({}, DType::Float64, parameter.device());
  for (int i = 0; i < Step::kBuffers; ++i) {
    Tensor& buffer = kept.buffers[i];
    const DType dtype = optim::stepped_dtype(parameter);
    const bool fits = buffer.defined() && buffer.dtype() == dtype;
    if (given.buffers[i].defined() && !fits) buffer = empty_like(parameter, {dtype});
  }
  return kept;
}

/// Copies `given` into `kept` in place, so that a captured GPU graph continues from the new state.
void overwrite(const ParameterState& kept, const ParameterState& given,
               const ParamGroupOptions& options) {
  if (kept.count.defined())
    given.count.defined() ? copy_(kept.count, given.count) : zero_(kept.count);
  if (const Tensor& product = kept.momentum_product; product.defined())
    given.momentum_product.defined() ? copy_(product, given.momentum_product) : fill_(product, 1);
  for (int i = 0; i < Step::kBuffers; ++i) {
    if (given.buffers[i].defined()) {
      if (!is_same_view(kept.buffers[i], given.buffers[i]))
        copy_(kept.buffers[i], given.buffers[i]);
    } else if (kept.buffers[i].defined()) {
      restart(kept.buffers[i], options);
    }
  }
}

}  // namespace

struct FusedState {
  const UpdateRule& rule;
  /// The state of each parameter, by index. It is filled in as parameters take their first step.
  std::vector<ParameterState> kept = {};
};

FusedOptimizer::FusedOptimizer(const UpdateRule& rule, std::vector<Tensor> parameters,
                               const ParamGroupOptions& defaults)
    : Optimizer(std::move(parameters), optim::checked_for(rule.name, defaults)),
      state_(std::make_shared<FusedState>(FusedState{rule})) {}

void FusedOptimizer::update(std::size_t index, const Tensor& parameter, const Tensor& grad,
                            const ParamGroupOptions& options) {
  state_->kept.resize(parameters().size());
  if (parameter.numel() > 0) prepare(state_->rule, state_->kept[index], parameter, options);
  update_group({{index, parameter, grad}}, options, {}, {});
}

void FusedOptimizer::update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) {
  // All state is allocated before any update, so that running out of memory changes no weight.
  state_->kept.resize(parameters().size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const Update& update : groups[i]) {
      if (update.whole().numel() > 0)
        prepare(state_->rule, state_->kept[update.index], update.whole(),
                param_groups()[i].options);
    }
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const ParamGroupOptions& options = param_groups()[i].options;
    Tensor rates;
    if (Capture* capture = thread_state().capture) {
      rates = capture->live([&rule = state_->rule, options, all = groups_, i] {
        return live_rates(rule, options, (*all)[i].options);
      });
    }
    update_group(groups[i], options, skip, rates);
  }
}

bool FusedOptimizer::takes_rows(const Tensor& parameter, const ParamGroupOptions& options) const {
  // Momentum, weight decay and decaying averages change a row even if its gradient is 0.
  const Step::Rule rule = state_->rule.kernel;
  return (rule == Step::Rule::Adagrad || (rule == Step::Rule::Sgd && options.momentum == 0.0)) &&
         options.weight_decay == 0.0 && is_dense(parameter);
}

void FusedOptimizer::update_group(const Updates& updates, const ParamGroupOptions& options,
                                  const OptionalTensor& skip, const OptionalTensor& rates) {
  const kernel::Kernel step = step_of(state_->rule, options);
  optim::for_each_run(updates, &Update::parameter, [&](std::span<const Update> run) {
    std::vector<Tensor> outputs;
    std::vector<Tensor> inputs;
    outputs.reserve(run.size() * Step::kOutputs);
    inputs.reserve(run.size() + 2);
    std::vector<std::pair<const Update*, ParameterState>> parts;
    for (const Update& each : run) {
      const ParameterState& kept = state_->kept[each.index];
      const bool by_rows = each.rows.defined();
      if (each.parameter.numel() == 0) {
        if (by_rows) count_empty_step(kept.count, skip);
        continue;
      }
      if (by_rows) parts.emplace_back(&each, gathered(kept, each.rows));
      add_outputs(state_->rule, outputs, each.parameter, by_rows ? parts.back().second : kept,
                  options);
      inputs.push_back(real_run(to(each.grad, each.parameter.dtype())));
    }
    if (inputs.empty()) return;
    inputs.push_back(skip.defined() ? to(skip, inputs[0].device()) : Tensor());
    inputs.push_back(rates);
    launch_lists(step, outputs, inputs);
    for (const auto& [each, part] : parts)
      scatter_back(state_->kept[each->index], part, each->rows);
  });
}

StateDict FusedOptimizer::state_dict() const {
  StateDict state = Optimizer::state_dict();
  for (std::size_t index = 0; index < state_->kept.size(); ++index) {
    const ParameterState& kept = state_->kept[index];
    if (!kept.count.defined()) continue;
    state.set(state_prefix(index) + "step", alias(kept.count));
    if (kept.momentum_product.defined())
      state.set(state_prefix(index) + "mu_product", alias(kept.momentum_product));
    for (int i = 0; i < Step::kBuffers; ++i) {
      if (kept.buffers[i].defined())
        state.set(state_prefix(index) + state_->rule.buffers[i], alias(kept.buffers[i]));
    }
  }
  return state;
}

void FusedOptimizer::load_state_dict(const StateDict& state) {
  const Op op("load_state_dict");
  const NoGrad no_grad;
  const Uninterrupted whole;
  optim::StateReader reader(state, "the optimizer");
  std::vector<ParamGroup> groups = optim::read_groups(param_groups(), reader);
  std::vector<ParameterState> given;
  std::vector<const ParamGroupOptions*> options;
  for (const ParamGroup& group : groups) {
    for (const Tensor& parameter : group.params) {
      given.push_back(
          read_state(state_->rule, reader, state_prefix(given.size()), parameter, group.options));
      options.push_back(&group.options);
    }
  }
  optim::LoadedMasters masters(reader, parameters_, masters_);
  reader.finish();

  std::vector<ParameterState> kept = state_->kept;
  kept.resize(given.size());
  for (std::size_t i = 0; i < kept.size(); ++i)
    kept[i] = with_room(kept[i], given[i], parameters_[i]);
  for (std::size_t i = 0; i < kept.size(); ++i) overwrite(kept[i], given[i], *options[i]);
  masters.commit(masters_);
  masters_are_loaded_ = true;
  state_->kept = std::move(kept);
  *groups_ = std::move(groups);
}

}  // namespace wick::detail
