// Validates the options of parameter groups, and saves and loads them in a state dict.
#pragma once

#include <wick/optim.hpp>

#include <cmath>

#include "optim/state_reader.hpp"

namespace wick::detail {

struct OptimizerAccess {
  /// Throws if the optimizer has been moved from.
  static const std::shared_ptr<std::vector<optim::ParamGroup>>& shared_groups(
      const optim::Optimizer& optimizer);
  static std::vector<optim::ParamGroup>& groups(const optim::Optimizer& optimizer) {
    return *shared_groups(optimizer);
  }
};

}  // namespace wick::detail

namespace wick::optim {

using detail::OptimizerAccess;

/// Throws unless `value` is in [0, below).
void check_range(const char* name, double value, double below = HUGE_VAL);
/// Checks the options of a group that is being made.
void check_new_options(const ParamGroupOptions& options);
/// Checks the options before the base class does, so that errors carry the optimizer's name.
const ParamGroupOptions& checked_for(const char* name, const ParamGroupOptions& options);

/// Returns `defaults` overridden by `given`. An option that `defaults` lacks is an error.
ParamGroupOptions overridden(ParamGroupOptions defaults, const ParamGroupOptions& given);

/// The momentum, or Adam's first beta.
std::optional<double> momentum_of(const ParamGroupOptions& options);

/// A scheduler's change to one parameter group. If `momentum` is unset, it stays unchanged.
struct RateChange {
  std::size_t group;
  double lr;
  std::optional<double> momentum = {};
};

/// Makes all of the changes, or throws and makes none.
void change_rates(std::vector<ParamGroup>& groups, const std::vector<RateChange>& changes);

void write_groups(const std::vector<ParamGroup>& groups, StateDict& state);
/// Returns `groups` with their options replaced by those in the state dict.
std::vector<ParamGroup> read_groups(std::vector<ParamGroup> groups, StateReader& reader);

}  // namespace wick::optim
