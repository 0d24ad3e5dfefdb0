#pragma once

#include <algorithm>

#include "base/sizes.hpp"

namespace wick::cpu {

/// The threads that this caller may use. It may shape how outputs are shared out, but never the
/// order of additions into one.
int available_threads();

using RangeBody = void (*)(const void* context, int64_t begin, int64_t end);
void run_on_pool(int64_t count, int64_t grain, RangeBody body, const void* context);

/// Calls `body(begin, end)` on ranges that cover [0, count). `grain` is the least worth handing to
/// another thread. An exception reaches the caller once all ranges have stopped.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  if (count <= 0) return;
  if (count <= grain) {
    body(int64_t{0}, count);
    return;
  }
  const RangeBody call = [](const void* context, int64_t begin, int64_t end) {
    (*static_cast<const Body*>(context))(begin, end);
  };
  run_on_pool(count, grain, call, &body);
}

/// The grain for items that each stream through `elements`: a few microseconds of work.
constexpr int64_t grain_for(int64_t elements) {
  return std::max<int64_t>(1, 16384 / std::max<int64_t>(elements, 1));
}

/// Calls `body(first, count)` on runs of a flat array, each element of which costs `cost`. Runs
/// start on whole cache lines, so that no two threads write to one.
template <class Body>
void parallel_runs(int64_t count, int64_t cost, const Body& body) {
  constexpr int64_t kRun = 64;
  parallel_for(ceil_div(count, kRun), grain_for(cost * kRun), [&](int64_t begin, int64_t end) {
    body(begin * kRun, std::min(end * kRun, count) - begin * kRun);
  });
}

}  // namespace wick::cpu
