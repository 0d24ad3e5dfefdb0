#pragma once

#include <cstddef>

#include "base/thread_state.hpp"

namespace wick::models {

/// Lets `CancelWhen` stop a loop over a text of any length. The loop calls it at each step.
class CancellationPoll {
 public:
  /// `work` is the step's size, in bytes or tokens.
  void operator()(std::size_t work = 1) {
    unchecked_ += work;
    if (unchecked_ < kInterval) [[likely]]
      return;
    unchecked_ = 0;
    check_cancellation();
  }

 private:
  /// This many of the slowest steps, BPE's merges, take a few milliseconds.
  static constexpr std::size_t kInterval = 1 << 13;

  std::size_t unchecked_ = 0;
};

}  // namespace wick::models
