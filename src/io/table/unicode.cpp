#include "io/table/unicode.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace wick::tables {
namespace {

/// Every `step`th character from `first` to `last` is a capital, `offset` before its small letter.
struct Capitals {
  char32_t first;
  char32_t last;
  char32_t step;
  int offset;
};

// Latin, Greek, Cyrillic, Armenian and Georgian.
constexpr auto kCapitals = std::to_array<Capitals>({
    {0xB5, 0xB5, 1, 775},   {0xC0, 0xD6, 1, 32},        {0xD8, 0xDE, 1, 32},
    {0x100, 0x12E, 2, 1},   {0x130, 0x130, 1, -199},    {0x132, 0x136, 2, 1},
    {0x139, 0x147, 2, 1},   {0x14A, 0x176, 2, 1},       {0x178, 0x178, 1, -121},
    {0x179, 0x17D, 2, 1},   {0x18F, 0x18F, 1, 202},     {0x1A0, 0x1A4, 2, 1},
    {0x1AF, 0x1AF, 1, 1},   {0x1CD, 0x1DB, 2, 1},       {0x1DE, 0x1EE, 2, 1},
    {0x1F8, 0x21E, 2, 1},   {0x386, 0x386, 1, 38},      {0x388, 0x38A, 1, 37},
    {0x38C, 0x38C, 1, 64},  {0x38E, 0x38F, 1, 63},      {0x391, 0x3AB, 1, 32},
    {0x3C2, 0x3C2, 1, 1},   {0x400, 0x40F, 1, 80},      {0x410, 0x42F, 1, 32},
    {0x460, 0x480, 2, 1},   {0x48A, 0x4BE, 2, 1},       {0x4C1, 0x4CD, 2, 1},
    {0x4D0, 0x52E, 2, 1},   {0x531, 0x556, 1, 48},      {0x1C90, 0x1CBA, 1, -3008},
    {0x1E00, 0x1E94, 2, 1}, {0x1E9E, 0x1E9E, 1, -7615}, {0x1EA0, 0x1EFE, 2, 1},

});

/// A combining mark, and pairs of a small letter and that letter with the mark.
struct Accent {
  char32_t mark;
  std::u16string_view pairs;
};

constexpr auto kAccents = std::to_array<Accent>({
    {0x300, u"aàeèiìoòuùüǜеѐиѝâầăằêềôồơờưừyỳ"},
    {0x301, u"aáeéiíoóuúyýcćlĺnńrŕsśzźüǘϊΐαάεέηήιίϋΰοόυύωώгѓкќâấăắêếôốơớưứ"},
    {0x302, u"aâeêiîoôuûcĉgĝhĥjĵsŝwŵyŷạậẹệọộ"},
    {0x303, u"aãnñoõiĩuũâẫăẵeẽêễôỗơỡưữyỹ"},
    {0x304, u"aāeēiīoōuūüǖ"},
    {0x306, u"aăeĕgğiĭoŏuŭийуўạặ"},
    {0x307, u"cċeėgġzż"},
    {0x308, u"aäeëiïoöuüyÿιϊυϋеёії"},
    {0x309, u"aảâẩăẳeẻêểiỉoỏôổơởuủưửyỷ"},
    {0x30A, u"aåuů"},
    {0x30B, u"oőuű"},
    {0x30C, u"cčdďeělľnňrřsštťzžaǎiǐoǒuǔüǚ"},
    {0x31B, u"oơuư"},
    {0x323, u"aạeẹiịoọơợuụưựyỵ"},
    {0x326, u"sștț"},
    {0x327, u"cçgģkķlļnņrŗsştţ"},
    {0x328, u"aąeęiįuų"},
});

bool is_space(char32_t c) {
  return c <= ' ' || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x202F || c == 0x3000 ||
         c == 0xFEFF;
}

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

char32_t small_letter(char32_t c) {
  // East Asian keyboards type full-width forms of ASCII.
  if (c >= 0xFF01 && c <= 0xFF5E) c -= 0xFEE0;
  if (c < 0x80) return c >= 'A' && c <= 'Z' ? c + 32 : c;
  for (const Capitals& range : kCapitals) {
    if (c >= range.first && c <= range.last && (c - range.first) % range.step == 0)
      return c + range.offset;
  }
  return c;
}

/// The one character for a letter and a mark, or 0.
char32_t composed(char32_t letter, char32_t mark) {
  if (mark < kAccents.front().mark || mark > kAccents.back().mark) return 0;
  for (const Accent& accent : kAccents) {
    for (std::size_t i = 0; accent.mark == mark && i < accent.pairs.size(); i += 2) {
      if (char32_t{accent.pairs[i]} == letter) return accent.pairs[i + 1];
    }
  }
  return 0;
}

/// Takes one character off the text. A byte that is not UTF-8 becomes U+FFFD.
char32_t take(std::string_view& text) {
  const CodePoint first = first_code_point(text);
  text.remove_prefix(std::max<std::size_t>(first.size, 1));
  return first.value;
}

}  // namespace

CodePoint first_code_point(std::string_view text) {
  constexpr CodePoint kInvalid{0xFFFD, 0};
  constexpr std::array<char32_t, 5> kLeast{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return {lead, 1};
  const std::size_t size = std::countl_one(lead);
  if (size < 2 || size > 4 || size > text.size()) return kInvalid;
  char32_t value = lead & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    if (!is_continuation(text[i])) return kInvalid;
    value = value << 6U | (static_cast<unsigned char>(text[i]) & 0x3FU);
  }
  const bool valid = value >= kLeast[size] && value <= 0x10FFFF && value >> 11U != 0x1B;
  return valid ? CodePoint{value, size} : kInvalid;
}

void append_utf8(std::string& text, char32_t value) {
  if (value < 0x80) {
    text += static_cast<char>(value);
    return;
  }
  unsigned more = 1 + static_cast<unsigned>(value >= 0x800) + static_cast<unsigned>(value > 0xFFFF);
  text += static_cast<char>(0xFF80U >> more | value >> (6 * more));
  while (more-- > 0) text += static_cast<char>(0x80U | (value >> (6 * more) & 0x3FU));
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) append_utf8(valid, take(text));
  return valid;
}

std::string_view trim_slowly(std::string_view text) {
  for (std::string_view rest = text; !rest.empty() && is_space(take(rest));) text = rest;
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && is_continuation(text[last])) --last;
    if (!is_space(first_code_point(text.substr(last)).value)) break;
    text = text.substr(0, last);
  }
  return text;
}

std::string folded(std::string_view text) {
  std::string key;
  char32_t last = 0;
  std::size_t last_at = 0;
  for (text = trimmed(text); !text.empty();) {
    char32_t c = take(text);
    c = is_space(c) ? ' ' : small_letter(c);
    if (c == ' ' && last == ' ') continue;
    if (const char32_t accented = composed(last, c); accented != 0) {
      key.resize(last_at);
      c = accented;
    }
    if (c == U'ß') {
      key += 's';
      c = 's';
    }
    last = c;
    last_at = key.size();
    append_utf8(key, c);
  }
  return key;
}

std::string shown(std::string_view text) {
  constexpr int kMostCharacters = 60;
  std::string quoted = "\"";
  for (int count = 0; count < kMostCharacters && !text.empty(); ++count) {
    const char32_t c = take(text);
    append_utf8(quoted, c < ' ' || (c >= 0x7F && c < 0xA0) ? ' ' : c);
  }
  return quoted + (text.empty() ? "\"" : "…\"");
}

}  // namespace wick::tables
