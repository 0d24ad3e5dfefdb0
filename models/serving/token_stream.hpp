#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "models/serving/beam_search.hpp"
#include "models/serving/request.hpp"

namespace wick::models {

/// Autoregressive decoding: yields the ids that follow a prompt, one at a time. They come from a
/// scheduler's batches, or else from the model with a KV cache of this stream's own. The model must
/// outlive it.
class TokenStream : detail::Pinned {
 public:
  /// `cache` may already have the start of the prompt.
  TokenStream(const CausalLM& model, std::span<const std::int64_t> prompt,
              const GenerateOptions& options, Constraints constraints = {},
              KeyValueCache cache = {});
  ~TokenStream();

  /// Takes its tokens from a scheduler of the same model where it can, unless that is null. Call it
  /// before `next`.
  void batch_with(std::shared_ptr<detail::Scheduler> scheduler);

  /// Returns the next id, or nothing once generation has finished.
  std::optional<std::int64_t> next();
  /// Generates to the end, and returns the new ids.
  std::vector<std::int64_t> all();
  /// Ends generation with `FinishReason::Stop`.
  void stop();

  [[nodiscard]] FinishReason finish_reason() const { return finish_reason_; }
  [[nodiscard]] const std::vector<std::int64_t>& new_ids() const { return new_ids_; }
  /// There is one for each of `new_ids`, or none without the option `logprobs`.
  [[nodiscard]] const std::vector<StepLogProbs>& log_probs() const { return log_probs_; }
  /// How many tokens of the prompt the scheduler had cached.
  [[nodiscard]] std::int64_t cached_tokens() const { return cached_tokens_; }

 private:
  std::optional<Choice> next_batched();
  std::optional<Choice> next_searched();
  std::optional<Choice> next_alone();

  const CausalLM& model_;
  std::shared_ptr<Request> request_;
  BeamSettings search_;
  /// While it is set, other threads may be using the request.
  std::shared_ptr<detail::Scheduler> scheduler_;
  KeyValueCache cache_;
  /// What beam search has found, which is then given out token by token.
  std::optional<Hypothesis> found_;

  /// These describe what has been read, which the request may be ahead of.
  std::vector<std::int64_t> new_ids_;
  std::vector<StepLogProbs> log_probs_;
  std::int64_t cached_tokens_ = 0;
  FinishReason finish_reason_ = FinishReason::None;
};

}  // namespace wick::models
