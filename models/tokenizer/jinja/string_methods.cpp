// The methods of Python's `str`. Their indices count code points.
#include <algorithm>
#include <array>

#include "models/tokenizer/character_classes.hpp"
#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/formatting.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

/// The part of a string between the optional arguments `start` and `end`.
struct SearchWindow {
  SearchWindow(const Value& self, const Arguments& arguments) : bytes(self.as_text().view()) {
    if (arguments.positional.size() < 2) return;
    const std::int64_t length = self.length();
    const auto place = [&](std::int64_t index) {
      return index < 0 ? std::max<std::int64_t>(index + length, 0) : index;
    };
    first = place(arguments.integer(1, 0));
    const std::int64_t end = std::min(place(arguments.integer(2, length)), length);
    exists = first <= end;
    bytes = bytes.substr(0, character_offset(bytes, end));
    bytes.remove_prefix(character_offset(bytes, first));
  }

  std::string_view bytes;
  std::int64_t first = 0;
  /// If the start is past the end, not even an empty string is found.
  bool exists = true;
};

template <bool kFromRight, bool kMustFind>
Value find_method(const Value& self, const Arguments& arguments) {
  const SearchWindow window(self, arguments);
  const std::string_view part = arguments[0].as_text().view();
  const std::size_t at =
      kFromRight ? find_last(window.bytes, part) : find_first(window.bytes, part);
  if (window.exists && at != kNowhere)
    return Value::integer(window.first + character_count(window.bytes.substr(0, at)));
  if (kMustFind) refuse("index does not find its substring");
  return Value::integer(-1);
}

Value count_method(const Value& self, const Arguments& arguments) {
  const SearchWindow window(self, arguments);
  const std::string_view part = arguments[0].as_text().view();
  if (part.empty()) return Value::integer(window.exists ? character_count(window.bytes) + 1 : 0);
  std::int64_t count = 0;
  for (std::size_t at = 0; (at = find_first(window.bytes, part, at)) != kNowhere; at += part.size())
    ++count;
  return Value::integer(count);
}

bool has_affix(std::string_view whole, const Value& affix, Ends end) {
  const std::string_view part = affix.as_text().view();
  spend_on_scan(part.size());
  return end == Ends::Left ? whole.starts_with(part) : whole.ends_with(part);
}

template <Ends kEnd>
Value has_affix_method(const Value& self, const Arguments& arguments) {
  const SearchWindow window(self, arguments);
  const auto matches = [&](const Value& affix) {
    return has_affix(window.bytes, affix, kEnd) && window.exists;
  };
  const Value& affixes = arguments[0];
  return Value::boolean(affixes.is(Type::Tuple) ? std::ranges::any_of(affixes.items(), matches)
                                                : matches(affixes));
}

template <Ends kEnd>
Value remove_affix_method(const Value& self, const Arguments& arguments) {
  const Text& whole = self.as_text();
  if (!has_affix(whole.view(), arguments[0], kEnd)) return self;
  const std::size_t size = arguments[0].as_text().size();
  return Value::string(kEnd == Ends::Left ? whole.part(size, whole.size())
                                          : whole.part(0, whole.size() - size));
}

template <Ends kEnds>
Value strip_method(const Value& self, const Arguments& arguments) {
  return Value::string(strip(self.as_text(), kEnds, arguments.optional(0)), self.is_markup());
}

template <bool kFromRight>
Value split_method(const Value& self, const Arguments& arguments) {
  return Value::sequence(
      split(self.as_text(), arguments.optional(0), arguments.integer(1, -1), kFromRight));
}

template <bool kFromRight>
Value partition_method(const Value& self, const Arguments& arguments) {
  const Text& whole = self.as_text();
  const Values sides = split(whole, &arguments[0], 1, kFromRight);
  Values parts(3, Value::string(Text()));
  if (sides.size() == 1) {
    parts[kFromRight ? 2 : 0] = self;
  } else {
    // The separator is cut from the string, so that it stays the text of whoever wrote it there.
    const std::size_t end = whole.size() - sides[1].as_text().size();
    parts = {sides[0], Value::string(whole.part(sides[0].as_text().size(), end)), sides[1]};
  }
  return Value::sequence(std::move(parts), Type::Tuple);
}

template <LetterCase kCase>
Value case_method(const Value& self, const Arguments& /*arguments*/) {
  return Value::string(change_case(self.as_text(), kCase), self.is_markup());
}

