#include "models/tokenizer/utf8.hpp"

#include <utf8proc.h>
#include <wick/text.hpp>

#include <algorithm>
#include <array>

namespace wick::models {

void append_wide(std::string& text, char32_t c) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(c), bytes.data());
  for (int i = 0; i < size; ++i) text += static_cast<char>(bytes[i]);
}

std::size_t count_characters(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation);
}

std::string take_text(std::string& bytes, bool last) {
  const std::size_t length = bytes.size() - (last ? 0 : incomplete_utf8_length(bytes));
  std::string text = replace_invalid_utf8(std::string_view(bytes).substr(0, length));
  bytes.erase(0, length);
  return text;
}

}  // namespace wick::models
