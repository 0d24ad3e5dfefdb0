#pragma once

#include "ops/op.hpp"

namespace wick {

/// A view, or `x` itself if the slice takes all of it. `dim` is not negative.
Tensor sliced(const Tensor& x, int64_t dim, const Slice& slice);

}  // namespace wick
