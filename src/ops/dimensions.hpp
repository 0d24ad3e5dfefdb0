// Lists of sizes and dimensions, and the moves along one dimension that composed ops share.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// 0, 1 and so on, below `rank`.
Shape identity_order(int64_t rank);

/// `shape` with the sizes from `begin` to before `end` replaced.
Shape spliced(const Shape& shape, int64_t begin, int64_t end, const Shape& sizes);

/// The sizes of `x` but for the last `dropped`.
Shape leading(const Tensor& x, int64_t dropped);

Shape with_sizes(Shape shape, const Shape& more);

/// All leading dimensions as the rows of one matrix.
Tensor as_rows(const Tensor& x);

/// `x` with leading dimensions of size 1, if it has fewer than `rank`.
Tensor raised_to_rank(const Tensor& x, int64_t rank);

/// A vector as a tensor of `rank` dimensions that runs along `dim`.
Tensor lying_along(const Tensor& vector, int64_t dim, int64_t rank);

/// Allocates a dense tensor on the device of `x`, with the same rank and stride order as `x`.
Tensor allocate_in_order_of(const Tensor& x, const Shape& shape, DType dtype);

/// `index_select`, with a result in the stride order of `x`.
Tensor select_in_order(const Tensor& x, int64_t dim, const Tensor& positions);

/// How many rows to take at once, where each needs `row_elements` of temporary memory.
int64_t rows_per_piece(int64_t row_elements);

}  // namespace wick
