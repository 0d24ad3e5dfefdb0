// The helpers that ops on index tensors share.
#pragma once

#include "ops/dimensions.hpp"

namespace wick {

/// Converts an index of int32 or int64 to int64. Any other dtype is an error, unless it is empty.
Tensor as_index(const Tensor& index);

/// Adds `size` to each negative index. One that is out of range stays as it is, for the kernel to
/// report.
Tensor wrap_negative(const Tensor& index, int64_t size);

/// `arange(count)` on the device of `x`.
inline Tensor positions_below(int64_t count, const Tensor& x) {
  return arange(count, {.device = x.device()});
}

/// Zeros with the dtype and the device of `like`.
inline Tensor zeros_for(const Shape& shape, const Tensor& like) {
  return zeros(shape, {like.dtype(), like.device()});
}

inline Tensor at_least_1d(const Tensor& x) { return x.dim() == 0 ? unsqueeze(x, 0) : x; }

/// Broadcasts a 1-d index along `dim` to `shape`, as `gather` and the scatters take it.
Tensor broadcast_index(const Tensor& index, int64_t dim, Shape shape);

/// Throws unless `index` has the rank of `x`, and is no larger in any dimension but `skipped`.
void check_index_fits(const Tensor& index, const Tensor& x, int64_t skipped);

/// Gathers one element along `dim`, where `indices` has the size 1, and returns it with its index.
ValuesIndices picked(const Tensor& x, int64_t dim, const Tensor& indices, bool keepdim);

/// The coordinates of the true elements, [count, rank]. It synchronizes with the device, unless it
/// is given their count.
Tensor true_coordinates(const Tensor& mask, std::optional<int64_t> known_count = {});

/// The indices of the true elements in the flattened mask. It synchronizes with the device.
Tensor true_positions(const Tensor& mask);

}  // namespace wick
