// utf8proc's own normalisation would take quadratic time over a long run of marks.
#include "models/tokenizer/normal_forms.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "models/tokenizer/unicode_versions.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using Characters = std::vector<utf8proc_int32_t>;

int combining_class(utf8proc_int32_t c) { return utf8proc_get_property(c)->combining_class; }

void order_marks(Characters& characters) {
  for (auto first = characters.begin(); first != characters.end();) {
    const auto last = std::find_if(first + 1, characters.end(),
                                   [](utf8proc_int32_t c) { return combining_class(c) == 0; });
    if (!std::ranges::is_sorted(first, last, {}, combining_class))
      std::ranges::stable_sort(first, last, {}, combining_class);
    first = last;
  }
}

void decompose(char32_t c, bool compatibility, Characters& characters) {
  // The longest is that of U+FDFA, with 18.
  std::array<utf8proc_int32_t, 18> parts{};
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatibility ? UTF8PROC_COMPAT : 0));
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(c), parts.data(),
                                             parts.size(), options, nullptr);
  characters.insert(characters.end(), parts.begin(),
                    parts.begin() + std::min(count, std::ssize(parts)));
}

void flush(Characters& characters, bool compose, std::string& text) {
  order_marks(characters);
  if (compose && characters.size() > 1) {
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    characters.resize(utf8proc_normalize_utf32(characters.data(), std::ssize(characters), options));
  }
  for (const utf8proc_int32_t c : characters) append(text, c);
  characters.clear();
}

}  // namespace

std::string to_normal_form(std::string_view text, NormalForm form) {
  const bool compose = form == NormalForm::NFC || form == NormalForm::NFKC;
  const bool compatibility = form == NormalForm::NFKC || form == NormalForm::NFKD;
  std::string result;
  result.reserve(text.size());
  Characters pending;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t c = next_character(text, at);
    const bool is_lone_ascii =
        c < 0x80 && (at == text.size() || static_cast<unsigned char>(text[at]) < 0x80);
    // utf8proc 2.8 would lose U+11A7 after a Hangul syllable.
    if (is_lone_ascii || c == 0x11A7 || is_after_unicode_9(c)) {
      if (!pending.empty()) flush(pending, compose, result);
      append(result, c);
    } else {
      decompose(c, compatibility, pending);
    }
  }
  flush(pending, compose, result);
  return result;
}

}  // namespace wick::models
