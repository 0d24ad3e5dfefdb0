// `parallel_for`, the kernels' one way to use threads. thread_pool.cpp implements it.
#pragma once

#include <algorithm>

#include "base/sizes.hpp"

namespace wick::cpu {

/// The number of threads that this caller may use. A kernel may use it to divide its outputs among
/// tasks, but never in a way that changes the order of additions into one output.
int available_threads();

using RangeBody = void (*)(const void* context, int64_t begin, int64_t end);
void run_on_pool(int64_t count, int64_t grain, RangeBody body, const void* context);

/// Calls `body(begin, end)` on ranges that cover [0, count). `grain` is the fewest items that are
/// worth handing to another thread. An exception reaches the caller once all ranges have stopped.
template <class Body>
void parallel_for(int64_t count, int64_t grain, const Body& body) {
  if (count <= 0) return;
  // Inlined, a body's buffers would be on the stack twice: in the caller's frame, and in this one.
  const RangeBody call =
      [](const void* context, int64_t begin, int64_t end)
          __attribute__((noinline)) { (*static_cast<const Body*>(context))(begin, end); };
  if (count <= grain) {
    call(&body, 0, count);
  } else {
    run_on_pool(count, grain, call, &body);
  }
}

/// The grain for items that each read `elements` elements. 16384 are a few microseconds of work.
constexpr int64_t grain_for(int64_t elements) {
  return std::max<int64_t>(1, 16384 / std::max<int64_t>(elements, 1));
}

/// Calls `body(first, count)` on ranges of a flat array, where each element costs as much as
/// reading `cost`. Ranges start at multiples of 64 elements, to avoid false sharing.
template <class Body>
void parallel_runs(int64_t count, int64_t cost, const Body& body) {
  constexpr int64_t kRun = 64;
  parallel_for(ceil_div(count, kRun), grain_for(cost * kRun), [&](int64_t begin, int64_t end) {
    body(begin * kRun, std::min(end * kRun, count) - begin * kRun);
  });
}

}  // namespace wick::cpu
