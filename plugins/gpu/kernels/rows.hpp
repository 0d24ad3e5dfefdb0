// Support for row-wise kernels, such as softmax and layer norm. Each contiguous row goes to a team:
// one thread, one warp or one thread block, by its length. The team reduces the row in a first
// pass, and writes the result in a second, which finds the row in the cache.
//
// A lane is one thread of a team, not an element of a vector as on the CPU. A body defines:
//
//   State                              a partial result for a row
//   gather(row, lane, lanes)           the first pass: reduces one lane's elements to a state
//   static merge(a, b)                 combines the states of two lanes
//   finish(row, lane, lanes, total)    the second pass, in each lane, with the whole row's state
#pragma once

#include "gpu/kernels/reduction.hpp"

namespace wick::gpu {

/// Calls `body(column, count)` for each run that belongs to one lane. Neighbouring lanes take
/// neighbouring runs, so their accesses coalesce.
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
