// New tensors with no history, and with no kernel run.
#pragma once

#include "tensor/impl.hpp"

namespace wick {

/// The bytes that a layout spans. Strides that do not suit the shape are an error.
int64_t checked_bytes(const Shape& shape, const Shape& strides, DType dtype);

/// Row-major.
Tensor allocate(const Shape& shape, DType dtype, Device device);
Tensor allocate(const Shape& shape, Shape strides, DType dtype, Device device);

/// Dense, in the stride order of `x`.
Tensor allocate_like(const Tensor& x, DType dtype);

/// The same on the CPU, in memory that is pinned for `gpu`.
Tensor allocate_pinned_like(const Tensor& x, DType dtype, Device gpu);

/// A 0-d tensor on the CPU, which elementwise kernels accept on any device.
Tensor scalar_tensor(const Scalar& number, DType dtype);

/// If this fails, the memory's deleter is not called.
Tensor wrap_external(ExternalMemory memory, DType dtype, Layout layout);

/// Another layout over the storage of `x`. Autograd knows nothing of the link.
Tensor alias(const Tensor& x, Layout layout);
Tensor alias(const Tensor& x);
Tensor alias(const Tensor& x, Layout layout, DType dtype);

/// The memory of a dense `x` as a 1-d alias of real numbers: two for each complex one.
Tensor real_run(const Tensor& x);

}  // namespace wick
