#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/serving/beam_search.hpp"

namespace wick::models {

/// Autoregressive decoding with a KV cache: yields the ids that follow a prompt, one at a time. The
/// model must outlive it.
class TokenStream {
 public:
  /// `cache` may already have the start of the prompt.
  TokenStream(const CausalLM& model, std::span<const std::int64_t> prompt,
              const GenerateOptions& options, Constraints constraints = {},
              KeyValueCache cache = {});

  /// Returns the next id, or nothing once generation has finished.
  std::optional<std::int64_t> next();
  /// Generates to the end, and returns the new ids.
  std::vector<std::int64_t> all();

  [[nodiscard]] FinishReason finish_reason() const { return finish_reason_; }
  [[nodiscard]] std::vector<std::int64_t> new_ids() const {
    return {ids_.begin() + prompt_length_, ids_.end()};
  }

 private:
  [[nodiscard]] FinishReason limit_reached() const;
  std::optional<std::int64_t> next_sampled();
  std::optional<std::int64_t> next_searched();

  const CausalLM& model_;
  Sampler sampler_;
  TokenRules rules_;
  BeamSettings search_;
  std::vector<std::int64_t> ids_;
  std::int64_t prompt_length_;
  KeyValueCache cache_;
  /// What beam search has found, which is then given out token by token.
  std::optional<Hypothesis> found_;
  FinishReason finish_reason_ = FinishReason::None;
};

/// Refuses a prompt that is empty, too long, or has an id that the model lacks.
void check_prompt(std::span<const std::int64_t> prompt, std::int64_t context_length,
                  std::int64_t vocab_size);

}  // namespace wick::models
