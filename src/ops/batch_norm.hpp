#pragma once

#include "ops/op.hpp"

namespace wick {

/// The arguments of `max_pool2d`.
struct MaxPooling {
  const Ints& kernel_size;
  const MaxPoolOptions& options;
};

/// `batch_norm`, and then the pooling unless it is null. Where it can, it never stores the images
/// between the two, or their gradient.
Tensor pooled_batch_norm(const Tensor& x, const OptionalTensor& running_mean,
                         const OptionalTensor& running_var, const BatchNormOptions& options,
                         const MaxPooling* pooling);

}  // namespace wick
