// The step and the state of Wick's own optimizers. A parameter's buffers and its count of steps lie
// on its own device, so that a step never waits for the host.
#include <wick/optim.hpp>

#include <bit>

#include "ops/op.hpp"
#include "optim/groups.hpp"
#include "optim/masters.hpp"
#include "optim/runs.hpp"
#include "tensor/capture.hpp"

namespace wick::detail {
namespace {

using kernel::Step;
using optim::ParamGroup;
using optim::ParamGroupOptions;
using optim::state_prefix;

/// The places of a step's buffers.
enum Buffer : std::uint8_t { kMomenta, kSquares, kThird };

struct Kept {
  std::array<Tensor, Step::kBuffers> buffers;
  Tensor count;
};

Step::Rule rule_of(const ParamGroupOptions& options) {
  if (options.betas) return Step::Rule::Adam;
  if (options.alpha) return Step::Rule::RmsProp;
  return options.lr_decay ? Step::Rule::Adagrad : Step::Rule::Sgd;
}

kernel::Rates rates_of(const ParamGroupOptions& options) {
  return {*options.lr, optim::momentum_of(options).value_or(0)};
}

Step step_of(const ParamGroupOptions& options) {
  return {
      .rule = rule_of(options),
      .rates = rates_of(options),
      .weight_decay = *options.weight_decay,
      .maximize = *options.maximize,
      .eps = options.eps.value_or(0),
      .smoothing = options.betas ? (*options.betas)[1] : options.alpha.value_or(0),
      // AdamW has betas, and no choice.
      .decoupled_weight_decay = options.decoupled_weight_decay.value_or(options.betas.has_value()),
      .lr_decay = options.lr_decay.value_or(0),
      .dampening = options.dampening.value_or(0),
      .nesterov = options.nesterov.value_or(false)};
}

/// PyTorch's name for a buffer, or null if the rule has none there.
const char* name_of(int buffer, Step::Rule rule) {
  using Names = std::array<const char*, Step::kBuffers>;
  switch (rule) {
    case Step::Rule::Sgd: return Names{"momentum_buffer"}[buffer];
    case Step::Rule::Adam: return Names{"exp_avg", "exp_avg_sq", "max_exp_avg_sq"}[buffer];
    case Step::Rule::RmsProp: return Names{"momentum_buffer", "square_avg", "grad_avg"}[buffer];
    default: return Names{nullptr, "sum"}[buffer];
  }
}

bool uses(int buffer, const ParamGroupOptions& options) {
  if (buffer == kMomenta) return options.betas || options.momentum.value_or(0) != 0;
  if (buffer == kSquares) return options.eps.has_value();
  return options.amsgrad.value_or(false) || options.centered.value_or(false);
}

/// Fills a buffer as it is before the first step.
void restart(const Tensor& buffer, const ParamGroupOptions& options) {
  fill_(real_run(buffer), options.initial_accumulator_value.value_or(0));
}

/// State is made on first use, and follows a cast or a move.
void prepare(Kept& kept, const Tensor& parameter, const ParamGroupOptions& options) {
  const OutsideCapture once;
  bool counts = false;
  for (int i = 0; i < Step::kBuffers; ++i) {
    if (!uses(i, options)) continue;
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
}

void add_outputs(std::vector<Tensor>& outputs, const Tensor& parameter, const Kept& kept,
                 const ParamGroupOptions& options) {
  outputs.push_back(real_run(parameter));
  bool counts = false;
  for (int i = 0; i < Step::kBuffers; ++i) {
    outputs.push_back(uses(i, options) ? real_run(kept.buffers[i]) : Tensor());
    counts = counts || uses(i, options);
  }
  outputs.push_back(counts ? kept.count : Tensor());
}

/// The rates for a replay of a step that was captured with other options.
Capture::Live live_rates(ParamGroupOptions captured, const ParamGroupOptions& now) {
  if (uses(kMomenta, now) && !uses(kMomenta, captured)) {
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

/// What a state has for one parameter: nothing, if that has never stepped.
Kept read_kept(optim::StateReader& reader, const std::string& prefix, const Tensor& parameter,
               const ParamGroupOptions& options) {
  Kept given;
  if (!reader.has(prefix + "step")) return given;
  const int64_t steps = reader.count(prefix + "step");
  given.count = optim::state_number(steps);
  for (int i = 0; i < Step::kBuffers; ++i) {
    const char* name = name_of(i, rule_of(options));
    if (name == nullptr) continue;
    // RMSprop counts its steps with or without a momentum, which may have been set since.
    const bool needed = steps > 0 && uses(i, options) && !(i == kMomenta && options.alpha);
    if (needed || reader.has(prefix + name))
      given.buffers[i] = reader.tensor(prefix + name, parameter.shape(), parameter.dtype());
  }
  return given;
}

/// `kept`, with memory for each part that is `given`.
Kept with_room(Kept kept, const Kept& given, const Tensor& parameter) {
  if (given.count.defined() && !kept.count.defined())
    kept.count = allocate({}, DType::Int64, parameter.device());
  for (int i = 0; i < Step::kBuffers; ++i) {
    Tensor& buffer = kept.buffers[i];
    const DType dtype = optim::stepped_dtype(parameter);
    const bool fits = buffer.defined() && buffer.dtype() == dtype;
    if (given.buffers[i].defined() && !fits) buffer = empty_like(parameter, {dtype});
  }
  return kept;
}

/// It writes in place, so that a graph that has captured a step goes on from the new state.
void overwrite(const Kept& kept, const Kept& given, const ParamGroupOptions& options) {
  if (kept.count.defined())
    given.count.defined() ? copy_(kept.count, given.count) : zero_(kept.count);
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
  /// By the parameter's number. It grows as they step.
  std::vector<Kept> kept;
};

FusedOptimizer::FusedOptimizer(std::vector<Tensor> parameters, const ParamGroupOptions& defaults)
    : Optimizer(std::move(parameters), defaults), state_(std::make_shared<FusedState>()) {}

void FusedOptimizer::update(std::size_t index, const Tensor& parameter, const Tensor& grad,
                            const ParamGroupOptions& options) {
  state_->kept.resize(parameters().size());
  if (parameter.numel() > 0) prepare(state_->kept[index], parameter, options);
  update_group({{index, parameter, grad}}, options, {}, {});
}

void FusedOptimizer::update_all(const std::vector<Updates>& groups, const OptionalTensor& skip) {
  // All state comes first, so that running out of memory for it leaves every weight as it was.
  state_->kept.resize(parameters().size());
  for (std::size_t i = 0; i < groups.size(); ++i) {
    for (const Update& update : groups[i]) {
      if (update.parameter.numel() > 0)
        prepare(state_->kept[update.index], update.parameter, param_groups()[i].options);
    }
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const ParamGroupOptions& options = param_groups()[i].options;
    Tensor rates;
    if (Capture* capture = thread_state().capture) {
      rates = capture->live(
          [options, all = groups_, i] { return live_rates(options, (*all)[i].options); });
    }
    update_group(groups[i], options, skip, rates);
  }
}

void FusedOptimizer::update_group(const Updates& updates, const ParamGroupOptions& options,
                                  const OptionalTensor& skip, const OptionalTensor& rates) {
  const kernel::Kernel step = step_of(options);
  optim::for_each_run(updates, &Update::parameter, [&](std::span<const Update> run) {
    std::vector<Tensor> outputs;
    std::vector<Tensor> inputs;
    outputs.reserve(run.size() * Step::kOutputs);
    inputs.reserve(run.size() + 2);
    for (const auto& [index, parameter, grad] : run) {
      if (parameter.numel() == 0) continue;
      add_outputs(outputs, parameter, state_->kept[index], options);
      inputs.push_back(real_run(to(grad, parameter.dtype())));
    }
    if (inputs.empty()) return;
    inputs.push_back(skip.defined() ? to(skip, inputs[0].device()) : Tensor());
    inputs.push_back(rates);
    launch_lists(step, outputs, inputs);
  });
}

StateDict FusedOptimizer::state_dict() const {
  StateDict state = Optimizer::state_dict();
  for (std::size_t index = 0; index < state_->kept.size(); ++index) {
    const Kept& kept = state_->kept[index];
    if (!kept.count.defined()) continue;
    state.set(state_prefix(index) + "step", alias(kept.count));
    for (int i = 0; i < Step::kBuffers; ++i) {
      if (kept.buffers[i].defined())
        state.set(state_prefix(index) + name_of(i, rule_of(defaults_)), alias(kept.buffers[i]));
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
  std::vector<Kept> given;
  std::vector<const ParamGroupOptions*> options;
  for (const ParamGroup& group : groups) {
    for (const Tensor& parameter : group.params) {
      given.push_back(read_kept(reader, state_prefix(given.size()), parameter, group.options));
      options.push_back(&group.options);
    }
  }
  optim::LoadedMasters masters(reader, parameters_, masters_);
  reader.finish();

  std::vector<Kept> kept = state_->kept;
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
