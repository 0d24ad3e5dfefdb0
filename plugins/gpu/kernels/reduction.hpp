// A deterministic parallel reduction, in one or two passes. Each thread accumulates its elements in
// a strided loop, and its team, which is one thread, a warp or a thread block, merges the threads'
// states in a tree. If there are too few outputs to fill the GPU, each is split among several
// teams, and a second launch merges their partial results. The split depends only on shapes and
// strides, and there are no atomics, so every run gives the same bits.
//
// A reducer defines what is computed:
//
//   State                            a partial result; State{} is that of no elements
//   line(output)                     locates the elements of one output
//   add(state, line, first, count)   adds a run of those elements to a state
//   static merge(a, b)               combines two states
//   finish(output, line, state)      writes the result
#pragma once

#include <algorithm>

#include "gpu/kernels/elements.hpp"

namespace wick::gpu {

/// The sums of float32 runs are accumulated in float64, at one slow addition for each run.
template <class T>
using Wide = std::conditional_t<std::same_as<T, float>, double, T>;

/// In the first pass, each team reduces one part of one output. In the second, `merges` is set, and
/// each team merges one output's `partials`.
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

/// The size of a team for this many steps: a thread, a warp, or a thread block once each of its
/// threads would get two steps.
inline int lanes_for(int64_t steps) {
  if (steps < 8) return 1;
  return steps < 2 * kBlockThreads ? kWarpThreads : kBlockThreads;
}

/// `along_memory` says that the reduced axis is the inner one in memory. A team's loads then
/// coalesce. Otherwise each output gets single threads, whose loads coalesce across outputs.
template <class T, class Reducer>
void reduce(Queue& queue, const Reducer& reducer, int64_t outputs, int64_t length,
            bool along_memory) {
  // This many threads fill a large GPU.
  constexpr int64_t kThreads = 1 << 18;
  // Up to this many elements, a second launch costs more than uncoalesced reads do.
  constexpr int64_t kSmall = 1 << 16;
  // An output is split only so far that each thread still has this many runs.
  constexpr int64_t kLeastRuns = 4;

  const int64_t runs = ceil_div(length, kRun<T>);
  const bool small = outputs * length <= kSmall;
  const int lanes = along_memory || small ? lanes_for(runs) : 1;
  const int64_t most_parts = small ? 1 : std::max<int64_t>(runs / (lanes * kLeastRuns), 1);
  const int64_t parts = std::clamp<int64_t>(kThreads / (outputs * lanes), 1, most_parts);

  ReductionPass<T, Reducer> pass{.reducer = reducer,
                                 .outputs = outputs,
                                 .length = length,
                                 .parts = parts,
                                 .partials = nullptr,
                                 .merges = false};
  if (parts > 1) pass.partials = queue.scratch<typename Reducer::State>(outputs * parts);
  launch_teams(queue, outputs * parts, lanes, pass);
  if (parts == 1) return;
  pass.merges = true;
  launch_teams(queue, outputs, lanes_for(parts), pass);
}

}  // namespace wick::gpu
