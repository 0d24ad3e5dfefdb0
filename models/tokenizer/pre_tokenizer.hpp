#pragma once

#include <functional>
#include <string_view>

#include "models/hub/json.hpp"

namespace wick::models {

/// A part of a text, never empty. It lives as long as the call that is given it.
struct Piece {
  std::string_view text;
  /// Whether the whole text starts with it.
  bool is_first;
};

using PieceSink = std::function<void(Piece)>;
/// Hands on the words of a piece, in order. No token spans two of them.
using PreTokenizer = std::function<void(Piece, const PieceSink&)>;

PreTokenizer read_pre_tokenizer(const Json& settings, bool has_normalizer);

}  // namespace wick::models
