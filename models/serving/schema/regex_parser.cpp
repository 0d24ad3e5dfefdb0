#include "models/serving/schema/regex_parser.hpp"

#include <charconv>
#include <optional>

#include "models/tokenizer/utf8.hpp"

namespace wick::models::schema {
namespace {

class RegexParser {
 public:
  RegexParser(std::string_view pattern, std::string_view place, Budget& budget)
      : rest_(pattern), place_(place), budget_(budget) {}

  ParsedRegex parse() {
    ParsedRegex regex;
    const bool looks_ahead = rest_.starts_with("^(?=") || rest_.starts_with("^(?!");
    if (looks_ahead) take("^");
    while (looks_ahead && (rest_.starts_with("(?=") || rest_.starts_with("(?!"))) {
      std::vector<RegexNode>& list = rest_[2] == '=' ? regex.required : regex.forbidden;
      rest_.remove_prefix(3);
      list.push_back(rest_of_group());
    }
    regex.body = choice();
    if (!rest_.empty()) refuse("a ) that closes nothing");
    if (looks_ahead) {
      if (regex.body.children.size() > 1) refuse("a lookahead in only one of its alternatives");
      std::vector<RegexNode>& sequence = regex.body.children[0].children;
      sequence.insert(sequence.begin(), RegexNode{Kind::Start});
    }
    return regex;
  }

 private:
  using Kind = RegexNode::Kind;
  static constexpr int kMaxGroupDepth = 32;

  [[noreturn]] void refuse(std::string_view what) const {
    fail(ErrorKind::Value, "json_schema: {} has {}, which Wick does not support", place_, what);
  }

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char32_t take_character() {
    if (rest_.empty()) refuse("an unfinished class or escape");
    std::size_t size = 0;
    const char32_t c = next_character(rest_, size);
    rest_.remove_prefix(size);
    return c;
  }

  std::string_view take_through(char end) {
    const std::string_view taken = rest_.substr(0, rest_.find(end));
    if (taken.size() == rest_.size()) refuse(text("no closing {}", end));
    rest_.remove_prefix(taken.size() + 1);
    return taken;
  }

  std::int32_t number(std::string_view digits, int base) const {
    std::uint32_t value = 0;
    const auto [stop, error] =
        std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
    if (error != std::errc() || stop != digits.data() + digits.size() || value > kLastCodePoint)
      refuse(text("\"{}\" for a number", digits));
    return static_cast<std::int32_t>(value);
  }

  RegexNode choice() {
    RegexNode node{Kind::Choice};
    do {
      RegexNode& sequence = node.children.emplace_back();
      while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')')
        sequence.children.push_back(repeated(atom()));
    } while (take("|"));
    return node;
  }

  RegexNode rest_of_group() {
    if (++depth_ > kMaxGroupDepth) refuse(text("groups over {} deep", kMaxGroupDepth));
    RegexNode node = choice();
    if (!take(")")) refuse("no closing )");
    --depth_;
    return node;
  }

  /// A brace that starts no count is an ordinary character.
  [[nodiscard]] bool is_at_count() const {
    if (!rest_.starts_with('{')) return false;
    const std::size_t end = rest_.find_first_not_of("0123456789,", 1);
    return end > 1 && end < rest_.size() && rest_[end] == '}';
  }

  RegexNode repeated(RegexNode item) {
    RegexNode node{Kind::Repeat};
    if (take("+")) {
      node.min_repeats = 1;
    } else if (take("?")) {
      node.max_repeats = 1;
    } else if (is_at_count()) {
      const std::string_view counts = take_through('}').substr(1);
      const std::size_t comma = counts.find(',');
      const std::string_view most = comma < counts.size() ? counts.substr(comma + 1) : counts;
      node.min_repeats = number(counts.substr(0, comma), 10);
      if (!most.empty()) node.max_repeats = number(most, 10);
      if (!most.empty() && node.max_repeats < node.min_repeats) refuse("counts out of order");
    } else if (!take("*")) {
      return item;
    }
    // A lazy repeat matches the same texts as a greedy one.
    take("?");
    node.children.push_back(std::move(item));
    return node;
  }

