#pragma once

#include <wick/nn/embedding.hpp>
#include <wick/nn/linear.hpp>

#include <cstdint>
#include <memory>
#include <optional>

#include "models/transformer/spec.hpp"

namespace wick::models {

/// Makes a transformer's layers, with normal weights and zero biases. Inside `without_weights`,
/// their parameters have shapes but no memory.
struct LayerFactory {
  [[nodiscard]] Tensor drawn(const Shape& shape, double factor = 1) const;
  [[nodiscard]] Tensor filled(const Shape& shape, double value) const;

  /// `factor` multiplies the standard deviation of the weights.
  [[nodiscard]] std::unique_ptr<nn::Linear> linear(std::int64_t in, std::int64_t out, bool bias,
                                                   double factor = 1) const;
  /// An embedding of a new table, or of `shared` if that is defined.
  [[nodiscard]] std::unique_ptr<nn::Embedding> embedding(
      std::int64_t count, std::int64_t width, std::optional<std::int64_t> padding_idx = {},
      const Tensor& shared = {}) const;
  /// An embedding that is never quantized, because its owner reads the weight directly.
  [[nodiscard]] std::unique_ptr<nn::Embedding> table(
      std::int64_t count, std::int64_t width, std::optional<std::int64_t> padding_idx = {}) const;
  [[nodiscard]] std::unique_ptr<nn::Layer> norm(std::int64_t width) const;

  /// A copy that makes the kinds of layers that `stack` has.
  [[nodiscard]] LayerFactory of(const StackSpec& stack) const;

  double stddev = 0.02;
  std::optional<Generator> generator = {};
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
  NormSpec norms = {};
  bool fan_in_fan_out = false;
};

}  // namespace wick::models
