#include "models/tokenizer/byte_alphabet.hpp"

#include <array>
#include <cstdint>

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

/// GPT-2's map from bytes to characters. The visible characters of Latin-1 stand for themselves,
/// and the other 68 bytes take the code points from U+0100 on.
constexpr auto kLetters = [] {
  std::array<char32_t, 256> letters{};
  char32_t next = 0x100;
  for (char32_t byte = 0; byte < 256; ++byte)
    letters[byte] = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD) ? byte : next++;
  return letters;
}();

/// The inverse map, which has -1 for a code point that stands for no byte.
constexpr auto kBytes = [] {
  std::array<std::int16_t, 256 + 68> bytes{};
  bytes.fill(-1);
  for (std::int16_t byte = 0; byte < 256; ++byte) bytes[kLetters[byte]] = byte;
  return bytes;
}();

}  // namespace

void append_spelling(std::string& spelling, std::string_view bytes) {
  CancellationPoll poll;
  for (const unsigned char byte : bytes) {
    append(spelling, kLetters[byte]);
    poll();
  }
}

void append_spelled_bytes(std::string& bytes, std::string_view token) {
  const std::size_t before = bytes.size();
  for (std::size_t at = 0; at < token.size();) {
    const char32_t letter = next_character(token, at);
    if (letter >= kBytes.size() || kBytes[letter] < 0) {
      bytes.resize(before);
      bytes += token;
      return;
    }
    bytes += static_cast<char>(kBytes[letter]);
  }
}

}  // namespace wick::models
