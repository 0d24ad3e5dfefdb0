#pragma once

#include <functional>
#include <string_view>

#include "models/hub/json.hpp"
#include "models/tokenizer/piece.hpp"

namespace wick::models {

/// The regular expression by which ByteLevel splits.
inline constexpr std::string_view kGpt2Pattern =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

/// Splits a piece into words, and passes them to the sink in order. No token spans two words.
using PreTokenizer = std::function<void(Piece, const PieceSink&)>;

PreTokenizer read_pre_tokenizer(const Json& settings, bool has_normalizer);

/// Whether a step treats the start of the text in its own way. After a normalizer, which may have
/// removed that start, its pieces must have origins.
bool marks_first_word(const Json& settings);

}  // namespace wick::models
