#include "models/tokenizer/utf8.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "models/tokenizer/cancellation.hpp"

namespace wick::models {
namespace {

/// The longest start of `bytes` that could begin a character of several bytes, or else one byte.
struct Run {
  std::size_t size;
  bool is_whole;
  /// Whether more bytes could make it whole.
  bool is_cut;
};

Run first_run(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  if (lead < 0xC2 || lead > 0xF4) return {1, false, false};
  const std::size_t needed = 2 + static_cast<int>(lead >= 0xE0) + static_cast<int>(lead >= 0xF0);
  std::size_t size = 1;
  for (; size < std::min(needed, bytes.size()) && is_continuation(bytes[size]); ++size) {
    // The second byte tells overlong forms, surrogates and values past U+10FFFF.
    const auto second = static_cast<unsigned char>(bytes[1]);
    if ((lead == 0xE0 && second < 0xA0) || (lead == 0xED && second >= 0xA0) ||
        (lead == 0xF0 && second < 0x90) || (lead == 0xF4 && second >= 0x90)) {
      break;
    }
  }
  return {size, size == needed, size == bytes.size()};
}

}  // namespace

void append_wide(std::string& text, char32_t c) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(c), bytes.data());
  for (int i = 0; i < size; ++i) text += static_cast<char>(bytes[i]);
}

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::size_t valid_length(std::string_view bytes) {
  std::size_t at = 0;
  for (CancellationPoll poll; at < bytes.size(); poll()) {
    if (static_cast<unsigned char>(bytes[at]) < 0x80) {
      ++at;
      continue;
    }
    const Run run = first_run(bytes.substr(at));
    if (!run.is_whole) break;
    at += run.size;
  }
  return at;
}

std::string take_text(std::string& bytes, bool last) {
  std::string text;
  std::string_view rest = bytes;
  for (CancellationPoll poll;; poll()) {
    const std::size_t valid = valid_length(rest);
    text += rest.substr(0, valid);
    rest.remove_prefix(valid);
    if (rest.empty()) break;
    const Run run = first_run(rest);
    if (run.is_cut && !last) break;
    text += kReplacementCharacter;
    rest.remove_prefix(run.size);
  }
  bytes.erase(0, bytes.size() - rest.size());
  return text;
}

}  // namespace wick::models
