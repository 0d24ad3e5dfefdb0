// Unicode normalization: decomposition, canonical ordering of marks, and composition. The marks are
// sorted here, because utf8proc would take quadratic time over a long run of them.
#include "models/tokenizer/normal_forms.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <vector>

#include "models/tokenizer/cancellation.hpp"
#include "models/tokenizer/unicode_versions.hpp"
#include "models/tokenizer/utf8.hpp"

namespace wick::models {
namespace {

using Characters = std::vector<utf8proc_int32_t>;

int combining_class(utf8proc_int32_t c) { return utf8proc_get_property(c)->combining_class; }

template <class Character>
void order_marks(std::vector<Character>& characters, const auto& combining_class_of) {
  CancellationPoll poll;
  const auto class_of = [&](const Character& c) {
    poll();
    return combining_class_of(c);
  };
  for (auto first = characters.begin(); first != characters.end();) {
    const auto last = std::ranges::find(first + 1, characters.end(), 0, class_of);
    if (!std::ranges::is_sorted(first, last, {}, class_of))
      std::ranges::stable_sort(first, last, {}, class_of);
    first = last;
  }
}

void decompose(char32_t c, bool compatibility, Characters& characters) {
  // The longest decomposition is that of U+FDFA, with 18 code points.
  std::array<utf8proc_int32_t, 18> parts{};
  const auto options =
      static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (compatibility ? UTF8PROC_COMPAT : 0));
  const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(c), parts.data(),
                                             parts.size(), options, nullptr);
  characters.insert(characters.end(), parts.begin(),
                    parts.begin() + std::min(count, std::ssize(parts)));
}

void normalize(Characters& characters, bool compose) {
  order_marks(characters, [](utf8proc_int32_t c) { return combining_class(c); });
  if (compose && characters.size() > 1) {
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
    characters.resize(utf8proc_normalize_utf32(characters.data(), std::ssize(characters), options));
  }
}

void flush(Characters& characters, bool compose, std::string& text) {
  normalize(characters, compose);
  for (const utf8proc_int32_t c : characters) append(text, c);
  characters.clear();
}

/// Flushes what comes before the starter at `starter`, which no mark is reordered across. The last
/// character stays, because it may yet compose with that starter, as Hangul's jamo do.
void flush_before(std::size_t starter, Characters& characters, bool compose, std::string& text) {
  const Characters rest(characters.begin() + starter, characters.end());
  characters.resize(starter);
  normalize(characters, compose);
  for (std::size_t i = 0; i + 1 < characters.size(); ++i) append(text, characters[i]);
  characters.erase(characters.begin(), characters.end() - 1);
  characters.insert(characters.end(), rest.begin(), rest.end());
}

std::string normal_text(std::string_view text, bool compatibility, bool compose) {
  std::string result;
  result.reserve(text.size());
  // A text with no ASCII is flushed about every this many characters, to bound time and memory.
  constexpr std::size_t kEnoughPending = 1024;
  Characters pending;
  CancellationPoll poll;
  for (std::size_t at = 0; at < text.size(); poll()) {
    const char32_t c = next_character(text, at);
    const bool is_lone_ascii =
        c < 0x80 && (at == text.size() || static_cast<unsigned char>(text[at]) < 0x80);
    // utf8proc 2.8 would lose U+11A7 after a Hangul syllable.
    if (is_lone_ascii || c == 0x11A7 || is_after_unicode_9(c)) {
      if (!pending.empty()) flush(pending, compose, result);
      append(result, c);
    } else {
      const std::size_t first = pending.size();
      decompose(c, compatibility, pending);
      if (first >= kEnoughPending && combining_class(pending[first]) == 0)
        flush_before(first, pending, compose, result);
    }
  }
  flush(pending, compose, result);
  return result;
}

/// A character of a text's full decomposition.
struct DecomposedPart {
  utf8proc_int32_t character;
  int combining_class;
  /// Whether it is the first part of the character that it came from.
  bool is_first;
  bool is_used = false;
};

void decompose_as_unicode_9(char32_t c, bool compatibility, Characters& characters) {
  characters.clear();
  if (c < 0x80 || is_after_unicode_9(c)) {
    characters.push_back(static_cast<utf8proc_int32_t>(c));
  } else {
    decompose(c, compatibility, characters);
  }
}

std::vector<DecomposedPart> ordered_parts(std::string_view text, bool compatibility) {
  std::vector<DecomposedPart> parts;
  Characters characters;
  CancellationPoll poll;
  for (std::size_t at = 0; at < text.size(); poll()) {
    decompose_as_unicode_9(next_character(text, at), compatibility, characters);
    for (const utf8proc_int32_t& c : characters) {
      const int order = c < 0x80 || is_after_unicode_9(c) ? 0 : combining_class(c);
      parts.push_back({c, order, &c == characters.data()});
    }
  }
  order_marks(parts, [](const DecomposedPart& part) { return part.combining_class; });
  return parts;
}

/// How many characters of `source` each one of `normal` replaces. As in `tokenizers`, that is the
/// number of first parts among the parts that it is composed of.
std::vector<std::uint32_t> replaced_counts(std::string_view source, std::string_view normal,
                                           bool compatibility) {
  std::vector<DecomposedPart> parts = ordered_parts(source, compatibility);
  std::vector<std::uint32_t> counts;
  Characters characters;
  auto unused = parts.begin();
  CancellationPoll poll;
  for (std::size_t at = 0; at < normal.size(); poll()) {
    decompose_as_unicode_9(next_character(normal, at), false, characters);
    std::uint32_t& count = counts.emplace_back(0);
    for (const utf8proc_int32_t c : characters) {
      const auto part = std::find_if(unused, parts.end(), [&](const DecomposedPart& other) {
        return other.character == c && !other.is_used;
      });
      if (part == parts.end()) continue;
      part->is_used = true;
      count += part->is_first ? 1 : 0;
    }
    while (unused != parts.end() && unused->is_used) ++unused;
  }
  return counts;
}

}  // namespace

RewrittenText to_normal_form(Piece piece, NormalForm form) {
  const bool compose = form == NormalForm::NFC || form == NormalForm::NFKC;
  const bool compatibility = form == NormalForm::NFKC || form == NormalForm::NFKD;
  RewrittenText result{normal_text(piece.text, compatibility, compose)};
  if (piece.origins != nullptr)
    result.align_all(piece, replaced_counts(piece.text, result.text, compatibility));
  return result;
}

}  // namespace wick::models
