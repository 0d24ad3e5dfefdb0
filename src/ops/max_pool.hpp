// What batch norm needs of max pooling, to take it into its own passes.
#pragma once

#include "ops/window.hpp"

namespace wick {

/// The checked windows of a pool that has this kernel size.
Windows pool_windows(int64_t axes, const Ints& size, const MaxPoolOptions& options);

/// The gradient for images of that shape, whose maxima stood at `positions`.
Tensor max_pool_gradient(const Tensor& grad, const Tensor& positions, const Shape& shape,
                         const kernel::Pool& pool);

}  // namespace wick
