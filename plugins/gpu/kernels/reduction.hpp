// How any reduction is shared out. A reducer says what is computed:
//
//   State                                 what a thread carries; State{} is that of no elements
//   Line line(output)                     where an output's elements are
//   add(state, line, first, count)        takes in a run of them
//   static State merge(a, b)
//   finish(output, line, state)
//
// The cut follows from the shape alone and nothing is atomic, so each run gives the same bits.
#pragma once

#include <algorithm>

#include "gpu/kernels/elements.hpp"

namespace wick::gpu {

/// Sums of float32 runs are carried in float64, which takes one slow addition for each run.
template <class T>
using Wide = std::conditional_t<std::same_as<T, float>, double, T>;

/// A team for each part of each output. A second pass over `partials` merges the parts.
template <class T, class Reducer>
struct ReductionPass {
  using State = typename Reducer::State;

  [[nodiscard]] WICK_DEVICE State gather(int64_t team, int lane, int lanes) const {
    const int64_t part = team / outputs;
    const int64_t output = team - part * outputs;
    State state{};
    if (merges) {
      for (int64_t i = lane; i < parts; i += lanes) {
        state = merge(state, partials[i * outputs + output]);
      }
      return state;
    }
    const auto line = reducer.line(output);
    for (int64_t at = (part * lanes + lane) * kRun<T>; at < length; at += parts * lanes * kRun<T>) {
      reducer.add(state, line, at, run_length<T>(length - at));
    }
    return state;
  }

  WICK_DEVICE static State merge(const State& a, const State& b) { return Reducer::merge(a, b); }

  WICK_DEVICE void finish(int64_t team, int lane, int /*lanes*/, const State& total) const {
    if (lane != 0) return;
    if (merges || parts == 1) {
      reducer.finish(team, reducer.line(team), total);
    } else {
      partials[team] = total;
    }
  }

  Reducer reducer;
  int64_t outputs;
  int64_t length;
  int64_t parts;
  State* partials;
  bool merges;
};

/// The lanes of a team that has this many steps to take.
inline int lanes_for(int64_t steps) {
  if (steps < 8) return 1;
  return steps < 2 * kBlockThreads ? kWarpThreads : kBlockThreads;
}

/// `along_memory` says that an output's elements are closer to each other than to the next one's.
template <class T, class Reducer>
void reduce(Queue& queue, const Reducer& reducer, int64_t outputs, int64_t length,
            bool along_memory) {
  // Enough threads to fill a large GPU, and the size below which a second launch costs more than
  // scattered reads do.
  constexpr int64_t kThreads = 1 << 18;
  constexpr int64_t kSmall = 1 << 16;
  constexpr int64_t kLeastRuns = 4;

  const int64_t runs = ceil_div(length, kRun<T>);
  const bool small = outputs * length <= kSmall;
  const int lanes = along_memory || small ? lanes_for(runs) : 1;
  const int64_t most_parts = small ? 1 : std::max<int64_t>(runs / (lanes * kLeastRuns), 1);
  const int64_t parts = std::clamp<int64_t>(kThreads / (outputs * lanes), 1, most_parts);

  ReductionPass<T, Reducer> pass{reducer, outputs, length, parts, nullptr, false};
  if (parts > 1) pass.partials = queue.scratch<typename Reducer::State>(outputs * parts);
  launch_teams(queue, outputs * parts, lanes, pass);
  if (parts == 1) return;
  pass.merges = true;
  launch_teams(queue, outputs, lanes_for(parts), pass);
}

}  // namespace wick::gpu
