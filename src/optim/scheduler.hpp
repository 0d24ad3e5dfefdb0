// What the definitions of schedules share.
#pragma once

#include <wick/schedules.hpp>

#include <numbers>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "optim/groups.hpp"

namespace wick::optim {

using Query = LRScheduler::Query;
using Rates = LRScheduler::Rates;
using Rule = LRScheduler::Rule;

using Groups = std::vector<ParamGroup>;

/// Returns the parameter groups of a scheduler's optimizer, even if that has been moved. It throws
/// if the optimizer has been destroyed.
std::shared_ptr<Groups> live(const std::weak_ptr<Groups>& groups);

void check_at_least(const char* name, int64_t value, int64_t least);

/// Throws unless `count` is 1 or the number of parameter groups.
void check_group_count(const char* name, std::size_t count, const Optimizer& optimizer);
/// Like `check_group_count`, and also requires each value to be finite and non-negative.
void check_per_group(const char* name, const Floats& given, const Optimizer& optimizer);

/// Returns a group's item from a list that has one item for all groups, or one for each.
template <class T>
const T& for_group(const std::vector<T>& items, std::size_t group) {
  if (items.size() > 1 && group >= items.size()) {
    fail(ErrorKind::Value, "group {} was added after the schedule, which has values for {}", group,
         items.size());
  }
  return items[items.size() > 1 ? group : 0];
}

inline double ratio(int64_t a, int64_t b) {
  return static_cast<double>(a) / static_cast<double>(b);
}

/// Falls from 1 to 0 along half a cosine as `done` goes from 0 to 1.
inline double cosine_fall(double done) { return (1 + std::cos(std::numbers::pi * done)) / 2; }

/// Write and read the groups' learning rates in a scheduler's state dict, under `prefix`.
void write_rates(const Groups& groups, const std::string& prefix, StateDict& state);
std::vector<RateChange> read_rates(const Groups& groups, const std::string& prefix,
                                   StateReader& reader);

}  // namespace wick::optim
