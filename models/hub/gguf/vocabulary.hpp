// The tokens of a GGUF file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/hub/gguf/keys.hpp"
#include "models/hub/gguf/pre_tokenizers.hpp"

namespace wick::models::gguf {

enum class TokenizerKind : std::uint8_t { ByteLevel, SentencePiece, WordPiece };

struct TokenList {
  /// `model` must outlive it.
  explicit TokenList(const Model& model);

  /// The id of the token with a role in transformers, such as "bos". Where the file names none,
  /// this is llama.cpp's default.
  [[nodiscard]] std::optional<std::int64_t> id_of(std::string_view role);
  /// The id under a key, or nothing if that is missing or names no token.
  [[nodiscard]] std::optional<std::int64_t> id_under(std::string_view key);
  /// The token as tokenizer.json spells it.
  [[nodiscard]] std::string spelling(std::int64_t id) const;
  [[nodiscard]] bool is_special(std::int64_t id) const {
    return types[id] == TokenType::Control || types[id] == TokenType::Unknown;
  }

  /// Those under "tokenizer.ggml.".
  Keys keys;
  TokenizerKind kind;
  /// The unused tokens at the end, which only pad the table of words, are left out.
  std::vector<std::string_view> tokens;
  std::vector<TokenType> types;
};

}  // namespace wick::models::gguf
