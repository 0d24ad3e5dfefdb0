// Copies and joins
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct ToOptions {
  /// Copies even when nothing changes.
  bool copy = false;
};

/// A copy with the same stride order.
WICK_OP(clone, keep) Tensor clone(const Tensor& x);

/// `x` if it is row-major, and otherwise a row-major copy.
WICK_VIEW(contiguous) Tensor contiguous(const Tensor& x);

/// `x` as another dtype, or `x` itself if it has that one.
WICK_VIEW(to_dtype) Tensor to(const Tensor& x, DType dtype, const ToOptions& options = {});

/// `x` on another device, or `x` itself if it is there.
WICK_VIEW(to) Tensor to(const Tensor& x, Device device, const ToOptions& options = {});

/// `x` on another device and as another dtype.
WICK_VIEW(to_device_dtype)
Tensor to(const Tensor& x, Device device, DType dtype, const ToOptions& options = {});

/// Writes `src` into `x`, broadcast and cast.
WICK_IN_PLACE(copy_) Tensor copy_(const Tensor& x, const Tensor& src);

/// Sets each element to a number or a 0-d tensor. A number that the dtype cannot hold is an error.
WICK_IN_PLACE(fill_) Tensor fill_(const Tensor& x, const Operand& value);

/// Sets each element to zero.
WICK_IN_PLACE(zero_) Tensor zero_(const Tensor& x);

/// Joins tensors along `dim`.
WICK_OP(cat, promote) Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

/// Joins tensors of one shape along a new dimension.
WICK_OP(stack, promote) Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim = 0);

}  // namespace wick
