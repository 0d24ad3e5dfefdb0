// Makes tensors that have no autograd history, without launching a kernel.
#pragma once

#include "tensor/impl.hpp"

namespace wick {

/// The bytes that a layout spans. Strides that do not suit the shape are an error.
int64_t checked_bytes(const Shape& shape, const Shape& strides, DType dtype);

/// Allocates an uninitialized row-major tensor.
Tensor allocate(const Shape& shape, DType dtype, Device device);
Tensor allocate(const Shape& shape, Shape strides, DType dtype, Device device);

/// Allocates a dense tensor with the shape, device and stride order of `x`.
Tensor allocate_like(const Tensor& x, DType dtype);

/// Like `allocate_like`, but in host memory that is pinned for `gpu`.
Tensor allocate_pinned_like(const Tensor& x, DType dtype, Device gpu);

/// A 0-d tensor on the CPU, which elementwise kernels accept on any device.
Tensor scalar_tensor(const Scalar& number, DType dtype);

/// If this fails, the memory's deleter is not called.
Tensor wrap_external(ExternalMemory memory, DType dtype, Layout layout);

/// Makes a tensor with another layout over the storage of `x`. Autograd does not see it as a view.
Tensor alias(const Tensor& x, Layout layout);
Tensor alias(const Tensor& x);
Tensor alias(const Tensor& x, Layout layout, DType dtype);

/// Aliases the memory of a dense `x` as a 1-d tensor of reals, with two for each complex element.
Tensor real_run(const Tensor& x);

}  // namespace wick
