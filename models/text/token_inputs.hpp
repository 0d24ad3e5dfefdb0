// Checks a network's ids, attention mask and position ids, and turns them into what layers read.
#pragma once

#include <wick/nn/embedding.hpp>

#include <cstdint>

namespace wick::models {

/// Throws unless `input_ids` is [batch, tokens], with at least one token.
void check_ids(const Tensor& input_ids);
/// Throws unless `x` is undefined, [batch, tokens] or [1, tokens].
void check_each_token(const OptionalTensor& x, std::int64_t batch, std::int64_t tokens,
                      const char* name);

/// Turns a padding mask into the additive mask of attention, once for all layers: 0 for a token and
/// -inf for padding. It is undefined if `attention_mask` is.
Tensor padding_bias(const OptionalTensor& attention_mask);

/// Looks up learned position embeddings, for `position_ids` if they are given, and otherwise for
/// `count` positions from `first` on.
Tensor position_rows(const nn::Embedding& table, const OptionalTensor& position_ids,
                     std::int64_t first, std::int64_t count);

}  // namespace wick::models
