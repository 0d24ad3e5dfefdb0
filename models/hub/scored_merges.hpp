#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace wick::models {

/// SentencePiece's BPE joins the two neighbours that make the token with the highest score. So each
/// way of cutting a normal token into two others is a merge, with that token's rank. It returns the
/// items of a tokenizer.json's list of merges. No score may be NaN.
std::string merges_by_score(std::span<const std::string_view> tokens,
                            std::span<const double> scores,
                            const std::function<bool(std::int64_t)>& is_normal);

}  // namespace wick::models