std::int64_t count_of_class(const Value& string, bool (*is_in_class)(char32_t)) {
  const std::string_view bytes = string.as_text().view();
  spend(bytes.size() / 2);
  std::int64_t count = 0;
  for (std::size_t at = 0; at < bytes.size();)
    count += is_in_class(next_character(bytes, at)) ? 1 : 0;
  return count;
}

bool is_alphanumeric(char32_t c) { return is_letter(c) || is_number(c); }

template <bool (*kIsInClass)(char32_t)>
Value all_of_class_method(const Value& self, const Arguments& /*arguments*/) {
  return Value::boolean(self.truth() && count_of_class(self, kIsInClass) == self.length());
}

template <bool (*kIsOfCase)(char32_t), bool (*kIsOfOtherCase)(char32_t)>
Value is_of_case_method(const Value& self, const Arguments& /*arguments*/) {
  return Value::boolean(count_of_class(self, kIsOfCase) > 0 &&
                        count_of_class(self, kIsOfOtherCase) == 0);
}

template <Ends kPadded>
Value justify_method(const Value& self, const Arguments& arguments) {
  const Value fill = arguments.has(1) ? arguments[1] : Value::string(" ", Author::Template);
  if (character_count(fill.as_text().view()) != 1) refuse("the fill must be one character");
  const std::int64_t width = std::max(arguments[0].as_integer(), self.length());
  const Value padding = Value::string(repeat(fill.as_text(), width - self.length()));
  return Value::string(
      join(kPadded == Ends::Left ? Values{padding, self} : Values{self, padding}, {}));
}

Value replace_method(const Value& self, const Arguments& arguments) {
  return Value::string(replace(self.as_text(), arguments[0].as_text().view(),
                               arguments[1].as_text(), arguments.integer(2, -1)));
}

Value join_method(const Value& self, const Arguments& arguments) {
  return Value::string(join(arguments[0].iterate(), self.as_text()));
}

Value split_lines_method(const Value& self, const Arguments& arguments) {
  return Value::sequence(split_lines(self.as_text(), arguments.flag(0)));
}

Value format_method(const Value& self, const Arguments& arguments) {
  return Value::string(
      format_with_braces(self.as_text(), arguments.positional, arguments.keywords));
}

constexpr auto kStringMethods = std::to_array<Builtin>({
    {"capitalize", "", case_method<LetterCase::Capitalized>},
    {"count", "sub start end", count_method},
    {"endswith", "suffix start end", has_affix_method<Ends::Right>},
    {"find", "sub start end", find_method<false, false>},
    {"format", "*", format_method},
    {"index", "sub start end", find_method<false, true>},
    {"isalnum", "", all_of_class_method<is_alphanumeric>},
    {"isalpha", "", all_of_class_method<is_letter>},
    {"isdigit", "", all_of_class_method<is_decimal_digit>},
    {"islower", "", is_of_case_method<is_lowercase, is_uppercase>},
    {"isspace", "", all_of_class_method<is_python_space>},
    {"isupper", "", is_of_case_method<is_uppercase, is_lowercase>},
    {"join", "iterable", join_method},
    {"ljust", "width fillchar", justify_method<Ends::Right>},
    {"lower", "", case_method<LetterCase::Lower>},
    {"lstrip", "chars", strip_method<Ends::Left>},
    {"partition", "sep", partition_method<false>},
    {"removeprefix", "prefix", remove_affix_method<Ends::Left>},
    {"removesuffix", "suffix", remove_affix_method<Ends::Right>},
    {"replace", "old new count", replace_method},
    {"rfind", "sub start end", find_method<true, false>},
    {"rindex", "sub start end", find_method<true, true>},
    {"rjust", "width fillchar", justify_method<Ends::Left>},
    {"rpartition", "sep", partition_method<true>},
    {"rsplit", "sep maxsplit", split_method<true>},
    {"rstrip", "chars", strip_method<Ends::Right>},
    {"split", "sep maxsplit", split_method<false>},
    {"splitlines", "keepends", split_lines_method},
    {"startswith", "prefix start end", has_affix_method<Ends::Left>},
    {"strip", "chars", strip_method<Ends::Both>},
    {"title", "", case_method<LetterCase::Title>},
    {"upper", "", case_method<LetterCase::Upper>},
});

}  // namespace

std::span<const Builtin> string_methods() { return kStringMethods; }

}  // namespace wick::models::jinja
