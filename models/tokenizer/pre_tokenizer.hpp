#pragma once

#include <functional>
#include <string_view>

#include "models/hub/json.hpp"

namespace wick::models {

/// A part of a text, which is never empty. It is valid only during the call that receives it.
struct Piece {
  std::string_view text;
  /// Whether the whole text starts with it.
  bool is_first;
};

using PieceSink = std::function<void(Piece)>;
/// Splits a piece into words, and passes them to the sink in order. No token spans two words.
using PreTokenizer = std::function<void(Piece, const PieceSink&)>;

PreTokenizer read_pre_tokenizer(const Json& settings, bool has_normalizer);

}  // namespace wick::models
