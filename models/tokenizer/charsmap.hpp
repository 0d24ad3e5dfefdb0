#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/json.hpp"
#include "models/tokenizer/piece.hpp"

namespace wick::models {

/// The JSON of the Precompiled normalizer for a charsmap's bytes.
std::string precompiled_json(std::string_view charsmap);

/// SentencePiece's precompiled normalization rules: a double-array trie, in the layout of
/// darts-clone, that maps short strings to their replacements.
class Charsmap {
 public:
  /// Reads the base64 of a Precompiled normalizer. Null and the empty string have no rules.
  explicit Charsmap(const Json& encoded);

  /// Replaces each short grapheme cluster that has a rule, and else each character that has one.
  RewrittenText operator()(Piece piece) const;

 private:
  void check_rules(const Json& encoded) const;
  /// The replacement for the shortest prefix of `key` that has one.
  [[nodiscard]] std::optional<std::string_view> find(std::string_view key) const;

  std::vector<std::uint32_t> units_;
  /// Each replacement ends with a zero byte.
  std::string replacements_;
};

}  // namespace wick::models
