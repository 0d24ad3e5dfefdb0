// Jinja's filters on strings and numbers, and transformers' `tojson`.
#include <algorithm>
#include <array>
#include <cmath>

#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/formatting.hpp"
#include "models/tokenizer/jinja/numbers.hpp"
#include "models/tokenizer/jinja/operators.hpp"
#include "models/tokenizer/jinja/printing.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

Value default_filter(const Value& self, const Arguments& arguments) {
  if (!self.is(Type::Undefined) && (!arguments.flag(1) || self.truth())) return self;
  return arguments.has(0) ? arguments[0] : Value::string(Text());
}

Value string_filter(const Value& self, const Arguments& /*arguments*/) { return to_string(self); }

Value safe_filter(const Value& self, const Arguments& /*arguments*/) {
  return Value::string(to_string(self).as_text(), true);
}

Value escape_filter(const Value& self, const Arguments& /*arguments*/) {
  return escape_html(to_string(self));
}

template <LetterCase kCase>
Value case_filter(const Value& self, const Arguments& /*arguments*/) {
  return Value::string(change_case(to_string(self).as_text(), kCase), self.is_markup());
}

Value trim_filter(const Value& self, const Arguments& arguments) {
  return Value::string(strip(to_string(self).as_text(), Ends::Both, arguments.optional(0)),
                       self.is_markup());
}

Value replace_filter(const Value& self, const Arguments& arguments) {
  return Value::string(replace(to_string(self).as_text(), to_string(arguments[0]).as_text().view(),
                               to_string(arguments[1]).as_text(), arguments.integer(2, -1)));
}

Value format_filter(const Value& self, const Arguments& arguments) {
  const Value values = arguments.keywords.size() > 0
                           ? Value::dict(arguments.keywords)
                           : Value::sequence(arguments.positional, Type::Tuple);
  return Value::string(format_with_percent(to_string(self).as_text(), values));
}

/// A width is a string, or a number of spaces.
Text indentation(const Value& width) {
  if (width.is(Type::String)) return width.as_text();
  return repeat(Text(" ", Author::Template), width.as_integer());
}

Value indent_filter(const Value& self, const Arguments& arguments) {
  const Text indent = indentation(arguments.has(0) ? arguments[0] : Value::integer(4));
  Text whole = self.as_text();
  whole.append("\n", Author::Template);
  const Values lines = split_lines(whole, false);
  Text out = arguments.flag(1) ? indent : Text();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i > 0) out.append("\n", Author::Caller);
    if (i > 0 && (lines[i].truth() || arguments.flag(2))) out.append(indent);
    out.append(lines[i].as_text());
  }
  return Value::string(std::move(out), self.is_markup());
}

Value truncate_filter(const Value& self, const Arguments& arguments) {
  const std::int64_t most = arguments.integer(0, 255);
  const Value end = arguments.has(2) ? arguments[2] : Value::string("...", Author::Template);
  const std::int64_t leeway = arguments.integer(3, 5);
  if (most < end.length() || leeway < 0)
    refuse("truncate has a length or leeway that is too small");
  if (self.length() - leeway <= most) return self;
  const Text& whole = self.as_text();
  std::size_t size = character_offset(whole.view(), most - end.length());
  if (!arguments.flag(1)) size = std::min(size, whole.view().substr(0, size).rfind(' '));
  Text out = whole.part(0, size);
  out.append(end.as_text());
  return Value::string(std::move(out));
}

Value to_json_filter(const Value& self, const Arguments& arguments) {
  JsonStyle style;
  style.ensure_ascii = arguments.flag(0);
  style.sort_keys = arguments.flag(3);
  if (const Value* width = arguments.optional(1)) style.indent = indentation(*width);
  style.item_separator.append(style.indent ? "," : ", ", Author::Caller);
  style.key_separator.append(": ", Author::Caller);
  if (const Value* given = arguments.optional(2)) {
    const Values separators = given->iterate();
    if (separators.size() != 2) refuse("tojson needs two separators");
    style.item_separator = separators[0].as_text();
    style.key_separator = separators[1].as_text();
  }
  return Value::string(to_json(self, style));
}

