// Cuts a template into tokens, and applies Jinja's whitespace control with `trim_blocks` and
// `lstrip_blocks` on, as transformers has them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wick::models::jinja {

struct Token {
  enum class Kind : std::uint8_t {
    Text,
    PrintStart,
    PrintEnd,
    TagStart,
    TagEnd,
    Name,
    String,
    Integer,
    Float,
    Symbol,
    End,
  };

  Kind kind;
  int line;
  /// A string's escapes are decoded, and a number has no underscores.
  std::string spelling;
};

/// The last token is an `End`.
std::vector<Token> read_tokens(std::string_view source);

[[noreturn]] void refuse_syntax(int line, std::string_view problem);

}  // namespace wick::models::jinja
