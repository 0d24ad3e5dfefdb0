#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/text/sampler.hpp"

namespace wick::models {

/// Autoregressive decoding with a KV cache: yields the ids that follow a prompt, one at a time. The
/// model must outlive it.
class TokenStream {
 public:
  TokenStream(const CausalLM& model, std::span<const std::int64_t> prompt,
              const GenerateOptions& options);

  /// Returns the next id, or nothing once generation has finished.
  std::optional<std::int64_t> next();

  [[nodiscard]] FinishReason finish_reason() const { return finish_reason_; }
  [[nodiscard]] std::vector<std::int64_t> prompt_ids() const {
    return {ids_.begin(), ids_.begin() + prompt_length_};
  }
  [[nodiscard]] std::vector<std::int64_t> new_ids() const {
    return {ids_.begin() + prompt_length_, ids_.end()};
  }

 private:
  [[nodiscard]] FinishReason limit_reached() const;
  [[nodiscard]] Tensor next_logits();

  const CausalLM& model_;
  Sampler sampler_;
  std::int64_t max_tokens_;
  std::vector<std::int64_t> eos_ids_;
  std::vector<std::int64_t> ids_;
  std::int64_t prompt_length_;
  KeyValueCache cache_;
  FinishReason finish_reason_ = FinishReason::None;
};

}  // namespace wick::models
