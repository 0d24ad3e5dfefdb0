// Kernels that give each contiguous row to a team. They reduce it in one pass, and write in a
// second, which reads from the cache.
#pragma once

#include "gpu/kernels/reduction.hpp"

namespace wick::gpu {

/// Calls `body(column, count)` for each of a lane's runs.
template <class T, class Body>
WICK_DEVICE void for_each_run(int64_t length, int lane, int lanes, const Body& body) {
  for (int64_t column = lane * kRun<T>; column < length; column += lanes * kRun<T>) {
    body(column, run_length<T>(length - column));
  }
}

/// The rows are along the last dimension of `x`.
template <class T, class Body>
void launch_rows(Queue& queue, const kernel::View& x, const Body& body) {
  launch_teams(queue, x.count / body.length, lanes_for(ceil_div(body.length, kRun<T>)), body);
}

}  // namespace wick::gpu
