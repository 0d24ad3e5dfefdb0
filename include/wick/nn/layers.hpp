// The layers that have parameters. They start as PyTorch's do.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/activation.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn {

struct LinearOptions {
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

class WICK_API Linear : public Layer {
 public:
  Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return fused(x, Activation::None);
  }
  /// `forward` and an activation, in one pass.
  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation) const;

  Tensor weight;
  OptionalTensor bias;
};

struct ConvOptions {
  Ints stride = 1;
  Ints padding = 0;
  Ints dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

class WICK_API Conv2d : public Layer {
 public:
  Conv2d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
         const ConvOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return fused(x, Activation::None);
  }
  /// `forward` and an activation, in one pass.
  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation) const;

  Tensor weight;
  OptionalTensor bias;

 private:
  ConvOptions options_;
};

struct BatchNormOptions {
  double eps = 1e-5;
  /// With none, the running statistics are the average over all batches.
  std::optional<double> momentum = 0.1;
  bool affine = true;
  bool track_running_stats = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
};

class WICK_API BatchNorm2d : public Layer {
 public:
  explicit BatchNorm2d(std::int64_t num_features, const BatchNormOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return fused(x, Activation::None);
  }
  /// `forward` and an activation, in one pass.
  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation) const;

  OptionalTensor weight;
  OptionalTensor bias;
  OptionalTensor running_mean;
  OptionalTensor running_var;
  OptionalTensor num_batches_tracked;

 private:
  BatchNormOptions options_;
};

}  // namespace wick::nn
