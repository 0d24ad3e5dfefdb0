#include <wick/nn/layers.hpp>

#include <cmath>

#include "ops/window.hpp"

namespace wick::nn {
namespace {

/// Uniform within 1 / sqrt(fan_in), which is what PyTorch's Kaiming setting comes to.
template <class Options>
Tensor drawn_parameter(const Shape& shape, int64_t fan_in, const Options& options) {
  const Tensor parameter = empty(shape, {options.dtype, options.device});
  const double bound = fan_in > 0 ? 1 / std::sqrt(static_cast<double>(fan_in)) : 0;
  if (!SkipInit::active()) uniform_(parameter, {-bound, bound, options.generator});
  return parameter.requires_grad_();
}

}  // namespace

Linear::Linear(int64_t in_features, int64_t out_features, const LinearOptions& options) {
  const Creation op("Linear");
  weight = drawn_parameter({out_features, in_features}, in_features, options);
  if (options.bias) bias = drawn_parameter({out_features}, in_features, options);
}

void Linear::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
}

Tensor Linear::fused(const Tensor& x, Activation activation) const {
  return linear(x, weight, {.bias = bias, .activation = activation});
}

Conv2d::Conv2d(int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
               const ConvOptions& options)
    : options_(options) {
  const Creation op("Conv2d");
  const int64_t groups = options.groups;
  if (in_channels < 1 || out_channels < 1 || groups < 1 || in_channels % groups != 0 ||
      out_channels % groups != 0) {
    fail(ErrorKind::Value,
         "the channels, {} in and {} out, must be positive multiples of groups, which is {}",
         in_channels, out_channels, groups);
  }
  const Windows windows =
      windows_of(2, kernel_size, options.stride, options.padding, options.dilation);
  const Shape shape{out_channels, in_channels / groups, windows[0].size, windows[1].size};
  const int64_t fan_in = shape.numel() / out_channels;
  weight = drawn_parameter(shape, fan_in, options);
  if (options.bias) bias = drawn_parameter({out_channels}, fan_in, options);
}

void Conv2d::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
}

Tensor Conv2d::fused(const Tensor& x, Activation activation) const {
  return conv2d(x, weight,
                {bias,
                 options_.stride,
                 options_.padding,
                 options_.dilation,
                 options_.groups,
                 {},
                 activation});
}

BatchNorm2d::BatchNorm2d(int64_t num_features, const BatchNormOptions& options)
    : options_(options) {
  const Creation op("BatchNorm2d");
  const TensorOptions kind{options.dtype, options.device};
  if (options.affine) {
    weight = ones({num_features}, kind).requires_grad_();
    bias = zeros({num_features}, kind).requires_grad_();
  }
  if (options.track_running_stats) {
    running_mean = zeros({num_features}, kind);
    running_var = ones({num_features}, kind);
    num_batches_tracked = zeros({}, {DType::Int64, options.device});
  }
}

void BatchNorm2d::members(Members& member) {
  member("weight", weight);
  member("bias", bias);
  member.buffer("running_mean", running_mean);
  member.buffer("running_var", running_var);
  member.buffer("num_batches_tracked", num_batches_tracked);
}

Tensor BatchNorm2d::fused(const Tensor& x, Activation activation) const {
  const Op op("batch_norm");
  if (x.dim() != 4) fail(ErrorKind::Shape, "BatchNorm2d takes [N, C, H, W], not {}", x.shape());
  const Uninterrupted statistics_and_count_agree;
  const bool counts = training() && num_batches_tracked.defined();
  const bool averages = counts && !options_.momentum;
  // A plain average needs the count, which is not read out, so that nothing waits for a GPU.
  const Tensor mean = averages ? zeros_like(running_mean) : running_mean;
  const Tensor variance = averages ? zeros_like(running_var) : running_var;
  Tensor y = batch_norm(x, mean, variance,
                        {weight, bias, training() || !running_mean.defined(),
                         options_.momentum.value_or(1), options_.eps, activation});
  if (counts) add_(num_batches_tracked, 1);
  if (averages && x.numel() > 0) {
    add_(running_mean, (mean - running_mean) / num_batches_tracked);
    add_(running_var, (variance - running_var) / num_batches_tracked);
  }
  return y;
}

}  // namespace wick::nn
