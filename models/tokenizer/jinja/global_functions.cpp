// Jinja's global functions, and the two that transformers adds.
#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <ctime>

#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/printing.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

Value range_function(const Value& /*self*/, const Arguments& arguments) {
  // This is the limit of Jinja's sandbox.
  constexpr std::size_t kMostItems = 100'000;
  const bool has_start = arguments.has(1);
  const std::int64_t stop = arguments[has_start ? 1 : 0].as_integer();
  const std::int64_t step = arguments.integer(2, 1);
  if (step == 0) refuse("a range has a step of zero");
  Author author = Author::Template;
  for (const Value& bound : arguments.positional) author = std::max(author, bound.author());
  Values items;
  for (std::int64_t i = has_start ? arguments[0].as_integer() : 0;
       step > 0 ? i < stop : i > stop;) {
    if (items.size() == kMostItems)
      refuse("a range has more than the limit of {} items", kMostItems);
    items.push_back(Value::integer(i, author));
    if (__builtin_add_overflow(i, step, &i)) break;
  }
  return Value::sequence(std::move(items));
}

Value dict_function(const Value& /*self*/, const Arguments& arguments) {
  if (arguments.has(1)) refuse("a dict is made from keywords, and at most one other argument");
  Dict members;
  if (arguments.has(0)) {
    const Value& source = arguments[0];
    for (const Value& pair : source.is(Type::Dict) ? source.members().pairs() : source.iterate()) {
      const Values parts = pair.iterate();
      if (parts.size() != 2) refuse("a dict is made from pairs");
      members.set(parts[0], parts[1]);
    }
  }
  for (const auto& [key, value] : arguments.keywords) members.set(key, value);
  return Value::dict(std::move(members));
}

Value raise_function(const Value& /*self*/, const Arguments& arguments) {
  constexpr std::size_t kMostMessageBytes = 1000;
  const Value message = to_string(arguments[0]);
  refuse("{}", replace_invalid_utf8(message.as_text().view().substr(0, kMostMessageBytes)));
}

std::tm local_time_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
#ifdef _WIN32
  localtime_s(&parts, &now);
#else
  localtime_r(&now, &parts);
#endif
  return parts;
}

/// Only directives that every platform has go to `strftime`, which on Windows aborts on others.
std::string format_time_directive(std::string_view directive, const std::tm& time) {
  const bool is_unpadded = directive.size() == 3;
  if (directive.size() < 2 ||
      std::string_view("aAbBdHIjmMpSUwWyY%").find(directive.back()) == kNowhere)
    refuse("the time format {} is not supported", quoted_name(directive));
  const std::array<char, 3> pattern{'%', directive.back(), '\0'};
  std::array<char, 128> buffer{};
  std::string_view result(buffer.data(),
                          std::strftime(buffer.data(), buffer.size(), pattern.data(), &time));
  while (is_unpadded && result.size() > 1 && result[0] == '0') result.remove_prefix(1);
  return replace_invalid_utf8(result);
}

Value strftime_function(const Value& /*self*/, const Arguments& arguments) {
  const Text& pattern = arguments[0].as_text();
  const std::string_view bytes = pattern.view();
  const std::tm time = local_time_now();
  Text out;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = find_first(bytes, "%", done)) != kNowhere;) {
    spend(8);
    const std::string_view directive = bytes.substr(at, bytes.substr(at).starts_with("%-") ? 3 : 2);
    out.append(pattern, done, at);
    out.append(format_time_directive(directive, time), Author::Caller);
    done = at + directive.size();
  }
  out.append(pattern, done, bytes.size());
  return Value::string(std::move(out));
}

constexpr auto kGlobalFunctions = std::to_array<Builtin>({
    {"dict", "*", dict_function},
    // The interpreter makes a namespace of this dict.
    {"namespace", "*", dict_function},
    {"raise_exception", "message", raise_function},
    {"range", "start stop step", range_function},
    {"strftime_now", "format", strftime_function},
});

}  // namespace

std::span<const Builtin> global_functions() { return kGlobalFunctions; }

}  // namespace wick::models::jinja
