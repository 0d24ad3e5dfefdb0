#include "models/tokenizer/jinja/value.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "models/tokenizer/jinja/operators.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

/// A little more than JSON may have, for the lists and dicts that are put around it.
constexpr int kMostValueNesting = Json::kMaxLevels + 16;

Value number_from_json(const Json& json, Author author) {
  const std::string written = json.dump();
  const char* last = written.data() + written.size();
  std::int64_t whole = 0;
  const auto [end, error] = std::from_chars(written.data(), last, whole);
  return error == std::errc() && end == last ? Value::integer(whole, author)
                                             : Value::floating(json.number(), author);
}

}  // namespace

Value::Value(Type type, std::shared_ptr<void> object) : type_(type), object_(std::move(object)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

void Value::nest(const Value& inner) {
  if (inner.nesting_ == kMostValueNesting)
    refuse("a value is nested deeper than the limit of {} levels", kMostValueNesting);
  nesting_ = std::max<std::uint8_t>(nesting_, inner.nesting_ + 1);
}

Value Value::undefined(std::string_view problem) {
  return Value(Type::Undefined, share(Text(problem, Author::Caller)));
}

Value Value::boolean(bool truth) {
  Value value(Type::Boolean);
  value.bits_ = truth ? 1 : 0;
  return value;
}

Value Value::integer(std::int64_t number, Author author) {
  Value value(Type::Integer);
  value.bits_ = number;
  value.author_ = author;
  return value;
}

Value Value::floating(double number, Author author) {
  Value value = integer(std::bit_cast<std::int64_t>(number), author);
  value.type_ = Type::Float;
  return value;
}

Value Value::string(Text contents, bool is_markup) {
  Value value(Type::String, share(std::move(contents)));
  value.is_markup_ = is_markup;
  return value;
}

Value Value::sequence(Values items, Type type) {
  spend(items.size());
  Value value(type, share(std::move(items)));
  for (const Value& item : value.items()) value.nest(item);
  return value;
}

Value Value::pair(Value first, Value second) {
  return sequence({std::move(first), std::move(second)}, Type::Tuple);
}

Value Value::dict(Dict members) {
  Value value(Type::Dict, share(std::move(members)));
  for (const auto& [key, member] : value.members()) {
    value.nest(key);
    value.nest(member);
  }
  return value;
}

Value Value::name_space(Dict& members) {
  // The aliasing constructor, given no owner, makes a pointer that owns nothing.
  return Value(Type::Namespace, std::shared_ptr<void>(std::shared_ptr<void>(), &members));
}

Value Value::loop(std::shared_ptr<Loop> state) {
  Value value(Type::Loop, std::move(state));
  value.nest(value.as_loop().list);
  return value;
}

Value Value::macro(Macro closure) { return Value(Type::Macro, share(std::move(closure))); }

Value Value::function(const Builtin& builtin, Value self) {
  Value value(Type::Function, share(Function{&builtin, std::move(self)}));
  value.nest(value.as_function().self);
  return value;
}

Value Value::from_json(const Json& json, Author author) {
  if (json.is_string()) return string(json.view(), author);
  if (json.is_number()) return number_from_json(json, author);
  if (json.is_array()) {
    Values items;
    for (std::size_t i = 0; i < json.size(); ++i) items.push_back(from_json(json.at(i), author));
    return sequence(std::move(items));
  }
  if (!json.is_object()) return json.is_null() ? none() : boolean(json.boolean());
  Dict members;
  json.each_member_as_written([&](std::string_view key, const Json& member) {
    members.set(string(key, author), from_json(member, author));
  });
  return dict(std::move(members));
}

std::string_view Value::description() const {
  static constexpr auto kDescriptions = std::to_array<std::string_view>(
      {"an undefined value", "none", "a boolean", "an integer", "a float", "a string", "a list",
       "a tuple", "a view of a dict", "a generator", "a dict", "a namespace", "a loop", "a macro",
       "a function"});
  return kDescriptions[static_cast<std::size_t>(type_)];
}

bool Value::truth() const {
  switch (type_) {
    case Type::Undefined:
    case Type::None: return false;
    case Type::Boolean:
    case Type::Integer:
    case Type::Float: return as_float() != 0;
    case Type::String: return as_text().size() > 0;
    case Type::List:
    case Type::Tuple:
    case Type::View:
    case Type::Dict: return length() > 0;
    default: return true;
  }
}

void Value::require_defined() const {
  if (is(Type::Undefined))
    refuse("{}", object_ != nullptr ? object<Text>().view() : "a value is undefined");
}

void Value::mismatch(std::string_view wanted) const {
  require_defined();
  refuse("it has {} where {} is needed", description(), wanted);
}

std::int64_t Value::as_integer() const {
  if (!is_integral()) mismatch("an integer");
  return bits_;
}

double Value::as_float() const {
  if (!is_number()) mismatch("a number");
  return is(Type::Float) ? std::bit_cast<double>(bits_) : static_cast<double>(bits_);
}

const Text& Value::as_text() const {
  if (!is(Type::String)) mismatch("a string");
  return object<Text>();
}

const Values& Value::items() const {
  if (!has_items()) mismatch("a list");
  return object<Values>();
}

const Dict& Value::members() const {
  if (!is(Type::Dict) && !is(Type::Namespace)) mismatch("a dict");
  return object<Dict>();
}

Dict& Value::as_namespace() const {
  if (!is(Type::Namespace)) mismatch("a namespace");
  return object<Dict>();
}

const Loop& Value::as_loop() const {
  if (!is(Type::Loop)) mismatch("a loop");
  return object<Loop>();
}

const Macro& Value::as_macro() const {
  if (!is(Type::Macro)) mismatch("a macro");
  return object<Macro>();
}

const Function& Value::as_function() const {
  if (!is(Type::Function)) mismatch("a function");
  return object<Function>();
}

Values Value::iterate() const {
  if (is(Type::Generator)) return std::exchange(object<Values>(), {});
  if (has_items()) return items();
  Values result;
  if (is(Type::String)) {
    const Text& whole = as_text();
    for (std::size_t at = 0, end = 0; at < whole.size(); at = end) {
      next_character(whole.view(), end);
      result.push_back(string(whole.part(at, end)));
    }
  } else if (is(Type::Dict)) {
    for (const auto& [key, member] : members()) result.push_back(key);
  } else if (!is(Type::Undefined)) {
    mismatch("something iterable");
  }
  return result;
}

Value Value::first() const {
  const Values all = iterate();
  if (all.empty()) return undefined("an empty sequence has no first item");
  if (is(Type::Generator)) object<Values>().assign(all.begin() + 1, all.end());
  return all[0];
}

std::int64_t Value::length() const {
  switch (type_) {
    case Type::Undefined: return 0;
    case Type::String: return character_count(as_text().view());
    case Type::List:
    case Type::Tuple:
    case Type::View: return std::ssize(items());
    case Type::Dict: return static_cast<std::int64_t>(members().size());
    case Type::Loop: return as_loop().list.length();
    default: mismatch("something with a length");
  }
}

const Value* Dict::find(std::string_view key) const {
  spend(size() / 8 * (1 + key.size() / 64) + key.size() / 64);
  for (const auto& [known, value] : members_) {
    if (known.is(Type::String) && known.as_text().view() == key) return &value;
  }
  return nullptr;
}

const Value* Dict::find(const Value& key) const {
  if (key.is(Type::String)) return find(key.as_text().view());
  for (const auto& [known, value] : members_) {
    if (are_equal(known, key)) return &value;
  }
  return nullptr;
}

void Dict::set(Value key, Value value) {
  if (key.is(Type::List) || key.is(Type::Dict)) key.mismatch("a key");
  if (const Value* known = find(key)) {
    *const_cast<Value*>(known) = std::move(value);
  } else {
    members_.emplace_back(std::move(key), std::move(value));
  }
}

void Dict::set(std::string_view key, Value value) {
  if (const Value* known = find(key)) {
    *const_cast<Value*>(known) = std::move(value);
  } else {
    members_.emplace_back(Value::string(key, Author::Template), std::move(value));
  }
}

Values Dict::pairs() const {
  Values result;
  for (const auto& [key, value] : members_) result.push_back(Value::pair(key, value));
  return result;
}

}  // namespace wick::models::jinja
