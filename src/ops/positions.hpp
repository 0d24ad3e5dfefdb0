// What the ops that work with tensors of positions share.
#pragma once

#include "ops/dimensions.hpp"

namespace wick {

/// As int64. It must hold integers.
Tensor as_index(const Tensor& index);

/// Turns the positions that count from the end into plain ones. Bad ones stay as they are.
Tensor wrap_negative(const Tensor& index, int64_t size);

/// The int64 numbers below `count`, on the device of `x`.
inline Tensor positions_below(int64_t count, const Tensor& x) {
  return arange(count, {.device = x.device()});
}

/// Zeros with the dtype and the device of `like`.
inline Tensor zeros_for(const Shape& shape, const Tensor& like) {
  return zeros(shape, {like.dtype(), like.device()});
}

inline Tensor at_least_1d(const Tensor& x) { return x.dim() == 0 ? unsqueeze(x, 0) : x; }

/// An index for `gather` or a scatter that has these positions on each line along `dim`.
Tensor broadcast_index(const Tensor& index, int64_t dim, Shape shape);

/// `skipped` is the dimension along which the index may be the larger.
void check_index_fits(const Tensor& index, const Tensor& x, int64_t skipped);

/// The one element of each line along `dim` that `indices` lists. That has the size 1 there.
ValuesIndices picked(const Tensor& x, int64_t dim, const Tensor& indices, bool keepdim);

/// Where the true elements stand in the flattened mask. It waits for the device.
Tensor true_positions(const Tensor& mask);

}  // namespace wick
