#pragma once

#include <wick/models/causal_lm.hpp>
#include <wick/nn/dropout.hpp>

#include <cstdint>
#include <optional>

namespace wick::detail {

/// What the layers of one `forward` share: the positions, the padding and the cache.
class CausalPass {
 public:
  CausalPass(const Tensor& input_ids, const models::CausalLMInputs& inputs);

  /// The tokens before this pass.
  [[nodiscard]] std::int64_t past() const { return past_; }
  /// Undefined unless the caller gave them.
  [[nodiscard]] const Tensor& position_ids() const { return position_ids_; }

  struct Layer {
    std::int64_t index;
    const nn::Dropout& dropout;
    std::optional<double> scale = {};
  };

  /// Causal attention of [batch, heads, tokens, width], to the cache too. It works in float32, as
  /// the kernels do: a cache of half floats would be converted whole for each new token.
  [[nodiscard]] Tensor attend(const Layer& layer, const Tensor& query, const Tensor& key,
                              const Tensor& value) const;

  /// Makes the new tokens count as cached.
  void finish() const;

 private:
  /// The layer's keys and values, up to and with the new ones.
  [[nodiscard]] Tensor append_to_cache(std::int64_t layer, const Tensor& key,
                                       const Tensor& value) const;

  models::KeyValueCache* cache_;
  std::int64_t past_;
  std::int64_t total_;
  Tensor position_ids_;
  Tensor padding_bias_;
};

}  // namespace wick::detail
