// Convolutions.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/activation.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn {

class BatchNormBase;

/// How a convolution pads its input.
enum class PaddingMode : std::uint8_t { Zeros = 0, Reflect = 1, Replicate = 2, Circular = 3 };

struct ConvOptions {
  Ints stride = 1;
  Ints padding = 0;
  Ints dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  /// What the input is padded with.
  PaddingMode padding_mode = PaddingMode::Zeros;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
  /// Pads so that the result has the input's size, as PyTorch's `padding="same"` does. The stride
  /// must be 1.
  bool same_padding = false;
};

class WICK_API ConvBase : public Layer {
 public:
  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return fused(x, Activation::None);
  }
  /// Computes `forward` fused with an activation.
  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation) const;
  /// Computes `activation(norm(conv(x)) + residual)`. On the CPU, a 2-d convolution does it in one
  /// fused kernel if the norm uses its running statistics, no gradient is recorded and neither
  /// layer has a hook.
  [[nodiscard]] Tensor fused(const Tensor& x, const BatchNormBase& norm, Activation activation,
                             const OptionalTensor& residual = {}) const;

  Tensor weight;
  OptionalTensor bias;

 protected:
  ConvBase(std::int64_t axes, std::int64_t in_channels, std::int64_t out_channels,
           const Ints& kernel_size, const ConvOptions& options);

 private:
  friend struct detail::Fusion;

  std::int64_t axes_;
  ConvOptions options_;
  /// The amounts passed to `pad` when the padding mode is not `Zeros`.
  Shape margins_;
};

/// Convolves [N, C, L] with learnt filters.
struct WICK_API Conv1d : ConvBase {
  Conv1d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
         const ConvOptions& options = {})
      : ConvBase(1, in_channels, out_channels, kernel_size, options) {}
};

/// Convolves [N, C, H, W] with learnt filters.
struct WICK_API Conv2d : ConvBase {
  Conv2d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
         const ConvOptions& options = {})
      : ConvBase(2, in_channels, out_channels, kernel_size, options) {}
};

/// Convolves [N, C, D, H, W] with learnt filters.
struct WICK_API Conv3d : ConvBase {
  Conv3d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
         const ConvOptions& options = {})
      : ConvBase(3, in_channels, out_channels, kernel_size, options) {}
};

struct ConvTransposeOptions {
  Ints stride = 1;
  /// How much is cropped from both ends of each spatial axis of the output.
  Ints padding = 0;
  /// Extra size added to one end of each spatial axis of the output.
  Ints output_padding = 0;
  std::int64_t groups = 1;
  bool bias = true;
  Ints dilation = 1;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

class WICK_API ConvTransposeBase : public Layer {
 public:
  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override;
  /// Like `forward`, but chooses the output padding so that the output's last sizes are
  /// `output_size`.
  [[nodiscard]] Tensor forward(const Tensor& x, const Ints& output_size) const;
  using Layer::operator();
  [[nodiscard]] Tensor operator()(const Tensor& x, const Ints& output_size) const {
    return run_with_hooks({x}, [&](const auto& in) { return forward(in[0], output_size); });
  }

  Tensor weight;
  OptionalTensor bias;

 protected:
  ConvTransposeBase(std::int64_t axes, std::int64_t in_channels, std::int64_t out_channels,
                    const Ints& kernel_size, const ConvTransposeOptions& options);

 private:
  [[nodiscard]] Tensor convolve(const Tensor& x, const Ints& output_padding) const;

  std::int64_t axes_;
  ConvTransposeOptions options_;
};

/// Applies the transposed convolution to [N, C, L], which upsamples by its stride.
struct WICK_API ConvTranspose1d : ConvTransposeBase {
  ConvTranspose1d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
                  const ConvTransposeOptions& options = {})
      : ConvTransposeBase(1, in_channels, out_channels, kernel_size, options) {}
};

/// Applies the transposed convolution to [N, C, H, W], which upsamples by its stride.
struct WICK_API ConvTranspose2d : ConvTransposeBase {
  ConvTranspose2d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
                  const ConvTransposeOptions& options = {})
      : ConvTransposeBase(2, in_channels, out_channels, kernel_size, options) {}
};

/// Applies the transposed convolution to [N, C, D, H, W], which upsamples by its stride.
struct WICK_API ConvTranspose3d : ConvTransposeBase {
  ConvTranspose3d(std::int64_t in_channels, std::int64_t out_channels, const Ints& kernel_size,
                  const ConvTransposeOptions& options = {})
      : ConvTransposeBase(3, in_channels, out_channels, kernel_size, options) {}
};

}  // namespace wick::nn
