// Pooling
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct MaxPoolOptions {
  /// The default is the kernel's size.
  Ints stride = {};
  Ints padding = 0;
  Ints dilation = 1;
  bool ceil_mode = false;
};

struct AvgPoolOptions {
  /// The default is the kernel's size.
  Ints stride = {};
  Ints padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
  std::optional<std::int64_t> divisor_override = {};
};

/// The largest value in each window of [N, C, H, W] or [C, H, W]. NaN wins.
WICK_OP(max_pool2d, keep)
Tensor max_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// The mean of each window of [N, C, H, W] or [C, H, W].
WICK_OP(avg_pool2d, keep)
Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});

/// Means over windows that are chosen to give `output_size`.
WICK_OP(adaptive_avg_pool2d, keep)
Tensor adaptive_avg_pool2d(const Tensor& x, const Ints& output_size);

}  // namespace wick
