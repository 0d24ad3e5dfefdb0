#pragma once

#include "tensor/impl.hpp"

namespace wick {

/// Writes `from` into `to`, broadcast and cast, on the same device or across two. Nothing is
/// recorded. With `non_blocking`, a pinned tensor is still in use when this returns.
void transfer(const Tensor& to, const Tensor& from, bool non_blocking);

}  // namespace wick
