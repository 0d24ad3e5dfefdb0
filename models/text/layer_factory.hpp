#pragma once

#include <wick/nn/dropout.hpp>
#include <wick/nn/embedding.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/normalization.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace wick::models {

/// Makes the layers of a text network, initialized as transformers does it. Inside
/// `without_weights`, their parameters have shapes but no memory.
class LayerFactory {
 public:
  LayerFactory(double stddev, std::optional<Generator> generator)
      : stddev_(stddev), generator_(std::move(generator)) {}

  /// A copy of this factory whose standard deviation is multiplied by `factor`.
  [[nodiscard]] LayerFactory scaled(double factor) const;

  [[nodiscard]] nn::Linear linear(std::int64_t in, std::int64_t out, bool bias = true) const;
  [[nodiscard]] nn::Embedding embedding(std::int64_t count, std::int64_t width,
                                        std::optional<std::int64_t> padding_idx = {}) const;
  [[nodiscard]] nn::LayerNorm layer_norm(std::int64_t width, double eps) const;
  [[nodiscard]] nn::RMSNorm rms_norm(std::int64_t width, double eps) const;
  [[nodiscard]] nn::Dropout dropout(double p) const { return nn::Dropout({p, generator_}); }
  /// The LM head, which maps hidden states to logits. If `tied`, it shares the embedding's weight.
  [[nodiscard]] nn::Linear head(const nn::Embedding& tokens, bool tied) const;

 private:
  [[nodiscard]] Tensor drawn(const Shape& shape) const;
  [[nodiscard]] Tensor filled(std::int64_t width, double value) const;

  double stddev_;
  std::optional<Generator> generator_;
};

}  // namespace wick::models
