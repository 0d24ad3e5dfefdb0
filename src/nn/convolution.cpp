#include <wick/nn/convolution.hpp>

#include <array>

#include "nn/parameters.hpp"
#include "ops/window.hpp"

namespace wick::nn {
namespace {

constexpr std::array kNames{"Conv1d", "Conv2d", "Conv3d"};
constexpr std::array kTransposedNames{"ConvTranspose1d", "ConvTranspose2d", "ConvTranspose3d"};

void check_channels(int64_t in_channels, int64_t out_channels, int64_t groups) {
  if (in_channels < 1 || out_channels < 1 || groups < 1 || in_channels % groups != 0 ||
      out_channels % groups != 0) {
    fail(ErrorKind::Value,
         "the channels, {} in and {} out, must be positive multiples of groups, which is {}",
         in_channels, out_channels, groups);
  }
}

Tensor drawn_weight(const ParameterMaker& make, Shape shape, const Windows& windows) {
  for (const kernel::Window& window : windows) shape.push_back(window.size);
  return make.by_fan_in(shape, shape.numel() / shape[0]);
}

Tensor drawn_bias(const ParameterMaker& make, int64_t channels, const Tensor& weight) {
  return make.by_fan_in({channels}, weight.numel() / weight.size(0));
}

/// Returns the padding before and after each axis, last axis first, as `pad` expects.
Shape margins_of(const Windows& windows, bool same_padding) {
  Shape margins;
  for (const kernel::Window& window : windows) {
    if (same_padding && (window.stride != 1 || window.padding != 0)) {
      fail(ErrorKind::Value, "same_padding needs a stride of 1, and no other padding");
    }
    margins.insert(margins.begin(), same_padding ? span_of(window) / 2 : window.padding);
    margins.insert(margins.begin(), same_padding ? (span_of(window) - 1) / 2 : window.padding);
  }
  return margins;
}

PadMode pad_mode_of(PaddingMode mode) {
  switch (mode) {
    case PaddingMode::Zeros: return PadMode::Constant;
    case PaddingMode::Reflect: return PadMode::Reflect;
    case PaddingMode::Replicate: return PadMode::Replicate;
    case PaddingMode::Circular: return PadMode::Circular;
  }
  fail(ErrorKind::Value, "{} is not the code of a padding mode", static_cast<int>(mode));
}

}  // namespace

ConvBase::ConvBase(int64_t axes, int64_t in_channels, int64_t out_channels, const Ints& kernel_size,
                   const ConvOptions& options)
    : axes_(axes), options_(options) {
  const ParameterMaker make(kNames.at(axes - 1), options);
  check_channels(in_channels, out_channels, options.groups);
  const Windows windows =
      windows_of(axes, kernel_size, options.stride, options.padding, options.dilation);
  margins_ = margins_of(windows, options.same_padding);
  if (options.padding_mode != PaddingMode::Zeros) {
    options_.padding = 0;
    options_.same_padding = false;
  }
  weight = drawn_weight(make, {out_channels, in_channels / options.groups}, windows);
  if (options.bias) bias = drawn_bias(make, out_channels, weight);
}

void ConvBase::members(Members& member) {
  member.parametrizable("weight", weight);
  member("bias", bias);
}

Tensor ConvBase::fused(const Tensor& x, Activation activation) const {
  const Running running(*this);
  static constexpr std::array kOps{conv1d, conv2d, conv3d};
  const PadMode mode = pad_mode_of(options_.padding_mode);
  return kOps[axes_ - 1](mode == PadMode::Constant ? x : pad(x, margins_, {mode}),
                         effective("weight", weight),
                         {bias,
                          options_.stride,
                          options_.padding,
                          options_.dilation,
                          options_.groups,
                          {},
                          activation,
                          options_.same_padding});
}

ConvTransposeBase::ConvTransposeBase(int64_t axes, int64_t in_channels, int64_t out_channels,
                                     const Ints& kernel_size, const ConvTransposeOptions& options)
    : axes_(axes), options_(options) {
  const ParameterMaker make(kTransposedNames.at(axes - 1), options);
  check_channels(in_channels, out_channels, options.groups);
  const Windows windows =
      windows_of(axes, kernel_size, options.stride, options.padding, options.dilation);
  weight = drawn_weight(make, {in_channels, out_channels / options.groups}, windows);
  if (options.bias) bias = drawn_bias(make, out_channels, weight);
}

void ConvTransposeBase::members(Members& member) {
  member.parametrizable("weight", weight);
  member("bias", bias);
}

Tensor ConvTransposeBase::convolve(const Tensor& x, const Ints& output_padding) const {
  static constexpr std::array kOps{conv_transpose1d, conv_transpose2d, conv_transpose3d};
  return kOps[axes_ - 1](x, effective("weight", weight),
                         {bias, options_.stride, options_.padding, output_padding, options_.groups,
                          options_.dilation});
}

Tensor ConvTransposeBase::forward(const Tensor& x) const {
  const Running running(*this);
  return convolve(x, options_.output_padding);
}

Tensor ConvTransposeBase::forward(const Tensor& x, const Ints& output_size) const {
  const Running running(*this);
  Ints output_padding;
  {
    const Op op(kTransposedNames.at(axes_ - 1));
    const Shape input = as_batch(x, axes_).shape();
    if (std::ssize(output_size) != axes_ && std::ssize(output_size) != x.dim()) {
      fail(ErrorKind::Value, "output_size must be {} or {} numbers, not {}", axes_, x.dim(),
           output_size);
    }
    const Sizes wanted = Sizes(output_size).last(axes_);
    const Shape kernel_size = Sizes(weight.shape()).last(axes_);
    for (const kernel::Window& window :
         windows_of(axes_, kernel_size, options_.stride, options_.padding, options_.dilation)) {
      const std::size_t axis = output_padding.size();
      const int64_t least = checked_add(checked_mul(input[axis + 2] - 1, window.stride),
                                        span_of(window) - checked_mul(window.padding, 2));
      if (wanted[axis] < least || wanted[axis] - least >= window.stride) {
        fail(ErrorKind::Shape, "an input of {} gives a size from {} to {} on axis {}, not {}",
             x.shape(), least, least + window.stride - 1, axis, wanted[axis]);
      }
      output_padding.push_back(wanted[axis] - least);
    }
  }
  return convolve(x, output_padding);
}

}  // namespace wick::nn
