#pragma once

#include "tensor/impl.hpp"

namespace wick {

/// Copies `from` into `to`, with broadcasting and casting, on one device or between two. No
/// gradient is recorded. With `non_blocking`, a pinned tensor may still be in use when this
/// returns.
void transfer(const Tensor& to, const Tensor& from, bool non_blocking);

}  // namespace wick
