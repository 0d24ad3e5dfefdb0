// Wick's one UTF-8 validator. Only `utf8proc_iterate` decides whether a character is valid.
#include "base/utf8.hpp"

#include <utf8proc.h>
#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "base/thread_state.hpp"

namespace wick {
namespace {

constexpr std::size_t kMaxCharacterBytes = 4;
constexpr int kReplacementCodePoint = 0xFFFD;
/// The bytes between two checks for cancellation.
constexpr std::size_t kCancellationInterval = 1 << 13;

/// Returns the length of the first character, or a negative number if it is invalid.
std::ptrdiff_t decode_first(std::string_view bytes, int& code_point) {
  return utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(bytes.data()), std::ssize(bytes),
                          &code_point);
}

/// Whether the bytes begin a character, and need more bytes to complete it.
bool is_incomplete_character(std::string_view bytes) {
  // The range of a second byte always includes the lowest continuation byte or the highest.
  return std::ranges::any_of(std::array{'\x80', '\xBF'}, [&](char continuation) {
    std::array<char, kMaxCharacterBytes> padded{};
    padded.fill(continuation);
    bytes.copy(padded.data(), padded.size());
    int ignored = 0;
    return decode_first({padded.data(), padded.size()}, ignored) > std::ssize(bytes);
  });
}

/// `bytes` starts with an invalid sequence. Its maximal subpart is the longest prefix that could
/// have begun a character, or else one byte.
std::size_t maximal_subpart_length(std::string_view bytes) {
  std::size_t length = 1;
  while (length < bytes.size() && is_incomplete_character(bytes.substr(0, length + 1))) ++length;
  return length;
}

/// Returns 8 if the next eight bytes are ASCII, 1 if only the next byte is known to be, or else 0.
std::size_t ascii_step(std::string_view bytes, std::size_t at) {
  if (static_cast<unsigned char>(bytes[at]) >= 0x80) return 0;
  std::uint64_t word = 0;
  if (bytes.size() - at < sizeof word) return 1;
  std::memcpy(&word, &bytes[at], sizeof word);
  return (word & 0x8080808080808080U) == 0 ? sizeof word : 1;
}

}  // namespace

int take_character(std::string_view& text) {
  int code_point = 0;
  const std::ptrdiff_t length = decode_first(text, code_point);
  text.remove_prefix(std::max<std::ptrdiff_t>(length, 1));
  return length > 0 ? code_point : kReplacementCodePoint;
}

std::string encode_character(int code_point) {
  std::array<std::uint8_t, kMaxCharacterBytes> bytes{};
  return {bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data())};
}

std::size_t valid_utf8_length(std::string_view bytes) {
  std::size_t at = 0;
  while (true) {
    for (const std::size_t stop = std::min(bytes.size(), at + kCancellationInterval); at < stop;) {
      if (const std::size_t step = ascii_step(bytes, at); step > 0) {
        at += step;
        continue;
      }
      int ignored = 0;
      const std::ptrdiff_t length = decode_first({&bytes[at], bytes.size() - at}, ignored);
      if (length < 0) return at;
      at += length;
    }
    if (at == bytes.size()) return at;
    check_cancellation();
  }
}

std::string replace_invalid_utf8(std::string_view bytes) {
  std::string valid;
  while (true) {
    const std::size_t length = valid_utf8_length(bytes);
    valid += bytes.substr(0, length);
    bytes.remove_prefix(length);
    if (bytes.empty()) return valid;
    if (bytes.size() > kCancellationInterval) check_cancellation();
    valid += "\uFFFD";
    bytes.remove_prefix(maximal_subpart_length(bytes));
  }
}

std::size_t incomplete_utf8_length(std::string_view bytes) {
  for (std::size_t length = 1; length < kMaxCharacterBytes && length <= bytes.size(); ++length) {
    const std::string_view tail = bytes.substr(bytes.size() - length);
    if (static_cast<unsigned char>(tail[0]) < 0x80) break;
    if (is_incomplete_character(tail)) return length;
  }
  return 0;
}

}  // namespace wick
