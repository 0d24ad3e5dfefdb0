// Reshaping, resampling and padding. A padding is one number for all sides, or a pair for each
// dimension, starting from the last.
#pragma once

#include <wick/nn/op_layers.hpp>
#include <wick/ops/rearranging.hpp>
#include <wick/ops/resampling.hpp>
#include <wick/ops/view.hpp>

#include <cstdint>
#include <utility>

namespace wick::nn {

/// Returns its input.
class WICK_API Identity : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return x; }
};

/// Merges the dimensions from `start_dim` to `end_dim`. By default, that is all but the first.
class WICK_API Flatten : public Layer {
 public:
  explicit Flatten(std::int64_t start_dim = 1, std::int64_t end_dim = -1)
      : start_dim_(start_dim), end_dim_(end_dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return flatten(x, start_dim_, end_dim_);
  }

 private:
  std::int64_t start_dim_;
  std::int64_t end_dim_;
};

/// Splits `dim` into several dimensions.
class WICK_API Unflatten : public Layer {
 public:
  Unflatten(std::int64_t dim, Shape unflattened_size)
      : dim_(dim), sizes_(std::move(unflattened_size)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return unflatten(x, dim_, sizes_);
  }

 private:
  std::int64_t dim_;
  Shape sizes_;
};

/// Moves channels into square blocks of pixels, which upsamples an image.
struct WICK_API PixelShuffle : detail::WithArgument<pixel_shuffle, std::int64_t> {
  explicit PixelShuffle(std::int64_t upscale_factor) : WithArgument(upscale_factor) {}
};

/// Moves square blocks of pixels into channels, which downsamples an image.
struct WICK_API PixelUnshuffle : detail::WithArgument<pixel_unshuffle, std::int64_t> {
  explicit PixelUnshuffle(std::int64_t downscale_factor) : WithArgument(downscale_factor) {}
};

/// Splits the channels of [N, C, ...] into `groups`, and interleaves them.
struct WICK_API ChannelShuffle : detail::WithArgument<channel_shuffle, std::int64_t> {
  explicit ChannelShuffle(std::int64_t groups) : WithArgument(groups) {}
};

/// Copies each sliding window of an image into a column, as im2col does.
struct WICK_API Unfold : detail::WithKernel<Im2colOptions, im2col> {
  explicit Unfold(const Ints& kernel_size, const Im2colOptions& options = {})
      : WithKernel(kernel_size, options) {}
};

/// Resizes its input by interpolation.
struct WICK_API Upsample : detail::WithOptions<interpolate, InterpolateOptions> {
  explicit Upsample(const InterpolateOptions& options = {}) : WithOptions(options) {}
};

class WICK_API PadBase : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

 protected:
  PadBase(std::int64_t axes, const Ints& padding, PadMode mode, Scalar value = 0);

 private:
  Shape padding_;
  PadOptions options_;
};

/// Pads the last dimension with zeros.
struct WICK_API ZeroPad1d : PadBase {
  explicit ZeroPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Constant) {}
};

/// Pads the last two dimensions with zeros.
struct WICK_API ZeroPad2d : PadBase {
  explicit ZeroPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Constant) {}
};

/// Pads the last three dimensions with zeros.
struct WICK_API ZeroPad3d : PadBase {
  explicit ZeroPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Constant) {}
};

/// Pads the last dimension with `value`.
struct WICK_API ConstantPad1d : PadBase {
  ConstantPad1d(const Ints& padding, Scalar value)
      : PadBase(1, padding, PadMode::Constant, value) {}
};

/// Pads the last two dimensions with `value`.
struct WICK_API ConstantPad2d : PadBase {
  ConstantPad2d(const Ints& padding, Scalar value)
      : PadBase(2, padding, PadMode::Constant, value) {}
};

/// Pads the last three dimensions with `value`.
struct WICK_API ConstantPad3d : PadBase {
  ConstantPad3d(const Ints& padding, Scalar value)
      : PadBase(3, padding, PadMode::Constant, value) {}
};

/// Pads the last dimension with a mirror image.
struct WICK_API ReflectionPad1d : PadBase {
  explicit ReflectionPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Reflect) {}
};

/// Pads the last two dimensions with a mirror image.
struct WICK_API ReflectionPad2d : PadBase {
  explicit ReflectionPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Reflect) {}
};

/// Pads the last three dimensions with a mirror image.
struct WICK_API ReflectionPad3d : PadBase {
  explicit ReflectionPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Reflect) {}
};

/// Pads the last dimension with copies of the edge.
struct WICK_API ReplicationPad1d : PadBase {
  explicit ReplicationPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Replicate) {}
};

/// Pads the last two dimensions with copies of the edge.
struct WICK_API ReplicationPad2d : PadBase {
  explicit ReplicationPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Replicate) {}
};

/// Pads the last three dimensions with copies of the edge.
struct WICK_API ReplicationPad3d : PadBase {
  explicit ReplicationPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Replicate) {}
};

/// Pads the last dimension by wrapping around.
struct WICK_API CircularPad1d : PadBase {
  explicit CircularPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Circular) {}
};

/// Pads the last two dimensions by wrapping around.
struct WICK_API CircularPad2d : PadBase {
  explicit CircularPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Circular) {}
};

/// Pads the last three dimensions by wrapping around.
struct WICK_API CircularPad3d : PadBase {
  explicit CircularPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Circular) {}
};

}  // namespace wick::nn
