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

/// The groups of a schedule's optimizer, wherever that has moved. It throws if that is gone.
std::shared_ptr<Groups> live(const std::weak_ptr<Groups>& groups);

void check_at_least(const char* name, int64_t value, int64_t least);

/// Throws unless a list of `count` is for all of the optimizer's groups, or for each.
void check_group_count(const char* name, std::size_t count, const Optimizer& optimizer);
/// The same, and each value must be in [0, infinity).
void check_per_group(const char* name, const Floats& given, const Optimizer& optimizer);

/// A group's item of such a list.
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

/// From 1 to 0, as `done` goes from 0 to 1.
inline double cosine_fall(double done) { return (1 + std::cos(std::numbers::pi * done)) / 2; }

/// The groups' rates as a part of a schedule's state, whose names start with `prefix`.
void write_rates(const Groups& groups, const std::string& prefix, StateDict& state);
std::vector<RateChange> read_rates(const Groups& groups, const std::string& prefix,
                                   StateReader& reader);

}  // namespace wick::optim
