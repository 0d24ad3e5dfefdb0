// The layers that move elements about, pad or resample.
#pragma once

#include <wick/nn/op_layers.hpp>
#include <wick/ops/rearranging.hpp>
#include <wick/ops/resampling.hpp>
#include <wick/ops/view.hpp>

#include <cstdint>
#include <utility>

namespace wick::nn {

class WICK_API Identity : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return x; }
};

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

struct WICK_API PixelShuffle : detail::WithArgument<pixel_shuffle, std::int64_t> {
  using WithArgument::WithArgument;
};
struct WICK_API PixelUnshuffle : detail::WithArgument<pixel_unshuffle, std::int64_t> {
  using WithArgument::WithArgument;
};
struct WICK_API Unfold : detail::WithKernel<Im2colOptions, im2col> {
  using WithKernel::WithKernel;
};
struct WICK_API Upsample : detail::WithOptions<interpolate, InterpolateOptions> {
  using WithOptions::WithOptions;
};

/// The padding is one number for all sides, or a pair for each axis, from the last backward.
class WICK_API PadBase : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override;

 protected:
  PadBase(std::int64_t axes, const Ints& padding, PadMode mode, Scalar value = 0);

 private:
  Shape padding_;
  PadOptions options_;
};

struct WICK_API ZeroPad1d : PadBase {
  explicit ZeroPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Constant) {}
};
struct WICK_API ZeroPad2d : PadBase {
  explicit ZeroPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Constant) {}
};
struct WICK_API ZeroPad3d : PadBase {
  explicit ZeroPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Constant) {}
};

struct WICK_API ConstantPad1d : PadBase {
  ConstantPad1d(const Ints& padding, Scalar value)
      : PadBase(1, padding, PadMode::Constant, value) {}
};
struct WICK_API ConstantPad2d : PadBase {
  ConstantPad2d(const Ints& padding, Scalar value)
      : PadBase(2, padding, PadMode::Constant, value) {}
};
struct WICK_API ConstantPad3d : PadBase {
  ConstantPad3d(const Ints& padding, Scalar value)
      : PadBase(3, padding, PadMode::Constant, value) {}
};

struct WICK_API ReflectionPad1d : PadBase {
  explicit ReflectionPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Reflect) {}
};
struct WICK_API ReflectionPad2d : PadBase {
  explicit ReflectionPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Reflect) {}
};
struct WICK_API ReflectionPad3d : PadBase {
  explicit ReflectionPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Reflect) {}
};

struct WICK_API ReplicationPad1d : PadBase {
  explicit ReplicationPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Replicate) {}
};
struct WICK_API ReplicationPad2d : PadBase {
  explicit ReplicationPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Replicate) {}
};
struct WICK_API ReplicationPad3d : PadBase {
  explicit ReplicationPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Replicate) {}
};

struct WICK_API CircularPad1d : PadBase {
  explicit CircularPad1d(const Ints& padding) : PadBase(1, padding, PadMode::Circular) {}
};
struct WICK_API CircularPad2d : PadBase {
  explicit CircularPad2d(const Ints& padding) : PadBase(2, padding, PadMode::Circular) {}
};
struct WICK_API CircularPad3d : PadBase {
  explicit CircularPad3d(const Ints& padding) : PadBase(3, padding, PadMode::Circular) {}
};

}  // namespace wick::nn
