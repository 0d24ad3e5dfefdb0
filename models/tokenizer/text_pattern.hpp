#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "models/hub/json.hpp"
#include "models/tokenizer/piece.hpp"

namespace wick::models {

/// A string or a regular expression to look for in valid UTF-8. Copies share it.
class TextPattern {
 public:
  using Visit = std::function<void(std::size_t begin, std::size_t end)>;

  /// Reads {"String": ...} or {"Regex": ...}.
  explicit TextPattern(const Json& pattern);
  /// The text must not be empty.
  static TextPattern literal(std::string text);

  /// Visits the matches from left to right. Empty text has none.
  void each_match(std::string_view text, const Visit& visit) const;
  /// Each replacement is aligned with the last character of its match.
  [[nodiscard]] RewrittenText replace(Piece piece, std::string_view content) const;

 private:
  class Regex;

  TextPattern() = default;

  std::string literal_;
  /// This is null for a literal.
  std::shared_ptr<const Regex> regex_;
};

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

}  // namespace wick::models
