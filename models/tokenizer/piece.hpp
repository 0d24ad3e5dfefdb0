// Parts of a text on their way through the pipeline, with the alignments that give offsets.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

/// The bytes of the caller's character that a byte of a piece came from.
struct ByteOrigin {
  std::uint32_t start;
  std::uint32_t end;
};

/// A part of a text. It is valid only during the call that receives it.
struct Piece {
  std::string_view text;
  /// Whether the whole text starts with it.
  bool is_first;
  /// One for each byte, or null if the caller needs no offsets.
  const ByteOrigin* origins = nullptr;

  [[nodiscard]] Piece part(std::size_t begin, std::size_t end) const {
    return {text.substr(begin, end - begin), is_first && begin == 0,
            origins != nullptr ? origins + begin : nullptr};
  }
};

/// A sink never receives an empty piece.
using PieceSink = std::function<void(Piece)>;

/// Gives each byte of a text the bounds of its own character.
std::vector<ByteOrigin> own_origins(std::string_view text);

/// The text that a step makes of a piece. It has origins if that piece has them.
struct RewrittenText {
  std::string text;
  std::vector<ByteOrigin> origins = {};

  [[nodiscard]] Piece piece(bool is_first) const {
    return {text, is_first, origins.empty() ? nullptr : origins.data()};
  }

  void copy(Piece source);
  /// Aligns the bytes that have no origin yet with the character of `source` at `at`.
  void align(Piece source, std::size_t at) {
    if (source.origins != nullptr) origins.resize(text.size(), source.origins[at]);
  }
  /// The same, with the character that ends at `end`.
  void align_before(Piece source, std::size_t end);
  /// Aligns the whole text, whose character i takes the place of the next `replaced[i]` characters
  /// of `source`. It is aligned with the first of those, or with the one before if there are none.
  void align_all(Piece source, std::span<const std::uint32_t> replaced);
};

/// Puts `prefix` before a piece, aligned with its first character. An empty piece stays empty.
RewrittenText with_prefix(std::string_view prefix, Piece piece);

}  // namespace wick::models
