#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace wick::models {

/// Who wrote a byte of a prompt, from the most trusted to the least. `Assistant` is the text of the
/// model's own earlier turns.
enum class Author : std::uint8_t { Template, Assistant, Caller };

struct AuthoredPrompt {
  std::string text;
  /// One for each byte.
  std::vector<Author> authors;
};

}  // namespace wick::models
