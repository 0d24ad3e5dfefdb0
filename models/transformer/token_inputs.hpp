// Checks a network's ids, attention mask and position ids, and turns them into what layers read.
#pragma once

#include <wick/tensor.hpp>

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

/// The last `count` tokens of [batch, tokens, features], or all of them if `count` is 0.
Tensor last_tokens(const Tensor& states, std::int64_t count);

}  // namespace wick::models
