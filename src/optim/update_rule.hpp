#pragma once

#include <array>

#include "kernel/kernels.hpp"

namespace wick::detail {

/// Describes one fused optimizer: its name, its kernel and its state buffers.
struct UpdateRule {
  const char* name;
  kernel::Step::Rule kernel;
  /// PyTorch's names for the kernel's buffers, or null for one that the rule never has.
  std::array<const char*, kernel::Step::kBuffers> buffers;
  /// Forces decoupled weight decay, for an optimizer such as AdamW that has no option for it.
  bool decouples_weight_decay = false;
};

}  // namespace wick::detail
