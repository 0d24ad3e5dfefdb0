// The helpers on shapes, dimensions and stride order that composed ops share.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// The dimensions 0, 1, ..., `rank` - 1.
Shape identity_order(int64_t rank);

/// `shape` with the sizes from `begin` to before `end` replaced.
Shape spliced(const Shape& shape, int64_t begin, int64_t end, const Shape& sizes);

/// The shape of `x` without its last `dropped` sizes.
Shape leading(const Tensor& x, int64_t dropped);

Shape with_sizes(Shape shape, const Shape& more);

/// Reshapes `x` to a matrix, by flattening all dimensions but the last.
Tensor as_rows(const Tensor& x);

/// Adds leading dimensions of size 1 until `x` has at least `rank`.
Tensor raised_to_rank(const Tensor& x, int64_t rank);

/// Reshapes a vector to `rank` dimensions, all of size 1 but `dim`, for broadcasting.
Tensor lying_along(const Tensor& vector, int64_t dim, int64_t rank);

/// Allocates a dense tensor on the device of `x`, with the same rank and stride order as `x`.
Tensor allocate_in_order_of(const Tensor& x, const Shape& shape, DType dtype);

/// The dimensions of `x`, from the outermost in memory to the innermost.
Shape memory_order(const Tensor& x);

/// The sizes before `dim` multiplied together, its own, and the product of those after it.
Shape lines_along(const Shape& shape, int64_t dim);

/// `index_select`, with a result in the stride order of `x`.
Tensor select_in_order(const Tensor& x, int64_t dim, const Tensor& positions);

/// The number of rows in a chunk, when each row needs `row_elements` of temporary memory.
int64_t rows_per_piece(int64_t row_elements);

}  // namespace wick
