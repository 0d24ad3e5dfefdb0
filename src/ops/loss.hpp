// What the losses share.
#pragma once

#include "ops/op.hpp"

namespace wick {

Tensor reduced(const Tensor& losses, Reduction reduction);

/// Throws if any element is `wrong()`. A GPU is not asked, because the host would have to wait.
template <class Wrong>
void refuse_on_cpu(const Tensor& x, const Wrong& wrong, const char* message) {
  if (x.device().is_cpu() && any(wrong()).template item<bool>())
    fail(ErrorKind::Value, "{}", message);
}

}  // namespace wick
