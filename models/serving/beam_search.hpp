// Beam search, with transformers' length penalty and its rules for stopping.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/serving/sampler.hpp"
#include "models/serving/token_rules.hpp"

namespace wick::models {

struct BeamSettings {
  std::int64_t beams = 1;
  double length_penalty = 1;
};

struct Hypothesis {
  /// The prompt and the new tokens, without an end token.
  std::vector<std::int64_t> ids;
  double score = 0;
  FinishReason reason = FinishReason::None;
};

/// Returns the best text that follows the prompt. `sampler` gives only the repetition penalty.
Hypothesis beam_search(const CausalLM& model, std::span<const std::int64_t> prompt,
                       const BeamSettings& settings, const TokenRules& rules,
                       const Sampler& sampler);

}  // namespace wick::models