/// Returns none if Python's `float` would refuse the value.
Value converted_to_float(const Value& value) {
  value.require_defined();
  if (value.is_number()) return Value::floating(value.as_float(), value.author());
  if (!value.is(Type::String)) return Value::none();
  const Text digits = strip(value.as_text(), Ends::Both);
  spend(digits.size() + 16);
  const std::optional<double> number = parse_float(digits.view());
  return number ? Value::floating(*number, digits.author()) : Value::none();
}

Value float_filter(const Value& self, const Arguments& arguments) {
  Value number = converted_to_float(self);
  if (number.is_number()) return number;
  return arguments.has(0) ? arguments[0] : Value::floating(0);
}

Value int_filter(const Value& self, const Arguments& arguments) {
  if (self.is_integral()) return Value::integer(self.as_integer(), self.author());
  if (self.is(Type::String)) {
    const std::int64_t base = arguments.integer(1, 10);
    if (base < 0 || base == 1 || base > 36) refuse("int cannot have the base {}", base);
    const Text digits = strip(self.as_text(), Ends::Both);
    if (const auto whole = parse_integer(digits.view(), static_cast<int>(base)))
      return Value::integer(*whole, digits.author());
  }
  const Value number = converted_to_float(self);
  if (!number.is_number() || std::isnan(number.as_float()))
    return arguments.has(0) ? arguments[0] : Value::integer(0);
  if (std::abs(number.as_float()) >= 0x1p63) refuse("an integer does not fit in 64 bits");
  return Value::integer(static_cast<std::int64_t>(number.as_float()), number.author());
}

Value abs_filter(const Value& self, const Arguments& /*arguments*/) {
  return std::signbit(self.as_float()) ? negate(self) : self;
}

Value round_filter(const Value& self, const Arguments& arguments) {
  const std::int64_t digits = arguments.integer(0, 0);
  const std::string_view method = arguments.has(1) ? arguments[1].as_text().view() : "common";
  if (digits < 0 || digits > 100) refuse("round supports from 0 to 100 digits, not {}", digits);
  const double number = self.as_float();
  if (method == "common") {
    if (self.is_integral()) return int_filter(self, {});
    // Printing rounds the exact value, which scaling by a power of ten would not.
    spend(64);
    return Value::floating(parse_float(text("{:.{}f}", number, digits)).value_or(number),
                           self.author());
  }
  if (method != "ceil" && method != "floor") refuse("round's method is common, ceil or floor");
  const double scale = std::pow(10.0, static_cast<double>(digits));
  const double whole = method == "ceil" ? std::ceil(number * scale) : std::floor(number * scale);
  return Value::floating(whole / scale, self.author());
}

constexpr auto kScalarFilters = std::to_array<Builtin>({
    {"abs", "", abs_filter},
    {"capitalize", "", case_filter<LetterCase::Capitalized>},
    {"d", "default_value boolean", default_filter},
    {"default", "default_value boolean", default_filter},
    {"e", "", escape_filter},
    {"escape", "", escape_filter},
    {"float", "default", float_filter},
    {"format", "*", format_filter},
    {"indent", "width first blank", indent_filter},
    {"int", "default base", int_filter},
    {"lower", "", case_filter<LetterCase::Lower>},
    {"replace", "old new count", replace_filter},
    {"round", "precision method", round_filter},
    {"safe", "", safe_filter},
    {"string", "", string_filter},
    {"title", "", case_filter<LetterCase::Headline>},
    {"tojson", "ensure_ascii indent separators sort_keys", to_json_filter},
    {"trim", "chars", trim_filter},
    {"truncate", "length killwords end leeway", truncate_filter},
    {"upper", "", case_filter<LetterCase::Upper>},
});

}  // namespace

std::span<const Builtin> scalar_filters() { return kScalarFilters; }

}  // namespace wick::models::jinja
