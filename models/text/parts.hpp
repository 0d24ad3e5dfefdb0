// What the text networks are put together from.
#pragma once

#include <wick/autocast.hpp>
#include <wick/nn/dropout.hpp>
#include <wick/nn/embedding.hpp>
#include <wick/nn/linear.hpp>
#include <wick/nn/normalization.hpp>
#include <wick/operators.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace wick::models::parts {

/// Makes layers with the starting values that transformers gives them.
class Maker {
 public:
  Maker(double deviation, std::optional<Generator> generator)
      : deviation_(deviation), generator_(std::move(generator)) {}

  /// The same, with the deviation scaled.
  [[nodiscard]] Maker scaled(double factor) const;

  [[nodiscard]] nn::Linear linear(std::int64_t in, std::int64_t out, bool bias = true) const;
  [[nodiscard]] nn::Embedding embedding(std::int64_t count, std::int64_t width,
                                        std::optional<std::int64_t> padding_idx = {}) const;
  [[nodiscard]] nn::LayerNorm layer_norm(std::int64_t width, double eps) const;
  [[nodiscard]] nn::RMSNorm rms_norm(std::int64_t width, double eps) const;
  [[nodiscard]] nn::Dropout dropout(double p) const { return nn::Dropout({p, generator_}); }
  /// The layer from hidden states to logits.
  [[nodiscard]] nn::Linear head(const nn::Embedding& tokens, bool tied) const;

 private:
  [[nodiscard]] Tensor drawn(const Shape& shape) const;
  [[nodiscard]] Tensor filled(std::int64_t width, double value) const;

  double deviation_;
  std::optional<Generator> generator_;
};

/// 0 in eval mode.
inline double rate_of(const nn::Dropout& dropout) {
  return dropout.training() ? dropout.options().p : 0;
}

/// `residual + dropout(layer(x))`, in one pass where that gives the same.
Tensor add_projection(const Tensor& residual, const Tensor& x, const auto& layer,
                      const nn::Dropout* dropout = nullptr) {
  if (dropout != nullptr && rate_of(*dropout) > 0)
    return residual + (*dropout)(layer.fused(x, Activation::None));
  // Autocast would round the residual too, were it an operand of the product.
  if (autocast_dtype(x.device().type())) return residual + layer.fused(x, Activation::None);
  return layer.fused(x, Activation::None, residual);
}

/// From [batch, tokens, heads * width] to [batch, heads, tokens, width], and back.
Tensor split_heads(const Tensor& x, std::int64_t heads);
Tensor merge_heads(const Tensor& x);

/// Refuses all but [batch, tokens], with at least one token.
void check_ids(const Tensor& input_ids);
/// Refuses all but [batch, tokens] and [1, tokens]. It may be undefined.
void check_each_token(const OptionalTensor& x, std::int64_t batch, std::int64_t tokens,
                      const char* name);

/// What attention adds to its scores, made once for all layers. It is undefined if the mask is.
Tensor padding_bias(const OptionalTensor& attention_mask);

/// The rows of a table of positions for `position_ids`, or else for `count` tokens from `first` on.
Tensor position_rows(const nn::Embedding& table, const OptionalTensor& position_ids,
                     std::int64_t first, std::int64_t count);

/// In float32, unless it is wider already.
Tensor widened(const Tensor& x);

}  // namespace wick::models::parts
