// Strided indexing for GPU kernels, like PyTorch's OffsetCalculator. It turns a thread's linear
// index into an offset in each of up to four operands, by dividing it by the sizes of the loops.
#pragma once

#include <algorithm>

#include "kernel/host_device.hpp"
#include "kernel/loop_plan.hpp"

namespace wick::gpu {

class Walk {
 public:
  using Offsets = kernel::LoopPlan::Offsets;

  /// A thread's run: where it starts in each operand, and how many elements it has.
  struct Place {
    Offsets offsets;
    int count;
  };

  /// Calls `launch(walk)` to cover a plan, where each thread takes `run` elements of the innermost
  /// loop. One call is enough unless the plan has more than `kDepth` loops.
  template <class Launch>
  static void cover(kernel::LoopPlan plan, int run, const Launch& launch) {
    // If an input is transposed, a thread's run is contiguous in the output, and neighbouring
    // threads are adjacent in the input, so both sides use whole memory transactions.
    const bool transposed = run > 1 && plan.pair_transposed_loops();
    Walk walk(plan, run, transposed);
    for (int64_t turn = 0; turn < plan.turns_from(kDepth); ++turn) {
      walk.base_ = plan.offsets_at(kDepth, turn);
      launch(walk);
    }
  }

  [[nodiscard]] WICK_HOST_DEVICE int64_t threads() const { return threads_; }
  /// The stride between the elements of a run.
  [[nodiscard]] WICK_HOST_DEVICE int64_t step(int operand) const { return steps_[operand]; }

  // These 64-bit divisions are cheap enough: a GPU divides in 32 bits when both numbers fit, and
  // the outermost loop needs no division.
  [[nodiscard]] WICK_DEVICE Place at(int64_t thread) const {
    Place place{base_, run_};
    auto rest = static_cast<std::uint64_t>(thread);
    for (int loop = 0; loop < depth_; ++loop) {
      const auto size = static_cast<std::uint64_t>(loops_[loop].size);
      const std::uint64_t outer = loop + 1 < depth_ ? rest / size : 0;
      const auto position = static_cast<int64_t>(rest - outer * size);
      rest = outer;
      if (loop == run_loop_ && position + 1 == loops_[loop].size) place.count = last_run_;
      WICK_UNROLL(4)
      for (int i = 0; i < kernel::LoopPlan::kMaxViews; ++i) {
        place.offsets[i] += position * loops_[loop].strides[i];
      }
    }
    return place;
  }

 private:
  /// The most loops that one launch handles. They travel in the kernel's arguments.
  static constexpr int kDepth = 6;

  Walk(const kernel::LoopPlan& plan, int run, bool transposed)
      : steps_(plan[0].strides),
        depth_(plan[1].size == 1 ? 1 : std::min(plan.depth(), int{kDepth})),
        run_loop_(transposed ? 1 : 0),
        run_(run),
        last_run_(static_cast<int>((plan[0].size - 1) % run) + 1) {
    for (int loop = 0; loop < depth_; ++loop) loops_[loop] = plan[loop];
    loops_[0].size = ceil_div(loops_[0].size, run);
    for (int64_t& stride : loops_[0].strides) stride *= run;
    if (transposed) std::swap(loops_[0], loops_[1]);
    for (int loop = 0; loop < depth_; ++loop) threads_ *= loops_[loop].size;
  }

  std::array<kernel::LoopPlan::Loop, kDepth> loops_{};
  Offsets base_{};
  Offsets steps_;
  int64_t threads_ = 1;
  int depth_;
  int run_loop_;
  int run_;
  int last_run_;
};

}  // namespace wick::gpu
