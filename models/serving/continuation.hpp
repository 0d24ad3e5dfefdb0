#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/serving/sampler.hpp"
#include "models/serving/token_rules.hpp"

namespace wick::models {

/// A new token, with log-probabilities if the options ask for them.
struct Choice {
  std::int64_t id = 0;
  std::optional<StepLogProbs> log_probs = {};
};

/// A prompt and the tokens that follow it so far. It chooses each next token from logits, wherever
/// those were computed, and knows when the text has ended.
class Continuation {
 public:
  /// It does not keep the model.
  Continuation(const CausalLM& model, std::span<const std::int64_t> prompt,
               const GenerateOptions& options, Constraints constraints);

  /// Appends a token for `logits`, of [vocabulary], or finishes the text at an end token. If it
  /// throws, the ids are as they were.
  std::optional<Choice> choose(const Tensor& logits);
  void append(std::int64_t id);
  void finish(FinishReason reason) { finish_reason_ = reason; }

  [[nodiscard]] std::span<const std::int64_t> ids() const { return ids_; }
  [[nodiscard]] std::int64_t length() const { return std::ssize(ids_); }
  [[nodiscard]] std::int64_t prompt_length() const { return prompt_length_; }
  [[nodiscard]] FinishReason finish_reason() const { return finish_reason_; }
  [[nodiscard]] bool is_finished() const { return finish_reason_ != FinishReason::None; }
  [[nodiscard]] const Sampler& sampler() const { return sampler_; }
  [[nodiscard]] const TokenRules& rules() const { return rules_; }

 private:
  [[nodiscard]] FinishReason limit_reached() const;

  Sampler sampler_;
  TokenRules rules_;
  std::optional<std::int64_t> alternatives_;
  std::vector<std::int64_t> ids_;
  std::int64_t prompt_length_;
  std::int64_t context_length_;
  FinishReason finish_reason_ = FinishReason::None;
};

/// Refuses a prompt that is empty, too long, or has an id that the model lacks.
void check_prompt(std::span<const std::int64_t> prompt, std::int64_t context_length,
                  std::int64_t vocab_size);

}  // namespace wick::models
