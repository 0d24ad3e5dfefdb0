#pragma once

#include <wick/optim.hpp>

#include "kernel/kernels.hpp"

namespace wick::detail {

/// What a fused optimizer keeps for its parameters. Each has up to three buffers and a count of its
/// steps, all on its own device, so that a step never waits for the host.
class StepState {
 public:
  explicit StepState(std::size_t parameters) : kept_(parameters) {}

  /// Launches `step` on each parameter, with that many of its buffers.
  void apply(const optim::Optimizer& optimizer, const kernel::Kernel& step, int buffers,
             const std::vector<optim::Optimizer::Update>& updates, const OptionalTensor& skip);

 private:
  struct Kept {
    std::array<Tensor, kernel::Step::kBuffers> buffers;
    Tensor count;
  };

  void add_outputs(std::vector<Tensor>& outputs, const optim::Optimizer::Update& update,
                   int buffers);

  std::vector<Kept> kept_;
};

}  // namespace wick::detail
