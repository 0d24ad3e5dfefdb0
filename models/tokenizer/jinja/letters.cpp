// Python's classes of characters and its case mappings, from utf8proc's tables.
#include <utf8proc.h>

#include <array>

#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

utf8proc_category_t general_category(char32_t c) {
  return utf8proc_category(static_cast<utf8proc_int32_t>(c));
}

bool is_cased(char32_t c) {
  return is_lowercase(c) || is_uppercase(c) || general_category(c) == UTF8PROC_CATEGORY_LT;
}

/// utf8proc maps one character to one. Those that become several, as ß becomes SS, are the ones
/// whose case folding is several.
void append_uppercase(std::string& bytes, char32_t c, bool is_title) {
  std::array<utf8proc_int32_t, 4> folded{static_cast<utf8proc_int32_t>(c)};
  utf8proc_ssize_t count = 1;
  if (is_lowercase(c))
    count = utf8proc_decompose_char(folded[0], folded.data(), 4, UTF8PROC_CASEFOLD, nullptr);
  if (count == 1) folded[0] = static_cast<utf8proc_int32_t>(c);
  for (utf8proc_ssize_t i = 0; i < count; ++i) {
    utf8proc_int32_t mapped = folded[i];
    if (!is_title) {
      mapped = utf8proc_toupper(mapped);
    } else if (i == 0) {
      mapped = utf8proc_totitle(mapped);
    }
    append(bytes, static_cast<char32_t>(mapped));
  }
}

/// Whether a character is raised, given the one before it. The first has a space before it.
bool is_raised(LetterCase letter_case, bool is_first, char32_t before) {
  switch (letter_case) {
    case LetterCase::Lower: return false;
    case LetterCase::Upper: return true;
    case LetterCase::Capitalized: return is_first;
    case LetterCase::Title: return !is_cased(before);
    default:
      return is_python_space(before) || std::u32string_view(U"-({[<").find(before) != kNowhere;
  }
}

}  // namespace

bool is_letter(char32_t c) {
  const utf8proc_category_t category = general_category(c);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

bool is_decimal_digit(char32_t c) { return general_category(c) == UTF8PROC_CATEGORY_ND; }
bool is_lowercase(char32_t c) { return general_category(c) == UTF8PROC_CATEGORY_LL; }
bool is_uppercase(char32_t c) { return general_category(c) == UTF8PROC_CATEGORY_LU; }

bool is_printable(char32_t c) {
  // The separators and the control characters are the last categories.
  const utf8proc_category_t category = general_category(c);
  return c == ' ' || (category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS);
}

Text change_case(const Text& whole, LetterCase letter_case) {
  const std::string_view bytes = whole.view();
  const bool is_title = letter_case == LetterCase::Capitalized || letter_case == LetterCase::Title;
  Text result;
  char32_t before = ' ';
  for (std::size_t at = 0, end = 0; at < bytes.size(); at = end) {
    const char32_t c = next_character(bytes, end);
    std::string mapped;
    std::size_t ahead = end;
    if (is_raised(letter_case, at == 0, before)) {
      append_uppercase(mapped, c, is_title);
    } else if (c == U'Σ' && is_cased(before) &&
               (end == bytes.size() || !is_cased(next_character(bytes, ahead)))) {
      append(mapped, U'ς');
    } else {
      append_lowercase(mapped, c);
    }
    result.append(mapped, whole.authors()[at]);
    before = c;
  }
  return result;
}

}  // namespace wick::models::jinja
