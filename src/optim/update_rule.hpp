#pragma once

#include <array>

#include "kernel/kernels.hpp"

namespace wick::detail {

/// What tells one fused optimizer from another, beside the options that it takes.
struct UpdateRule {
  const char* name;
  kernel::Step::Rule kernel;
  /// PyTorch's names for the kernel's buffers, or null for one that the rule never has.
  std::array<const char*, kernel::Step::kBuffers> buffers;
  /// For an optimizer that has no option to choose it.
  bool decouples_weight_decay = false;
};

}  // namespace wick::detail
