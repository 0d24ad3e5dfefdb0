#include "models/tokenizer/jinja/access.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <optional>

#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

/// transformers' sandbox forbids these methods.
bool is_mutator(Type type, std::string_view name) {
  constexpr auto kOfLists = std::to_array<std::string_view>(
      {"append", "clear", "extend", "insert", "pop", "remove", "reverse", "sort"});
  constexpr auto kOfDicts =
      std::to_array<std::string_view>({"clear", "pop", "popitem", "setdefault", "update"});
  return (type == Type::List && std::ranges::count(kOfLists, name) > 0) ||
         (type == Type::Dict && std::ranges::count(kOfDicts, name) > 0);
}

std::optional<Value> loop_attribute(const Loop& loop, std::string_view name) {
  const Values& items = loop.list.items();
  const auto index = static_cast<std::int64_t>(loop.index);
  const std::int64_t left = std::ssize(items) - index - 1;
  if (name == "index0") return Value::integer(index);
  if (name == "index") return Value::integer(index + 1);
  if (name == "first") return Value::boolean(index == 0);
  if (name == "last") return Value::boolean(left == 0);
  if (name == "length") return Value::integer(std::ssize(items));
  if (name == "revindex0") return Value::integer(left);
  if (name == "revindex") return Value::integer(left + 1);
  if (name == "depth0") return Value::integer(0);
  if (name == "depth") return Value::integer(1);
  if (name == "previtem" && index > 0) return items[index - 1];
  if (name == "nextitem" && left > 0) return items[index + 1];
  return std::nullopt;
}

/// What Python's `getattr` finds, which is never a dict's key.
std::optional<Value> own_attribute(const Value& subject, std::string_view name) {
  const auto methods =
      subject.is(Type::String) ? string_methods() : container_methods(subject.type());
  if (const Builtin* method = find_builtin(methods, name)) return Value::function(*method, subject);
  if (is_mutator(subject.type(), name)) {
    return Value::undefined(
        text("a template cannot change {}, as {} would", subject.description(), quoted_name(name)));
  }
  if (subject.is(Type::Loop)) return loop_attribute(subject.as_loop(), name);
  if (subject.is(Type::Namespace) && !name.starts_with('_')) {
    if (const Value* member = subject.members().find(name)) return *member;
  }
  return std::nullopt;
}

Value missing_attribute(const Value& subject, std::string_view name) {
  spend_on_scan(name.size());
  return Value::undefined(text("{} has no attribute {}", subject.description(), quoted_name(name)));
}

struct SliceRange {
  std::int64_t first;
  std::int64_t count;
};

SliceRange slice_range(std::int64_t length, const Value& start, const Value& stop,
                       std::int64_t step) {
  const std::int64_t lowest = step < 0 ? -1 : 0;
  const std::int64_t highest = length + lowest;
  const auto place = [&](const Value& bound, std::int64_t otherwise) {
    if (bound.is(Type::None)) return otherwise;
    const std::int64_t index = bound.as_integer();
    return std::clamp(index < 0 ? index + length : index, lowest, highest);
  };
  const std::int64_t first = place(start, step < 0 ? highest : lowest);
  const std::int64_t distance = place(stop, step < 0 ? lowest : highest) - first;
  if (distance == 0 || (distance < 0) != (step < 0)) return {first, 0};
  return {first, (distance - (step < 0 ? -1 : 1)) / step + 1};
}

Value substring(const Text& whole, std::int64_t first, std::int64_t count) {
  const std::size_t begin = character_offset(whole.view(), first);
  const std::size_t size = character_offset(whole.view().substr(begin), count);
  return Value::string(whole.part(begin, begin + size));
}

}  // namespace

Value get_attribute(const Value& subject, std::string_view name) {
  subject.require_defined();
  if (std::optional<Value> own = own_attribute(subject, name)) return *std::move(own);
  const Value* member = subject.is(Type::Dict) ? subject.members().find(name) : nullptr;
  return member != nullptr ? *member : missing_attribute(subject, name);
}

Value get_item(const Value& subject, const Value& key) {
  subject.require_defined();
  if (subject.is(Type::Dict)) {
    if (const Value* member = subject.members().find(key)) return *member;
  } else if (key.is_integral() && (subject.is_list_or_tuple() || subject.is(Type::String))) {
    const std::int64_t length = subject.length();
    const std::int64_t index = key.as_integer() + (key.as_integer() < 0 ? length : 0);
    if (index >= 0 && index < length) {
      return subject.is(Type::String) ? substring(subject.as_text(), index, 1)
                                      : subject.items()[index];
    }
  }
  if (key.is(Type::String)) {
    const std::string_view name = key.as_text().view();
    std::optional<Value> own = own_attribute(subject, name);
    return own ? *std::move(own) : missing_attribute(subject, name);
  }
  return Value::undefined(
      key.is_integral() ? text("{} has no item {}", subject.description(), key.as_integer())
                        : text("{} has no item for {}", subject.description(), key.description()));
}

Value get_slice(const Value& subject, const Value& start, const Value& stop, const Value& step) {
  const bool is_string = subject.is(Type::String);
  if (!is_string && !subject.is_list_or_tuple()) subject.mismatch("a string or a list");
  const std::int64_t stride = step.is(Type::None) ? 1 : step.as_integer();
  if (stride == 0) refuse("a slice has a step of zero");
  const auto [first, count] = slice_range(subject.length(), start, stop, stride);
  if (is_string && stride == 1) return substring(subject.as_text(), first, count);
  const Values characters = is_string ? subject.iterate() : Values();
  const Values& all = is_string ? characters : subject.items();
  Values chosen;
  for (std::int64_t i = 0; i < count; ++i) chosen.push_back(all[first + i * stride]);
  return is_string ? Value::string(join(chosen, {}))
                   : Value::sequence(std::move(chosen), subject.type());
}

}  // namespace wick::models::jinja
