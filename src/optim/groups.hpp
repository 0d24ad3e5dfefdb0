// The options of parameter groups: their checks, and their part of an optimizer's state.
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

/// `defaults`, with what is `given` in their place. An option that they lack is an error.
ParamGroupOptions overridden(ParamGroupOptions defaults, const ParamGroupOptions& given);

/// The momentum, or Adam's first beta.
std::optional<double> momentum_of(const ParamGroupOptions& options);

/// What a schedule changes in a group. With no momentum, the group keeps its own.
struct RateChange {
  std::size_t group;
  double lr;
  std::optional<double> momentum = {};
};

/// Makes all of the changes, or throws and makes none.
void change_rates(std::vector<ParamGroup>& groups, const std::vector<RateChange>& changes);

void write_groups(const std::vector<ParamGroup>& groups, StateDict& state);
/// `groups`, with the options that the state gives them.
std::vector<ParamGroup> read_groups(std::vector<ParamGroup> groups, StateReader& reader);

}  // namespace wick::optim
