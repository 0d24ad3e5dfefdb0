// Computes a planned step: one forward pass, and each request's next token.
#pragma once

#include "models/serving/batch_planner.hpp"
#include "models/serving/page_store.hpp"

namespace wick::models {

/// Fills the step's pages, and returns the logits of the entries that sample, as [entries,
/// vocabulary] on the CPU. They are undefined if there are none.
Tensor step_logits(const Network& network, const PageStore& store, const Step& step);

/// Gives each entry that samples its token, or else its error.
void choose_tokens(Step& step, const Tensor& logits) noexcept;

}  // namespace wick::models
