#include "optim/groups.hpp"

#include <algorithm>
#include <string_view>

#include "base/fail.hpp"
#include "tensor/capture.hpp"

namespace wick {

const std::shared_ptr<std::vector<optim::ParamGroup>>& detail::OptimizerAccess::shared_groups(
    const optim::Optimizer& optimizer) {
  if (!optimizer.groups_) fail(ErrorKind::Value, "the optimizer has been moved from");
  return optimizer.groups_;
}

namespace optim {
namespace {

using Betas = std::array<double, 2>;
using Coefficients = std::array<double, 3>;

/// Calls `visit(name, member)` with a pointer to each member of the options.
template <class Visit>
void for_each_option(const Visit& visit) {
  using Options = ParamGroupOptions;
  visit("lr", &Options::lr);
  visit("momentum", &Options::momentum);
  visit("dampening", &Options::dampening);
  visit("betas", &Options::betas);
  visit("alpha", &Options::alpha);
  visit("lr_decay", &Options::lr_decay);
  visit("eps", &Options::eps);
  visit("weight_decay", &Options::weight_decay);
  visit("initial_accumulator_value", &Options::initial_accumulator_value);
  visit("nesterov", &Options::nesterov);
  visit("amsgrad", &Options::amsgrad);
  visit("centered", &Options::centered);
  visit("maximize", &Options::maximize);
  visit("decoupled_weight_decay", &Options::decoupled_weight_decay);
  visit("momentum_decay", &Options::momentum_decay);
  visit("rho", &Options::rho);
  visit("beta2_decay", &Options::beta2_decay);
  visit("eps1", &Options::eps1);
  visit("eps2", &Options::eps2);
  visit("d", &Options::d);
  visit("ns_coefficients", &Options::ns_coefficients);
  visit("ns_steps", &Options::ns_steps);
  visit("adjust_lr_fn", &Options::adjust_lr_fn);
}

void check_option(const char* name, double value) {
  const auto require = [&](bool holds, const char* range) {
    if (!holds) fail(ErrorKind::Value, "{} must be {}, not {}", name, range, value);
  };
  const std::string_view option = name;
  if (option == "rho") {
    require(value >= 0 && value <= 1, "from 0 to 1");
  } else if (option == "beta2_decay") {
    require(value <= 0, "0 or less");
  } else if (option == "d") {
    require(value >= 1, "1 or more");
  } else if (option != "eps1" || !std::isnan(value)) {
    // An eps1 of NaN stands for the machine epsilon.
    check_range(name, value);
  }
}
void check_option(const char* name, int64_t steps) {
  check_range(name, static_cast<double>(steps), 100);
}
void check_option(const char* /*name*/, AdjustLR /*value*/) {}
void check_option(const char* name, const Coefficients& coefficients) {
  for (const double each : coefficients) {
    if (!std::isfinite(each)) fail(ErrorKind::Value, "{} must be finite, not {}", name, each);
  }
}
void check_option(const char* /*name*/, bool /*value*/) {}
void check_option(const char* /*name*/, const Betas& betas) {
  for (const double beta : betas) check_range("a beta", beta, 1);
}

void check_ranges(const ParamGroupOptions& options) {
  for_each_option([&](const char* name, auto member) {
    if (options.*member) check_option(name, *(options.*member));
  });
}

Tensor entry_for(const Scalar& value) { return state_number(value); }
Tensor entry_for(AdjustLR value) { return state_number(static_cast<int64_t>(value)); }
template <std::size_t Count>
Tensor entry_for(const std::array<double, Count>& values) {
  return state_numbers({values.begin(), values.end()});
}

void read_option(StateReader& reader, const std::string& name, double& value) {
  value = reader.number(name);
}
void read_option(StateReader& reader, const std::string& name, bool& value) {
  value = reader.flag(name);
}
void read_option(StateReader& reader, const std::string& name, int64_t& value) {
  value = reader.count(name);
}
void read_option(StateReader& reader, const std::string& name, AdjustLR& value) {
  const int64_t code = reader.count(name);
  if (code > static_cast<int64_t>(AdjustLR::SpectralUnclamped))
    fail(ErrorKind::Value, R"("{}" must be 0, 1 or 2, not {})", name, code);
  value = static_cast<AdjustLR>(code);
}
template <std::size_t Count>
void read_option(StateReader& reader, const std::string& name, std::array<double, Count>& values) {
  std::ranges::copy(reader.numbers(name, Count), values.begin());
}

std::string prefix_of(std::size_t group) { return text("param_groups.{}.", group); }

}  // namespace

void check_range(const char* name, double value, double below) {
  if (!(value >= 0 && value < below))
    fail(ErrorKind::Value, "{} must be in [0, {}), not {}", name, below, value);
}

void check_new_options(const ParamGroupOptions& options) {
  if (!options.lr) fail(ErrorKind::Value, "lr is missing from the options");
  check_ranges(options);
  const double momentum = options.momentum.value_or(0);
  const double dampening = options.dampening.value_or(0);
  // Muon has `nesterov` on by default, and takes any momentum with it.
  const bool is_muon = options.ns_steps.has_value();
  if (options.nesterov.value_or(false) && !is_muon && (momentum == 0 || dampening != 0)) {
    fail(ErrorKind::Value, "nesterov needs a momentum and no dampening, but they are {} and {}",
         momentum, dampening);
  }
}

const ParamGroupOptions& checked_for(const char* name, const ParamGroupOptions& options) {
  const Op op(name);
  check_new_options(options);
  return options;  // NOLINT(bugprone-return-const-ref-from-parameter): used within one expression
}

ParamGroupOptions overridden(ParamGroupOptions defaults, const ParamGroupOptions& given) {
  for_each_option([&](const char* name, auto member) {
    if (!(given.*member)) return;
    if (!(defaults.*member)) fail(ErrorKind::Value, "this optimizer has no option {}", name);
    defaults.*member = given.*member;
  });
  return defaults;
}

std::optional<double> momentum_of(const ParamGroupOptions& options) {
  return options.betas ? (*options.betas)[0] : options.momentum;
}

void change_rates(std::vector<ParamGroup>& groups, const std::vector<RateChange>& changes) {
  refuse_in_capture("a schedule's step, or another change to an optimizer's rates");
  std::vector<ParamGroupOptions> changed;
  for (const auto& [group, lr, momentum] : changes) {
    ParamGroupOptions& options = changed.emplace_back(groups[group].options);
    options.lr = lr;
    if (momentum && !momentum_of(options)) fail(ErrorKind::Value, "this optimizer has no momentum");
    if (momentum) (options.betas ? (*options.betas)[0] : *options.momentum) = *momentum;
    check_ranges(options);
  }
  for (std::size_t i = 0; i < changes.size(); ++i) groups[changes[i].group].options = changed[i];
}

void write_groups(const std::vector<ParamGroup>& groups, StateDict& state) {
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::string prefix = prefix_of(i);
    const ParamGroup& group = groups[i];
    state.set(prefix + "param_count", state_number(group.params.size()));
    for_each_option([&](const char* name, auto member) {
      if (group.options.*member) state.set(prefix + name, entry_for(*(group.options.*member)));
    });
    if (group.initial_lr) state.set(prefix + "initial_lr", state_number(*group.initial_lr));
  }
}

std::vector<ParamGroup> read_groups(std::vector<ParamGroup> groups, StateReader& reader) {
  refuse_in_capture("the loading of a state");
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const std::string prefix = prefix_of(i);
    ParamGroup& group = groups[i];
    const int64_t count = reader.count(prefix + "param_count");
    if (count != std::ssize(group.params)) {
      fail(ErrorKind::Value, "group {} has {} parameters in the state but {} in the optimizer", i,
           count, group.params.size());
    }
    for_each_option([&](const char* name, auto member) {
      if (group.options.*member) read_option(reader, prefix + name, *(group.options.*member));
    });
    check_ranges(group.options);
    if (!reader.has(prefix + "initial_lr")) continue;
    group.initial_lr = reader.number(prefix + "initial_lr");
    check_range("initial_lr", *group.initial_lr);
  }
  return groups;
}

}  // namespace optim
}  // namespace wick
