#include "models/tokenizer/character_classes.hpp"

#include <utf8proc.h>

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/unicode_versions.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

template <class T>
bool within(T value, T first, T last) {
  return value >= first && value <= last;
}

bool in(char32_t c, char32_t first, char32_t last) { return within(c, first, last); }

utf8proc_category_t category(char32_t c) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(c));
}

/// The category that a punctuation, mark or format character had in the older Unicode tables of
/// `tokenizers`. A few have changed category since.
utf8proc_category_t old_category(char32_t c) {
  switch (c) {
    case 0x166D:
    case 0x111C9: return UTF8PROC_CATEGORY_PO;
    case 0x1734:
    case 0x1171E: return UTF8PROC_CATEGORY_MN;
    case 0x1CF2:
    case 0x1CF3:
    case 0xA9BD: return UTF8PROC_CATEGORY_MC;
    default: return category(c);
  }
}

char32_t simple_lowercase(char32_t c) {
  // These mappings are new in Unicode 16.0, so the system's utf8proc may lack them.
  if (in(c, 0x10D50, 0x10D65)) return c + 0x20;
  switch (c) {
    case 0x1C89:
    case 0xA7CC:
    case 0xA7DA: return c + 1;
    case 0xA7CB: return 0x264;
    case 0xA7DC: return 0x19B;
    default: return utf8proc_tolower(static_cast<utf8proc_int32_t>(c));
  }
}

}  // namespace

bool is_space(char32_t c) {
  if (c < 0x80) return c == ' ' || in(c, '\t', '\r');
  return c == 0x85 || within(category(c), UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

bool is_punctuation(char32_t c) {
  if (c < 0x80) return in(c, '!', '/') || in(c, ':', '@') || in(c, '[', '`') || in(c, '{', '~');
  return within(old_category(c), UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO) &&
         !is_after_unicode_8(c);
}

bool is_control(char32_t c) {
  if (c < 0xA0) return c < ' ' || c >= 0x7F;
  const utf8proc_category_t kind = category(c);
  return kind == UTF8PROC_CATEGORY_CO || (kind == UTF8PROC_CATEGORY_CF && !is_after_unicode_8(c));
}

bool is_nonspacing_mark(char32_t c) {
  // U+1885 and U+1886, which are Mongolian, were letters until Unicode 9.0.
  return c >= 0x300 && old_category(c) == UTF8PROC_CATEGORY_MN && !is_after_unicode_8(c) &&
         !in(c, 0x1885, 0x1886);
}

bool is_mark(char32_t c) {
  return c >= 0x300 && within(old_category(c), UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME) &&
         !is_after_unicode_9(c);
}

bool is_number(char32_t c) {
  if (c < 0x80) return in(c, '0', '9');
  return within(category(stand_in(c)), UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool is_word_character(char32_t c) {
  const utf8proc_category_t kind = category(stand_in(c));
  const bool is_enclosed_letter = in(c, 0x24B6, 0x24E9) || in(c, 0x1F130, 0x1F149) ||
                                  in(c, 0x1F150, 0x1F169) || in(c, 0x1F170, 0x1F189);
  return within(kind, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL) || kind == UTF8PROC_CATEGORY_PC ||
         in(c, 0x200C, 0x200D) || is_enclosed_letter;
}

bool is_chinese(char32_t c) {
  return in(c, 0x3400, 0x4DBF) || in(c, 0x4E00, 0x9FFF) || in(c, 0xF900, 0xFAFF) ||
         in(c, 0x20000, 0x2A6DF) || in(c, 0x2A700, 0x2B81F) || in(c, 0x2B920, 0x2CEAF) ||
         in(c, 0x2F800, 0x2FA1F);
}

void append_lowercase(std::string& text, char32_t c) {
  if (c < 0x80) {
    text += static_cast<char>(in(c, 'A', 'Z') ? c + ('a' - 'A') : c);
    return;
  }
  append(text, simple_lowercase(c));
  // "İ" keeps its dot, and is the only letter whose lower case is two code points.
  if (c == 0x130) append(text, 0x307);
}

std::size_t after_spaces(std::string_view text, std::size_t at) {
  CancellationPoll poll;
  for (std::size_t next = at; at < text.size() && is_space(next_character(text, next)); poll())
    at = next;
  return at;
}

std::size_t before_spaces(std::string_view text) {
  std::size_t at = text.size();
  CancellationPoll poll;
  for (std::size_t next = at; at > 0 && is_space(previous_character(text, next)); poll()) at = next;
  return at;
}

}  // namespace wick::models
