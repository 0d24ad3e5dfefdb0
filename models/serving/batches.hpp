// Runs rows of tokens in batches of similar length, which saves padding.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "models/serving/text_network.hpp"

namespace wick::models {

/// One input of a model, with its special tokens.
struct TokenRow {
  std::vector<std::int64_t> ids;
  std::vector<std::int64_t> type_ids;
  /// The row's weight in its text's average: how many of its tokens no other window has.
  std::int64_t own_tokens = 1;
};

/// The one row of a text, or its windows.
using TextRows = std::vector<TokenRow>;

/// Makes one batch of the rows at `places`, of which the first must be the longest.
Batch padded_batch(const TextNetwork& network, std::span<const TokenRow> rows,
                   std::span<const std::int64_t> places);

void for_each_batch(const TextNetwork& network, std::span<const TokenRow> rows,
                    const std::function<void(const Batch&)>& visit);

/// Returns one vector for each text, as [texts, features]. `run` gives one for each row of a batch,
/// and those of a text's windows are averaged by their token counts. There must be a text.
Tensor vectors_of_texts(const TextNetwork& network, std::vector<TextRows> texts,
                        const std::function<Tensor(const Batch&)>& run);

/// The logits of a classification head for each text, as [texts, labels] in float32 or wider.
Tensor logits_of_texts(const TextNetwork& network, std::vector<TextRows> texts);

/// The logits for each token of each row, as [tokens, outputs] in float32 on the CPU.
std::vector<Tensor> logits_of_tokens(const TextNetwork& network, std::span<const TokenRow> rows);

}  // namespace wick::models
