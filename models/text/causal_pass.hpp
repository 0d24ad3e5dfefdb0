#pragma once

#include <wick/models/causal_lm.hpp>
#include <wick/nn/dropout.hpp>

#include <cstdint>
#include <optional>

namespace wick::detail {

/// What the layers of one `forward` share: the positions, the padding mask and the KV cache.
class CausalPass {
 public:
  CausalPass(const Tensor& input_ids, const models::CausalLMInputs& inputs);

  /// The number of tokens that were in the KV cache before this pass.
  [[nodiscard]] std::int64_t past() const { return past_; }
  /// The position ids, which are undefined unless the caller gave them.
  [[nodiscard]] const Tensor& position_ids() const { return position_ids_; }

  struct Layer {
    std::int64_t index;
    const nn::Dropout& dropout;
    std::optional<double> scale = {};
  };

  /// Causal attention, with GQA, over the cached and the new tokens. Each operand is [batch, heads,
  /// tokens, head_dim]. Half floats are cached as float32, which the kernels compute in, because
  /// otherwise the whole KV cache would be converted for each new token.
  [[nodiscard]] Tensor attend(const Layer& layer, const Tensor& query, const Tensor& key,
                              const Tensor& value) const;

  /// Commits the new tokens to the KV cache. Until then, a failure leaves its length unchanged.
  void finish() const;

 private:
  /// Appends to the layer's KV cache, and returns all of its keys and values, stacked.
  [[nodiscard]] Tensor append_to_cache(std::int64_t layer, const Tensor& key,
                                       const Tensor& value) const;

  models::KeyValueCache* cache_;
  std::int64_t past_;
  std::int64_t total_;
  Tensor position_ids_;
  Tensor padding_bias_;
};

}  // namespace wick::detail
