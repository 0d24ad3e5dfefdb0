// Linear layers.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/activation.hpp>

#include <cstdint>
#include <memory>
#include <optional>

namespace wick::detail {
struct LoraAdapter;
}  // namespace wick::detail

namespace wick::nn {

struct LinearOptions {
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  std::optional<Generator> generator = {};
};

/// Computes `x · weightᵀ + bias`.
class WICK_API Linear : public Layer {
 public:
  Linear(std::int64_t in_features, std::int64_t out_features, const LinearOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return fused(x, Activation::None);
  }
  /// Computes `activation(forward(x) + residual)` as one fused op.
  [[nodiscard]] Tensor fused(const Tensor& x, Activation activation,
                             const OptionalTensor& residual = {}) const;

  [[nodiscard]] std::int64_t in_features() const;
  [[nodiscard]] std::int64_t out_features() const;
  [[nodiscard]] bool is_quantized() const { return format || output_scale.defined(); }

  Tensor weight;
  OptionalTensor bias;
  /// If set, `weight` holds blocks of this format, and has a name such as "weight_q4_0".
  std::optional<BlockFormat> format;
  /// With an int8 `weight`, the real weight is `weight[i][j] * output_scale[i] * input_scale[j]`.
  OptionalTensor output_scale;
  OptionalTensor input_scale;
  /// If set, `weight` is [in, out], as in transformers' `Conv1D`. `quantize` transposes it, and
  /// clears this.
  bool fan_in_fan_out = false;

 private:
  friend struct detail::LoraAdapter;
  friend class LinearCrossEntropyLoss;

  void quantize_own(detail::Quantizer& quantizer) override;

  /// The LoRA adapter, if `add_lora` has given the layer one.
  std::shared_ptr<detail::LoraAdapter> adapter_;
};

/// Computes `x1 · weight · x2 + bias`, for each matrix of its weight.
class WICK_API Bilinear : public BinaryLayer {
 public:
  Bilinear(std::int64_t in1_features, std::int64_t in2_features, std::int64_t out_features,
           const LinearOptions& options = {});

  void members(Members& member) override;
  [[nodiscard]] Tensor forward(const Tensor& x1, const Tensor& x2) const override;

  Tensor weight;
  OptionalTensor bias;
};

}  // namespace wick::nn
