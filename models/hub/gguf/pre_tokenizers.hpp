// GGUF does not describe how byte-level BPE splits a text into words. It gives only a name, in the
// key tokenizer.ggml.pre.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace wick::models::gguf {

/// The values in tokenizer.ggml.token_type.
enum class TokenType : std::uint8_t { Normal = 1, Unknown, Control, UserDefined, Unused, Byte };

/// SentencePiece's visible space, which in GGUF also marks the start of one of WordPiece's words.
constexpr std::string_view kSpaceMark = "▁";

/// Wick's own keys, for the ids of the tokens that take the white space before or after them.
constexpr std::string_view kLeftStripKey = "wick.lstrip_token_ids";
constexpr std::string_view kRightStripKey = "wick.rstrip_token_ids";

/// The pattern that splits off each digit, as the step `Digits` does.
constexpr std::string_view kEachDigit = R"(\p{N})";

struct WordSplitting {
  /// Its names, with spaces between them. The first is the one to write.
  std::string_view names;
  /// The regular expressions that split the text in turn, as the models' own tokenizer.json spell
  /// them. Those that are not needed are empty.
  std::array<std::string_view, 5> patterns;
  /// Whether GPT-2's expression follows them.
  bool ends_as_gpt2 = false;
  bool ignore_merges = false;
  /// These two hold where the file has no key for them.
  bool adds_bos = false;
  bool normalizes_nfc = false;
};

std::span<const WordSplitting> word_splittings();

}  // namespace wick::models::gguf
