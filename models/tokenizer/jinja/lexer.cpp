#include "models/tokenizer/jinja/lexer.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/fail.hpp"
#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

/// The longest of the published templates have about 50 KB.
constexpr std::size_t kMostSourceBytes = 1'000'000;

bool is_ascii_digit(char c) { return c >= '0' && c <= '9'; }

/// Jinja makes every line break a line feed, and drops one at the end.
std::string with_line_feeds(std::string_view source) {
  std::string result;
  for (std::size_t i = 0; i < source.size(); ++i) {
    if (!source.substr(i).starts_with("\r\n")) result += source[i] == '\r' ? '\n' : source[i];
  }
  if (result.ends_with('\n')) result.pop_back();
  return result;
}

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source) {}

  std::vector<Token> run() && {
    while (at_ < source_.size()) {
      std::size_t start = source_.find('{', at_);
      while (start != kNowhere && !is_one_of(start + 1, "{%#"))
        start = source_.find('{', start + 1);
      read_text(std::min(start, source_.size()));
      if (start != kNowhere) read_tag();
    }
    add(Token::Kind::End, "");
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] bool is_one_of(std::size_t at, std::string_view set) const {
    return at < source_.size() && set.find(source_[at]) != kNowhere;
  }
  [[nodiscard]] bool is_digit_at(std::size_t at) const {
    return at < source_.size() && is_ascii_digit(source_[at]);
  }
  [[nodiscard]] std::string_view rest() const { return source_.substr(at_); }

  void move_to(std::size_t end) {
    line_ += static_cast<int>(std::ranges::count(source_.substr(at_, end - at_), '\n'));
    at_ = end;
  }

  void add(Token::Kind kind, std::string_view spelling) {
    tokens_.push_back({kind, line_, std::string(spelling)});
  }

  /// Reads up to `end`, where a tag starts or the template ends.
  void read_text(std::size_t end) {
    std::string_view plain = source_.substr(at_, end - at_);
    const std::size_t spaces = before_spaces(plain);
    if (is_one_of(end + 2, "-")) {
      plain = plain.substr(0, spaces);
    } else if (is_one_of(end + 1, "%#") && !is_one_of(end + 2, "+")) {
      const std::size_t line_start = plain.rfind('\n') + 1;
      const bool starts_line = line_start > 0 || at_ == 0 || source_[at_ - 1] == '\n';
      if (starts_line && spaces <= line_start) plain = plain.substr(0, line_start);
    }
    if (!plain.empty()) add(Token::Kind::Text, plain);
    move_to(end);
  }

  /// Moves past the two characters that close a tag at `at`, and any white space that they trim.
  void close_tag(std::size_t at, char sign, bool trims_line_feed) {
    at += 2;
    if (sign == '-') {
      at = after_spaces(source_, at);
    } else if (sign != '+' && trims_line_feed && is_one_of(at, "\n")) {
      ++at;
    }
    move_to(at);
  }

  /// If the tag at `start` has only this word, returns where its "%}" is.
  [[nodiscard]] std::size_t end_of_bare_tag(std::size_t start, std::string_view word) const {
    std::size_t at = after_spaces(source_, start + (is_one_of(start + 2, "+-") ? 3 : 2));
    if (!source_.substr(at).starts_with(word)) return kNowhere;
    at = after_spaces(source_, at + word.size());
    if (is_one_of(at, "+-")) ++at;
    return source_.substr(at).starts_with("%}") ? at : kNowhere;
  }

  void read_raw_block() {
    for (std::size_t at = at_; (at = source_.find("{%", at)) != kNowhere; ++at) {
      const std::size_t end = end_of_bare_tag(at, "endraw");
      if (end == kNowhere) continue;
      read_text(at);
      close_tag(end, source_[end - 1], true);
      return;
    }
    refuse_syntax(line_, "a raw block has no endraw");
  }

  void read_tag() {
    const char type = source_[at_ + 1];
    const std::size_t inside = at_ + (is_one_of(at_ + 2, "+-") ? 3 : 2);
    const std::size_t raw_end = type == '%' ? end_of_bare_tag(at_, "raw") : kNowhere;
    if (type == '#') {
      const std::size_t end = source_.find("#}", inside);
      if (end == kNowhere) refuse_syntax(line_, "a comment is not closed");
      close_tag(end, end > inside ? source_[end - 1] : ' ', true);
    } else if (raw_end != kNowhere) {
      close_tag(raw_end, source_[raw_end - 1], false);
      read_raw_block();
    } else {
      add(type == '%' ? Token::Kind::TagStart : Token::Kind::PrintStart, rest().substr(0, 2));
      move_to(inside);
      read_code(type == '%');
    }
  }

  void read_code(bool is_block) {
    const std::string_view closer = is_block ? "%}" : "}}";
    const int first_line = line_;
    open_brackets_ = 0;
    while (true) {
      move_to(after_spaces(source_, at_));
      if (at_ == source_.size()) refuse_syntax(first_line, "a tag is not closed");
      const std::size_t end = at_ + (is_one_of(at_, is_block ? "+-" : "-") ? 1 : 0);
      if (open_brackets_ <= 0 && source_.substr(end).starts_with(closer)) {
        add(is_block ? Token::Kind::TagEnd : Token::Kind::PrintEnd, closer);
        close_tag(end, source_[at_], is_block);
        return;
      }
      if (is_one_of(at_, "'\"")) {
        read_string();
      } else if (is_digit_at(at_)) {
        read_number();
      } else {
        read_name_or_symbol();
      }
    }
  }

  void read_name_or_symbol() {
    std::size_t end = at_;
    for (std::size_t next = at_;
         next < source_.size() && is_word_character(next_character(source_, next));)
      end = next;
    const Token::Kind kind = end > at_ ? Token::Kind::Name : Token::Kind::Symbol;
    if (kind == Token::Kind::Symbol) {
      constexpr auto kPairs = std::to_array<std::string_view>({"//", "**", "==", "!=", "<=", ">="});
      // The parser refuses any character that is no operator.
      next_character(source_, end);
      if (std::ranges::count(kPairs, rest().substr(0, 2)) > 0) ++end;
      if (is_one_of(at_, "([{")) ++open_brackets_;
      if (is_one_of(at_, ")]}")) --open_brackets_;
    }
    add(kind, source_.substr(at_, end - at_));
    at_ = end;
  }

  [[nodiscard]] std::size_t after_digits(std::size_t at) const {
    while (is_digit_at(at) || (is_one_of(at, "_") && is_digit_at(at + 1))) ++at;
    return at;
  }

  void read_number() {
    const std::size_t whole_end = after_digits(at_);
    std::size_t end = whole_end;
    if (source_[at_] == '0' && is_one_of(at_ + 1, "xXoObB")) {
      for (end = at_ + 2; is_one_of(end, "0123456789abcdefABCDEF_");) ++end;
      add_number(Token::Kind::Integer, end);
      return;
    }
    // In `rows.0.1`, each number is an index.
    if (source_[at_ - 1] != '.') {
      if (is_one_of(end, ".") && is_digit_at(end + 1)) end = after_digits(end + 1);
      const std::size_t exponent = end + (is_one_of(end + 1, "+-") ? 2 : 1);
      if (is_one_of(end, "eE") && is_digit_at(exponent)) end = after_digits(exponent);
    }
    add_number(end > whole_end ? Token::Kind::Float : Token::Kind::Integer, end);
  }

  void add_number(Token::Kind kind, std::size_t end) {
    add(kind, source_.substr(at_, end - at_));
    std::erase(tokens_.back().spelling, '_');
    at_ = end;
  }

  void read_string() {
    std::string contents;
    std::size_t at = at_ + 1;
    while (at < source_.size() && source_[at] != source_[at_]) {
      if (source_[at] == '\\' && at + 1 < source_.size()) {
        at = read_escape(at + 1, contents);
      } else {
        contents += source_[at++];
      }
    }
    if (at == source_.size()) refuse_syntax(line_, "a string is not closed");
    add(Token::Kind::String, contents);
    move_to(at + 1);
  }

  /// Decodes what follows a backslash, as Python does, and returns where it ends.
  std::size_t read_escape(std::size_t at, std::string& contents) const {
    const char c = source_[at];
    if (c == '\n') return at + 1;
    if (const std::size_t i = std::string_view(R"(\'"abfnrtv)").find(c); i != kNowhere) {
      contents += std::string_view("\\'\"\a\b\f\n\r\t\v")[i];
      return at + 1;
    }
    const bool is_octal = c >= '0' && c <= '7';
    const std::size_t hex_form = std::string_view("xuU").find(c);
    if (!is_octal && hex_form == kNowhere) {
      contents += '\\';
      return at;
    }
    const std::size_t start = is_octal ? at : at + 1;
    const std::size_t wanted = is_octal ? 3 : std::size_t{2} << hex_form;
    const char* digits = source_.data() + start;
    std::uint32_t code = 0;
    const char* end = digits + std::min(wanted, source_.size() - start);
    const std::size_t count = std::from_chars(digits, end, code, is_octal ? 8 : 16).ptr - digits;
    if ((!is_octal && count != wanted) || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
      refuse_syntax(line_, "a string has an escape that is not a character");
    append(contents, code);
    return start + count;
  }

  std::string_view source_;
  std::size_t at_ = 0;
  int line_ = 1;
  /// While a bracket is open, as in `{{ {"a": {}} }}`, a tag does not end.
  int open_brackets_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

void refuse_syntax(int line, std::string_view problem) {
  fail(ErrorKind::Format, "cannot read the chat template at line {}: {}", line, problem);
}

std::vector<Token> read_tokens(std::string_view source) {
  if (source.size() > kMostSourceBytes) {
    fail(ErrorKind::Format, "the chat template has {} bytes, and the limit is {}", source.size(),
         kMostSourceBytes);
  }
  if (const std::size_t valid = valid_utf8_length(source); valid < source.size())
    fail(ErrorKind::Format, "the chat template is not valid UTF-8 at offset {}", valid);
  const std::string normalized = with_line_feeds(source);
  return Lexer(normalized).run();
}

}  // namespace wick::models::jinja
