#pragma once

#include "ops/op.hpp"

namespace wick {

/// Returns a view, or `x` itself if the slice takes all of it. `dim` must not be negative.
Tensor sliced(const Tensor& x, int64_t dim, const Slice& slice);

/// The lengths of `count` equal pieces. A count whose views no memory could hold is an error.
Shape equal_pieces(int64_t count, int64_t length);

}  // namespace wick
