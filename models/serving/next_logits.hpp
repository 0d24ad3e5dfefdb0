#pragma once

#include <wick/models/causal_lm.hpp>

#include <cstdint>
#include <span>

namespace wick::models {

/// Runs those of `ids` that the cache lacks, and returns each row's logits for the next token, as
/// [rows, vocabulary]. `ids` has `rows` sequences of one length, one after another.
Tensor next_logits(const CausalLM& model, std::span<const std::int64_t> ids, std::int64_t rows,
                   KeyValueCache& cache);

}  // namespace wick::models
