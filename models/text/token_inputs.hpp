// Checks a network's ids, attention mask and position ids, and turns them into what layers read.
#pragma once

#include <wick/nn/embedding.hpp>

#include <cstdint>

namespace wick::models {

/// Refuses all but [batch, tokens], with at least one token.
void check_ids(const Tensor& input_ids);
/// Refuses all but [batch, tokens] and [1, tokens]. It may be undefined.
void check_each_token(const OptionalTensor& x, std::int64_t batch, std::int64_t tokens,
                      const char* name);

/// What attention adds to its scores, made once for all layers. It is undefined if the mask is.
Tensor padding_bias(const OptionalTensor& attention_mask);

/// The rows of a table of positions for `position_ids`, or else for `count` tokens from `first` on.
Tensor position_rows(const nn::Embedding& table, const OptionalTensor& position_ids,
                     std::int64_t first, std::int64_t count);

}  // namespace wick::models
