// The parts of max pooling that batch norm needs in order to fuse it.
#pragma once

#include "ops/window.hpp"

namespace wick {

/// Checks a pool's kernel size and options, and returns its windows.
Windows pool_windows(int64_t axes, const Ints& size, const MaxPoolOptions& options);

/// The gradient of an input of `shape`, whose maxima were at `positions`.
Tensor max_pool_gradient(const Tensor& grad, const Tensor& positions, const Shape& shape,
                         const kernel::Pool& pool);

}  // namespace wick
