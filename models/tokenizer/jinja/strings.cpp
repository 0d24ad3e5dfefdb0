#include "models/tokenizer/jinja/strings.hpp"

#include <algorithm>

#include "models/tokenizer/character_classes.hpp"

namespace wick::models::jinja {
namespace {

bool matches_at(std::string_view whole, std::string_view part, std::size_t at) {
  const auto rest = whole.substr(at);
  const std::size_t matched = std::ranges::mismatch(part, rest).in1 - part.begin();
  spend_on_scan(matched);
  return matched == part.size();
}

/// Moves from `at` over the characters that `skips` accepts.
std::size_t skip_while(std::string_view bytes, std::size_t at, bool backwards, const auto& skips) {
  while (at != (backwards ? 0 : bytes.size())) {
    spend();
    std::size_t next = at;
    if (!skips(backwards ? previous_character(bytes, next) : next_character(bytes, next))) break;
    at = next;
  }
  return at;
}

Values split_at_spaces(const Text& whole, std::int64_t most, bool from_right) {
  const std::string_view bytes = whole.view();
  const std::size_t last = from_right ? 0 : bytes.size();
  const auto is_in_word = [](char32_t c) { return !is_python_space(c); };
  Values parts;
  for (std::size_t at = bytes.size() - last;
       (at = skip_while(bytes, at, from_right, is_python_space)) != last;) {
    const std::size_t end =
        std::ssize(parts) == most ? last : skip_while(bytes, at, from_right, is_in_word);
    parts.push_back(Value::string(whole.part(std::min(at, end), std::max(at, end))));
    at = end;
  }
  return parts;
}

Values split_at(const Text& whole, std::string_view separator, std::int64_t most, bool from_right) {
  if (separator.empty()) refuse("it splits a string at an empty separator");
  Values parts;
  std::size_t begin = 0;
  std::size_t end = whole.size();
  while (std::ssize(parts) != most) {
    const std::size_t at = from_right ? find_last(whole.view().substr(0, end), separator)
                                      : find_first(whole.view(), separator, begin);
    if (at == kNowhere) break;
    if (from_right) {
      parts.push_back(Value::string(whole.part(at + separator.size(), end)));
      end = at;
    } else {
      parts.push_back(Value::string(whole.part(begin, at)));
      begin = at + separator.size();
    }
  }
  parts.push_back(Value::string(whole.part(begin, end)));
  return parts;
}

bool is_line_break(char32_t c) {
  return (c >= '\n' && c <= '\r') || (c >= 0x1C && c <= 0x1E) || c == 0x85 || c == 0x2028 ||
         c == 0x2029;
}

}  // namespace

bool is_python_space(char32_t c) { return is_space(c) || (c >= 0x1C && c <= 0x1F); }

std::int64_t character_count(std::string_view bytes) {
  spend_on_scan(bytes.size());
  return static_cast<std::int64_t>(count_characters(bytes));
}

std::size_t character_offset(std::string_view bytes, std::int64_t index) {
  std::size_t at = 0;
  for (; index > 0 && at < bytes.size(); --index) next_character(bytes, at);
  spend_on_scan(at);
  return at;
}

std::size_t find_first(std::string_view whole, std::string_view part, std::size_t from) {
  if (part.empty()) return from;
  for (std::size_t at = from; at < whole.size(); ++at) {
    const std::size_t next = std::min(whole.find(part[0], at), whole.size());
    spend((next - at) / 128);
    at = next;
    if (matches_at(whole, part, at)) return at;
  }
  return kNowhere;
}

std::size_t find_last(std::string_view whole, std::string_view part) {
  if (part.empty()) return whole.size();
  for (std::size_t end = whole.size(); end > 0;) {
    const std::size_t at = whole.rfind(part[0], end - 1);
    spend_on_scan(at == kNowhere ? end : end - at);
    if (at == kNowhere || matches_at(whole, part, at)) return at;
    end = at;
  }
  return kNowhere;
}

Text strip(const Text& whole, Ends ends, const Value* characters) {
  const std::string_view set = characters != nullptr ? characters->as_text().view() : "";
  const auto is_stripped = [&](char32_t c) {
    if (characters == nullptr) return is_python_space(c);
    std::string bytes;
    append(bytes, c);
    return find_first(set, bytes) != kNowhere;
  };
  const std::size_t end =
      ends == Ends::Left ? whole.size() : skip_while(whole.view(), whole.size(), true, is_stripped);
  const std::size_t begin =
      ends == Ends::Right ? 0 : skip_while(whole.view().substr(0, end), 0, false, is_stripped);
  return whole.part(begin, end);
}

Values split(const Text& whole, const Value* separator, std::int64_t most, bool from_right) {
  Values parts = separator != nullptr
                     ? split_at(whole, separator->as_text().view(), most, from_right)
                     : split_at_spaces(whole, most, from_right);
  if (from_right) std::ranges::reverse(parts);
  return parts;
}

Values split_lines(const Text& whole, bool keep_ends) {
  const std::string_view bytes = whole.view();
  Values lines;
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t end =
        skip_while(bytes, at, false, [](char32_t c) { return !is_line_break(c); });
    std::size_t next = bytes.substr(end).starts_with("\r\n") ? end + 1 : end;
    if (next < bytes.size()) next_character(bytes, next);
    lines.push_back(Value::string(whole.part(at, keep_ends ? next : end)));
    at = next;
  }
  return lines;
}

Text replace(const Text& whole, std::string_view old, const Text& with, std::int64_t most) {
  Text result;
  std::size_t done = 0;
  for (std::size_t from = 0, count = 0; std::cmp_not_equal(count, most); ++count) {
    const std::size_t at = find_first(whole.view(), old, from);
    if (at == kNowhere) break;
    result.append(whole, done, at);
    result.append(with);
    from = done = at + old.size();
    // An empty string is found before each character, and once more at the end.
    if (old.empty() && from == whole.size()) break;
    if (old.empty()) next_character(whole.view(), from);
  }
  result.append(whole, done, whole.size());
  return result;
}

Text join(const Values& strings, const Text& separator) {
  Text result;
  for (std::size_t i = 0; i < strings.size(); ++i) {
    if (i > 0) result.append(separator);
    result.append(strings[i].as_text());
  }
  return result;
}

Text repeat(const Text& whole, std::int64_t times) {
  Text result;
  for (; times > 0 && whole.size() > 0; --times) result.append(whole);
  return result;
}

Value escape_html(const Value& string) {
  if (string.is_markup()) return string;
  const Text& whole = string.as_text();
  Text result;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const Author author = whole.authors()[i];
    switch (whole.view()[i]) {
      case '&': result.append("&amp;", author); break;
      case '<': result.append("&lt;", author); break;
      case '>': result.append("&gt;", author); break;
      case '"': result.append("&#34;", author); break;
      case '\'': result.append("&#39;", author); break;
      default: result.append(whole, i, i + 1);
    }
  }
  return Value::string(std::move(result), true);
}

}  // namespace wick::models::jinja
