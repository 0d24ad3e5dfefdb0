#include "models/tokenizer/jinja/formatting.hpp"

#include <wick/text.hpp>

#include <algorithm>

#include "models/tokenizer/jinja/numbers.hpp"
#include "models/tokenizer/jinja/printing.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

struct FieldFormat {
  bool pads_with_zeros = false;
  std::int64_t width = 0;
  std::optional<std::int64_t> precision;
  /// Zero if there is none.
  char type = 0;
};

[[noreturn]] void refuse_format(std::string_view field) {
  refuse("the format {} is not supported", quoted_name(field));
}

/// Reads a format such as "08.3f".
FieldFormat read_field_format(std::string_view written) {
  std::string_view rest = written;
  const auto take_number = [&] {
    const std::size_t count = std::min(rest.find_first_not_of("0123456789"), rest.size());
    if (count > 3) refuse_format(written);
    const std::int64_t number = parse_integer(rest.substr(0, count), 10).value_or(0);
    rest.remove_prefix(count);
    return number;
  };
  FieldFormat format;
  format.pads_with_zeros = rest.starts_with('0');
  format.width = take_number();
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    format.precision = take_number();
  }
  if (rest.size() > 1 || rest.find_first_not_of("srdf") != kNowhere) refuse_format(written);
  if (!rest.empty()) format.type = rest[0];
  if (format.precision && format.type != 'f') refuse_format(written);
  return format;
}

void append_field(Text& out, const Value& value, const FieldFormat& format, bool aligns_left) {
  Text field;
  if (format.type == 'f') {
    field.append(text("{:.{}f}", value.as_float(), format.precision.value_or(6)), value.author());
  } else if (format.type == 'd') {
    field.append(text("{}", value.as_integer()), value.author());
  } else if (format.type == 'r') {
    append_repr(field, value);
  } else {
    field = to_string(value).as_text();
  }
  const bool has_zeros = format.pads_with_zeros && value.is_number();
  const Text padding = repeat(Text(has_zeros ? "0" : " ", Author::Caller),
                              format.width - character_count(field.view()));
  std::size_t cut = aligns_left ? field.size() : 0;
  if (has_zeros && field.view().starts_with('-')) cut = 1;
  out.append(field, 0, cut);
  out.append(padding);
  out.append(field, cut, field.size());
}

const Value& positional_field(const Values& values, std::int64_t index) {
  if (index < 0 || index >= std::ssize(values)) refuse("a format has more fields than values");
  return values[index];
}

const Value& named_field(const Dict& values, std::string_view name) {
  const Value* value = values.find(name);
  if (value == nullptr) refuse("a format has no value for the field {}", quoted_name(name));
  return *value;
}

}  // namespace

Text format_with_percent(const Text& pattern, const Value& values) {
  const std::string_view bytes = pattern.view();
  const Values positional = values.is(Type::Tuple) ? values.items() : Values{values};
  Text out;
  std::size_t done = 0;
  std::int64_t used = 0;
  for (std::size_t at = 0; (at = find_first(bytes, "%", done)) != kNowhere;) {
    out.append(pattern, done, at++);
    const Value* value = nullptr;
    if (bytes.substr(at).starts_with('(')) {
      const std::size_t close = bytes.find(')', at);
      if (close == kNowhere) refuse_format(bytes.substr(at - 1));
      value = &named_field(values.members(), bytes.substr(at + 1, close - at - 1));
      at = close + 1;
    }
    const std::size_t type = bytes.find_first_not_of("0123456789.", at);
    if (type == kNowhere) refuse_format(bytes.substr(at - 1));
    done = type + 1;
    if (bytes[at] == '%') {
      out.append(pattern, at, done);
      continue;
    }
    const FieldFormat format = read_field_format(bytes.substr(at, done - at));
    if (value == nullptr) value = &positional_field(positional, used++);
    append_field(out, *value, format, false);
  }
  if (used < std::ssize(positional) && !values.is(Type::Dict))
    refuse("a format has more values than fields");
  out.append(pattern, done, bytes.size());
  return out;
}

Text format_with_braces(const Text& pattern, const Values& positional, const Dict& keywords) {
  const std::string_view bytes = pattern.view();
  spend(bytes.size() / 4);
  Text out;
  std::size_t done = 0;
  std::int64_t used = 0;
  for (std::size_t at = 0; (at = bytes.find_first_of("{}", done)) != kNowhere;) {
    if (at + 1 < bytes.size() && bytes[at + 1] == bytes[at]) {
      out.append(pattern, done, at + 1);
      done = at + 2;
      continue;
    }
    out.append(pattern, done, at);
    const std::size_t close = bytes.find('}', at);
    if (close == kNowhere || close == at) refuse("a format has a brace without its partner");
    done = close + 1;
    const std::string_view field = bytes.substr(at + 1, close - at - 1);
    const std::string_view name = field.substr(0, field.find_first_of(":!"));
    const std::optional<std::int64_t> index = name.empty() ? used++ : parse_integer(name, 10);
    const Value& value = index ? positional_field(positional, *index) : named_field(keywords, name);
    const std::string_view format = field.substr(std::min(name.size() + 1, field.size()));
    append_field(out, value, read_field_format(format), !value.is_number());
  }
  out.append(pattern, done, bytes.size());
  return out;
}

}  // namespace wick::models::jinja
