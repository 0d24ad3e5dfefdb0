#include "models/tokenizer/regex_syntax.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>

#include "base/text.hpp"

namespace wick::models {
namespace {

constexpr std::string_view kWordInClass =
    R"(\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{24B6}-\x{24E9})"
    R"(\x{1F130}-\x{1F149}\x{1F150}-\x{1F169}\x{1F170}-\x{1F189})";

/// The class for `\w`. Outside a character class, Oniguruma also counts Latin-1's superscripts and
/// fractions.
std::string word_class(bool negated) {
  return text("[{}{}²³¹¼½¾]", negated ? "^" : "", kWordInClass);
}

bool is_one_of(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }

class Rewriter {
 public:
  explicit Rewriter(std::string_view source) : rest_(source) {}

  Pcre2Syntax run() {
    while (!rest_.empty() && result_.unsupported.empty()) {
      if (rest_[0] == '\\' && rest_.size() > 1) {
        escape();
      } else if (depth_ > 0) {
        inside_class();
      } else {
        outside_class();
      }
    }
    return result_;
  }

 private:
  void rewrite(std::size_t size, std::string_view replacement) {
    result_.pattern += replacement;
    rest_.remove_prefix(std::min(size, rest_.size()));
  }
  void keep(std::size_t size) { rewrite(size, rest_.substr(0, size)); }
  void refuse(std::size_t size) { result_.unsupported = rest_.substr(0, size); }

  [[nodiscard]] bool starts_with_any(std::initializer_list<std::string_view> starts) const {
    return std::ranges::any_of(starts, [&](auto start) { return rest_.starts_with(start); });
  }

  /// The length of the pattern up to and including the next closing brace.
  [[nodiscard]] std::size_t through_brace() const {
    return std::min(rest_.find('}'), rest_.size() - 1) + 1;
  }

  void escape() {
    const char letter = rest_[1];
    const bool is_special = std::isalnum(static_cast<unsigned char>(letter)) != 0;
    if (!is_special || is_one_of(letter, "sSdDtnrfaeAzZ")) {
      keep(2);
    } else if (is_one_of(letter, "pPx") && rest_.substr(2).starts_with('{')) {
      braced_escape();
    } else if (letter == 'x' && rest_.size() > 2 && is_one_of(rest_[2], "01234567")) {
      // Above 7F, this escape means a byte to Oniguruma but a code point to PCRE2.
      keep(3);
    } else if (letter == 'u') {
      rewrite(6, text(R"(\x{{{}}})", rest_.substr(2, 4)));
    } else if (letter == 'v') {
      rewrite(2, R"(\x0B)");
    } else if (letter == 'w' && depth_ > 0) {
      rewrite(2, kWordInClass);
    } else if (is_one_of(letter, "wW") && depth_ == 0) {
      rewrite(2, word_class(letter == 'W'));
    } else if (letter == 'b' && depth_ == 0) {
      rewrite(2, text("(?:(?<={0})(?!{0})|(?<!{0})(?={0}))", word_class(false)));
    } else {
      refuse(2);
    }
  }

  void braced_escape() {
    const std::size_t name = rest_.substr(3).starts_with('^') ? 4 : 3;
    // A name of more than two letters is a script. Without "sc:", PCRE2 would also match the
    // characters that the script shares with others.
    if (rest_[1] != 'x' && through_brace() > name + 3) {
      keep(name);
      result_.pattern += "sc:";
    }
    keep(through_brace());
  }

  void inside_class() {
    // A nested class loses its brackets, so a hyphen next to one would become a range.
    if (starts_with_any({"[^", "[:", "[]", "&&", "[-", "-["}) ||
        (depth_ > 1 && starts_with_any({"-]", "]-"}))) {
      refuse(2);
    } else if (rest_[0] == '[') {
      // A class inside a class is their union.
      ++depth_;
      rewrite(1, "");
    } else if (rest_[0] == ']') {
      rewrite(1, --depth_ == 0 ? "]" : "");
    } else {
      keep(1);
    }
  }

  void outside_class() {
    if (rest_[0] == '[') {
      ++depth_;
      keep(rest_.starts_with("[^") ? 2 : 1);
      if (rest_.starts_with(']')) keep(1);
    } else if (rest_[0] == '{') {
      count();
    } else if (rest_.starts_with("(?") && rest_.size() > 2 && !is_one_of(rest_[2], ":=!<>") &&
               !rest_.starts_with("(?i:") &&
               !(rest_.starts_with("(?i)") && result_.pattern.empty())) {
      refuse(3);
    } else if (rest_.starts_with("(*")) {
      refuse(2);
    } else {
      keep(1);
    }
  }

  /// Translates a counted quantifier. Oniguruma reads {n,m}+ and {n}? as nested quantifiers, where
  /// PCRE2 reads a possessive and a lazy one, so both are refused.
  void count() {
    const std::size_t end = rest_.find_first_not_of("0123456789,", 1);
    if (end == std::string_view::npos || end == 1 || rest_[end] != '}') {
      keep(1);
      return;
    }
    const bool is_exact = rest_.substr(0, end).find(',') == std::string_view::npos;
    if (rest_.substr(end).starts_with("}+") || (is_exact && rest_.substr(end).starts_with("}?"))) {
      refuse(end + 2);
    } else {
      rewrite(1, rest_[1] == ',' && end > 2 ? "{0" : "{");
    }
  }

  std::string_view rest_;
  Pcre2Syntax result_;
  /// The number of character classes that are open.
  int depth_ = 0;
};

}  // namespace

Pcre2Syntax to_pcre2_syntax(std::string_view oniguruma) { return Rewriter(oniguruma).run(); }

}  // namespace wick::models
