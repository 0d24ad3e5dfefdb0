// Pooling
#pragma once

#include <wick/ops/indexing.hpp>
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
  /// Counts the padding in each window's divisor.
  bool count_include_pad = true;
  /// Divides each window's sum by this, in place of its size.
  std::optional<std::int64_t> divisor_override = {};
};

struct MaxUnpoolOptions {
  /// The default is the kernel's size.
  Ints stride = {};
  Ints padding = 0;
  /// The size of the pooling's input, where more than one gives this size of output.
  Ints output_size = {};
};

/// The largest value in each window of [N, C, L] or [C, L]. NaN propagates.
WICK_OP(max_pool1d, keep)
Tensor max_pool1d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// `max_pool1d`, and the index of each maximum within its flattened channel.
WICK_OP(max_pool1d_with_indices, keep)
ValuesIndices max_pool1d_with_indices(const Tensor& x, const Ints& kernel_size,
                                      const MaxPoolOptions& options = {});

/// The mean of each window of [N, C, L] or [C, L].
WICK_OP(avg_pool1d, keep)
Tensor avg_pool1d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});

/// Average pooling with windows that are chosen to give `output_size`. A size of -1 keeps the
/// input's size.
WICK_OP(adaptive_avg_pool1d, keep)
Tensor adaptive_avg_pool1d(const Tensor& x, const Ints& output_size);

/// Max pooling with windows that are chosen to give `output_size`. A size of -1 keeps the input's
/// size.
WICK_OP(adaptive_max_pool1d, keep)
Tensor adaptive_max_pool1d(const Tensor& x, const Ints& output_size);

/// `adaptive_max_pool1d`, and the index of each maximum within its flattened channel.
WICK_OP(adaptive_max_pool1d_with_indices, keep)
ValuesIndices adaptive_max_pool1d_with_indices(const Tensor& x, const Ints& output_size);

/// The largest value in each window of [N, C, H, W] or [C, H, W]. NaN propagates.
WICK_OP(max_pool2d, keep)
Tensor max_pool2d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// `max_pool2d`, and the index of each maximum within its flattened channel.
WICK_OP(max_pool2d_with_indices, keep)
ValuesIndices max_pool2d_with_indices(const Tensor& x, const Ints& kernel_size,
                                      const MaxPoolOptions& options = {});

/// The mean of each window of [N, C, H, W] or [C, H, W].
WICK_OP(avg_pool2d, keep)
Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});

/// Average pooling with windows that are chosen to give `output_size`. A size of -1 keeps the
/// input's size.
WICK_OP(adaptive_avg_pool2d, keep)
Tensor adaptive_avg_pool2d(const Tensor& x, const Ints& output_size);

/// Max pooling with windows that are chosen to give `output_size`. A size of -1 keeps the input's
/// size.
WICK_OP(adaptive_max_pool2d, keep)
Tensor adaptive_max_pool2d(const Tensor& x, const Ints& output_size);

/// `adaptive_max_pool2d`, and the index of each maximum within its flattened channel.
WICK_OP(adaptive_max_pool2d_with_indices, keep)
ValuesIndices adaptive_max_pool2d_with_indices(const Tensor& x, const Ints& output_size);

/// The largest value in each window of [N, C, D, H, W] or [C, D, H, W]. NaN propagates.
WICK_OP(max_pool3d, keep)
Tensor max_pool3d(const Tensor& x, const Ints& kernel_size, const MaxPoolOptions& options = {});

/// `max_pool3d`, and the index of each maximum within its flattened channel.
WICK_OP(max_pool3d_with_indices, keep)
ValuesIndices max_pool3d_with_indices(const Tensor& x, const Ints& kernel_size,
                                      const MaxPoolOptions& options = {});

/// The mean of each window of [N, C, D, H, W] or [C, D, H, W].
WICK_OP(avg_pool3d, keep)
Tensor avg_pool3d(const Tensor& x, const Ints& kernel_size, const AvgPoolOptions& options = {});

/// Average pooling with windows that are chosen to give `output_size`. A size of -1 keeps the
/// input's size.
WICK_OP(adaptive_avg_pool3d, keep)
Tensor adaptive_avg_pool3d(const Tensor& x, const Ints& output_size);

/// Max pooling with windows that are chosen to give `output_size`. A size of -1 keeps the input's
/// size.
WICK_OP(adaptive_max_pool3d, keep)
Tensor adaptive_max_pool3d(const Tensor& x, const Ints& output_size);

/// `adaptive_max_pool3d`, and the index of each maximum within its flattened channel.
WICK_OP(adaptive_max_pool3d_with_indices, keep)
ValuesIndices adaptive_max_pool3d_with_indices(const Tensor& x, const Ints& output_size);

/// libtorch reads this list as the stride, but here it would initialise the options in order. Write
/// `{.stride = {2, 2}}`.
template <detail::Integer T>
Tensor max_pool2d(const Tensor& x, const Ints& kernel_size,
                  std::initializer_list<T> stride) = delete;
template <detail::Integer T>
ValuesIndices max_pool2d_with_indices(const Tensor& x, const Ints& kernel_size,
                                      std::initializer_list<T> stride) = delete;
template <detail::Integer T>
Tensor avg_pool2d(const Tensor& x, const Ints& kernel_size,
                  std::initializer_list<T> stride) = delete;
template <detail::Integer T>
Tensor max_pool3d(const Tensor& x, const Ints& kernel_size,
                  std::initializer_list<T> stride) = delete;
template <detail::Integer T>
ValuesIndices max_pool3d_with_indices(const Tensor& x, const Ints& kernel_size,
                                      std::initializer_list<T> stride) = delete;
template <detail::Integer T>
Tensor avg_pool3d(const Tensor& x, const Ints& kernel_size,
                  std::initializer_list<T> stride) = delete;

/// Puts each maximum of `max_pool1d_with_indices` back in its place, with zeros elsewhere.
WICK_OP(max_unpool1d, keep)
Tensor max_unpool1d(const Tensor& x, const Tensor& indices, const Ints& kernel_size,
                    const MaxUnpoolOptions& options = {});

/// Puts each maximum of `max_pool2d_with_indices` back in its place, with zeros elsewhere.
WICK_OP(max_unpool2d, keep)
Tensor max_unpool2d(const Tensor& x, const Tensor& indices, const Ints& kernel_size,
                    const MaxUnpoolOptions& options = {});

/// Puts each maximum of `max_pool3d_with_indices` back in its place, with zeros elsewhere.
WICK_OP(max_unpool3d, keep)
Tensor max_unpool3d(const Tensor& x, const Tensor& indices, const Ints& kernel_size,
                    const MaxUnpoolOptions& options = {});

}  // namespace wick
