#pragma once

#include "ops/op.hpp"

namespace wick {

/// A view, or `x` itself if the slice takes all of it. `dim` is not negative.
Tensor sliced(const Tensor& x, int64_t dim, const Slice& slice);

/// The lengths of `count` pieces. It refuses more than any memory could hold views of.
Shape equal_pieces(int64_t count, int64_t length);

}  // namespace wick
