#pragma once

#include "ops/op.hpp"

namespace wick {

/// The arguments of `max_pool2d`.
struct MaxPooling {
  const Ints& kernel_size;
  const MaxPoolOptions& options;
};

/// Runs `batch_norm`, and then max pooling unless `pooling` is null. Where it can fuse the two, it
/// stores neither the intermediate images nor their gradient.
Tensor pooled_batch_norm(const Tensor& x, const OptionalTensor& running_mean,
                         const OptionalTensor& running_var, const BatchNormOptions& options,
                         const MaxPooling* pooling);

}  // namespace wick
