#pragma once

#include <wick/models/text_generator.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "models/serving/ranking.hpp"

namespace wick::models {

/// Chooses the next token from logits, greedily or by sampling. The steps are in transformers'
/// order: penalties, temperature, top-k, nucleus (top-p) sampling, and min-p.
class Sampler {
 public:
  /// The presence and frequency penalties ignore the first `prompt_length` ids of a text.
  explicit Sampler(const GenerateOptions& options, std::int64_t prompt_length = 0);

  /// `logits` are [vocabulary], and `seen` are the ids so far. It runs on the CPU, so that a seed
  /// gives the same draws whatever the model's device is.
  [[nodiscard]] std::int64_t choose(const Tensor& logits, std::span<const std::int64_t> seen) const;
  /// Applies the penalties to scores on the CPU.
  [[nodiscard]] Tensor penalized(const Tensor& scores, std::span<const std::int64_t> seen) const;
  [[nodiscard]] bool is_greedy() const { return temperature_ == 0; }

 private:
  [[nodiscard]] std::int64_t draw_among(std::span<const Candidate> best) const;
  [[nodiscard]] std::int64_t draw_from_all(const Tensor& scores, double best) const;
  [[nodiscard]] double uniform() const;

  double temperature_;
  std::int64_t top_k_;
  double top_p_;
  double min_p_;
  double repetition_penalty_;
  double presence_penalty_;
  double frequency_penalty_;
  std::int64_t prompt_length_;
  std::optional<Generator> generator_;
};

/// The model's own log-probabilities at one step, before any penalty, temperature or rule.
struct StepLogProbs {
  double chosen = 0;
  /// The likeliest tokens, best first, and the log-probability of each.
  std::vector<std::int64_t> top_ids;
  std::vector<double> top;
};

/// `logits` are [vocabulary]. The result has `alternatives` tokens, or all the possible ones if
/// there are fewer.
[[nodiscard]] StepLogProbs log_probs_of(const Tensor& logits, std::int64_t chosen,
                                        std::int64_t alternatives);

}  // namespace wick::models