  RegexNode atom() {
    budget_.spend(64);
    if (take("^")) return {Kind::Start};
    if (take("$")) return {Kind::End};
    if (take("(")) {
      if (rest_.starts_with("?=") || rest_.starts_with("?!"))
        refuse("a lookahead that does not follow a leading ^");
      if (rest_.starts_with("?<=") || rest_.starts_with("?<!")) refuse("a lookbehind");
      if (take("?<") || take("?P<")) {
        take_through('>');
      } else if (!take("?:") && rest_.starts_with('?')) {
        refuse("flags or a special group");
      }
      return rest_of_group();
    }
    if (rest_[0] == '*' || rest_[0] == '+' || rest_[0] == '?' || is_at_count())
      refuse("a repeat of nothing, or of a repeat");
    RegexNode node{Kind::Character};
    if (take(".")) {
      node.characters = CharClass::shorthand('.');
    } else if (take("[")) {
      node.characters = rest_of_class();
    } else if (std::optional<CharClass> named = named_class()) {
      node.characters = std::move(*named);
    } else {
      const char32_t c = literal();
      node.characters = CharClass::range(c, c);
    }
    return node;
  }

  CharClass rest_of_class() {
    const bool is_negated = take("^");
    if (rest_.starts_with(']')) refuse("an empty class");
    CharClass all;
    while (!take("]")) {
      budget_.spend(64 + 4 * (all.in_some_dialect.size() + all.in_every_dialect.size()));
      if (rest_.starts_with("[:")) refuse("a POSIX class");
      if (const std::optional<CharClass> named = named_class()) {
        all.add(*named);
        continue;
      }
      const char32_t first = literal();
      const char32_t last = !rest_.starts_with("-]") && take("-") ? literal() : first;
      if (last < first) refuse("a range out of order");
      all.add(CharClass::range(first, last));
    }
    return is_negated ? all.negated() : all;
  }

  /// Reads \d, \s, \w or \p{…}, or the opposite of one, if that is next.
  std::optional<CharClass> named_class() {
    if (rest_.size() < 2 || rest_[0] != '\\') return {};
    const char letter = rest_[1];
    const auto lower = static_cast<char>(letter | 0x20);
    if (std::string_view("dswp").find(lower) == std::string_view::npos) return {};
    rest_.remove_prefix(2);
    std::optional<CharClass> named;
    if (lower == 'p') {
      budget_.spend(50'000);
      const std::string_view name = take("{") ? take_through('}') : "";
      named = CharClass::category(name);
      if (!named) refuse(text("the Unicode property \"{}\"", name));
    } else {
      named = CharClass::shorthand(lower);
      budget_.spend(4 * named->in_some_dialect.size());
    }
    return letter == lower ? *named : named->negated();
  }

  char32_t literal() {
    if (!take("\\")) return take_character();
    if (take("u{")) return number(take_through('}'), 16);
    const char32_t c = take_character();
    if (c == 'x' || c == 'u') {
      std::string digits;
      for (int i = 0; i < (c == 'x' ? 2 : 4); ++i) append(digits, take_character());
      return number(digits, 16);
    }
    const bool is_letter = (c | 0x20U) >= 'a' && (c | 0x20U) <= 'z';
    if (!is_letter && (c < '0' || c > '9')) return c;
    const std::size_t control = std::string_view("tnvfr").find(static_cast<char>(c));
    if (control == std::string_view::npos) refuse(text("the escape \\{}", static_cast<char>(c)));
    return static_cast<char32_t>('\t' + control);
  }

  std::string_view rest_;
  std::string_view place_;
  Budget& budget_;
  int depth_ = 0;
};

}  // namespace

ParsedRegex parse_regex(std::string_view pattern, std::string_view place, Budget& budget) {
  return RegexParser(pattern, place, budget).parse();
}

}  // namespace wick::models::schema
