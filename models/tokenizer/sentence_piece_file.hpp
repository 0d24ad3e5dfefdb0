// The contents of a SentencePiece model file, which is a protocol buffer.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models {

struct SentencePieceFile {
  enum class Kind : std::uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };
  struct Token {
    std::string content;
    double score = 0;
    Kind kind = Kind::Control;
  };

  /// `path` is for errors.
  static SentencePieceFile parse(std::string_view bytes, const std::string& path);

  /// A token's place is its id. One of them is the unknown token.
  std::vector<Token> tokens;
  /// The model is BPE, or else Unigram.
  bool is_bpe = false;
  bool byte_fallback = false;
  bool add_dummy_prefix = true;
  bool remove_extra_whitespaces = true;
  std::string charsmap;
};

}  // namespace wick::models
