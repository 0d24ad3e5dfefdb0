// Pooling.
#pragma once

#include <wick/nn/op_layers.hpp>
#include <wick/ops/pooling.hpp>

namespace wick::nn {

class WICK_API MaxPoolBase : public Layer {
 public:
  /// Like `forward`, but also returns the index of each maximum in its flattened channel.
  [[nodiscard]] virtual ValuesIndices forward_with_indices(const Tensor& x) const = 0;
};

}  // namespace wick::nn

namespace wick::detail {

template <KernelOp<MaxPoolOptions> Op, KernelOp<MaxPoolOptions, ValuesIndices> IndexedOp>
class WICK_API MaxPool : public WithKernel<MaxPoolOptions, Op, nn::MaxPoolBase> {
 public:
  using WithKernel<MaxPoolOptions, Op, nn::MaxPoolBase>::WithKernel;
  [[nodiscard]] ValuesIndices forward_with_indices(const Tensor& x) const override {
    return IndexedOp(x, this->kernel_size_, this->options_);
  }
};

template <auto Op, auto IndexedOp>
class WICK_API AdaptiveMaxPool : public WithArgument<Op, Ints, nn::MaxPoolBase> {
 public:
  using WithArgument<Op, Ints, nn::MaxPoolBase>::WithArgument;
  [[nodiscard]] ValuesIndices forward_with_indices(const Tensor& x) const override {
    return IndexedOp(x, this->argument_);
  }
};

template <auto Op>
class WICK_API MaxUnpool : public nn::BinaryLayer {
 public:
  MaxUnpool(Ints kernel_size, MaxUnpoolOptions options)
      : kernel_size_(std::move(kernel_size)), options_(std::move(options)) {}
  [[nodiscard]] Tensor forward(const Tensor& x, const Tensor& indices) const override {
    return Op(x, indices, kernel_size_, options_);
  }

 private:
  Ints kernel_size_;
  MaxUnpoolOptions options_;
};

}  // namespace wick::detail

namespace wick::nn {

/// Takes the largest value of each window of [N, C, L].
struct WICK_API MaxPool1d : detail::MaxPool<max_pool1d, max_pool1d_with_indices> {
  explicit MaxPool1d(const Ints& kernel_size, const MaxPoolOptions& options = {})
      : MaxPool(kernel_size, options) {}
};

/// Takes the largest value of each window of [N, C, H, W].
struct WICK_API MaxPool2d : detail::MaxPool<max_pool2d, max_pool2d_with_indices> {
  explicit MaxPool2d(const Ints& kernel_size, const MaxPoolOptions& options = {})
      : MaxPool(kernel_size, options) {}
};

/// Takes the largest value of each window of [N, C, D, H, W].
struct WICK_API MaxPool3d : detail::MaxPool<max_pool3d, max_pool3d_with_indices> {
  explicit MaxPool3d(const Ints& kernel_size, const MaxPoolOptions& options = {})
      : MaxPool(kernel_size, options) {}
};

/// Takes the mean of each window of [N, C, L].
struct WICK_API AvgPool1d : detail::WithKernel<AvgPoolOptions, avg_pool1d> {
  explicit AvgPool1d(const Ints& kernel_size, const AvgPoolOptions& options = {})
      : WithKernel(kernel_size, options) {}
};

/// Takes the mean of each window of [N, C, H, W].
struct WICK_API AvgPool2d : detail::WithKernel<AvgPoolOptions, avg_pool2d> {
  explicit AvgPool2d(const Ints& kernel_size, const AvgPoolOptions& options = {})
      : WithKernel(kernel_size, options) {}
};

/// Takes the mean of each window of [N, C, D, H, W].
struct WICK_API AvgPool3d : detail::WithKernel<AvgPoolOptions, avg_pool3d> {
  explicit AvgPool3d(const Ints& kernel_size, const AvgPoolOptions& options = {})
      : WithKernel(kernel_size, options) {}
};

/// Takes the maxima of [N, C, L], over windows that give `output_size`.
struct WICK_API AdaptiveMaxPool1d
    : detail::AdaptiveMaxPool<adaptive_max_pool1d, adaptive_max_pool1d_with_indices> {
  explicit AdaptiveMaxPool1d(const Ints& output_size) : AdaptiveMaxPool(output_size) {}
};

/// Takes the maxima of [N, C, H, W], over windows that give `output_size`.
struct WICK_API AdaptiveMaxPool2d
    : detail::AdaptiveMaxPool<adaptive_max_pool2d, adaptive_max_pool2d_with_indices> {
  explicit AdaptiveMaxPool2d(const Ints& output_size) : AdaptiveMaxPool(output_size) {}
};

/// Takes the maxima of [N, C, D, H, W], over windows that give `output_size`.
struct WICK_API AdaptiveMaxPool3d
    : detail::AdaptiveMaxPool<adaptive_max_pool3d, adaptive_max_pool3d_with_indices> {
  explicit AdaptiveMaxPool3d(const Ints& output_size) : AdaptiveMaxPool(output_size) {}
};

/// Takes the means of [N, C, L], over windows that give `output_size`.
struct WICK_API AdaptiveAvgPool1d : detail::WithArgument<adaptive_avg_pool1d, Ints> {
  explicit AdaptiveAvgPool1d(const Ints& output_size) : WithArgument(output_size) {}
};

/// Takes the means of [N, C, H, W], over windows that give `output_size`.
struct WICK_API AdaptiveAvgPool2d : detail::WithArgument<adaptive_avg_pool2d, Ints> {
  explicit AdaptiveAvgPool2d(const Ints& output_size) : WithArgument(output_size) {}
};

/// Takes the means of [N, C, D, H, W], over windows that give `output_size`.
struct WICK_API AdaptiveAvgPool3d : detail::WithArgument<adaptive_avg_pool3d, Ints> {
  explicit AdaptiveAvgPool3d(const Ints& output_size) : WithArgument(output_size) {}
};

/// Puts each maximum of `MaxPool1d` back at its index, with zeros elsewhere.
struct WICK_API MaxUnpool1d : detail::MaxUnpool<max_unpool1d> {
  explicit MaxUnpool1d(const Ints& kernel_size, const MaxUnpoolOptions& options = {})
      : MaxUnpool(kernel_size, options) {}
};

/// Puts each maximum of `MaxPool2d` back at its index, with zeros elsewhere.
struct WICK_API MaxUnpool2d : detail::MaxUnpool<max_unpool2d> {
  explicit MaxUnpool2d(const Ints& kernel_size, const MaxUnpoolOptions& options = {})
      : MaxUnpool(kernel_size, options) {}
};

/// Puts each maximum of `MaxPool3d` back at its index, with zeros elsewhere.
struct WICK_API MaxUnpool3d : detail::MaxUnpool<max_unpool3d> {
  explicit MaxUnpool3d(const Ints& kernel_size, const MaxUnpoolOptions& options = {})
      : MaxUnpool(kernel_size, options) {}
};

}  // namespace wick::nn
