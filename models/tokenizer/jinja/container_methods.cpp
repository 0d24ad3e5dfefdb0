// The methods of dicts, lists and loops that change nothing.
#include <algorithm>
#include <array>

#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/operators.hpp"

namespace wick::models::jinja {
namespace {

Value copy_method(const Value& self, const Arguments& /*arguments*/) { return self; }

Value get_method(const Value& self, const Arguments& arguments) {
  if (const Value* member = self.members().find(arguments[0])) return *member;
  return arguments.has(1) ? arguments[1] : Value::none();
}

Value items_method(const Value& self, const Arguments& /*arguments*/) {
  return Value::sequence(self.members().pairs(), Type::View);
}

Value keys_method(const Value& self, const Arguments& /*arguments*/) {
  return Value::sequence(self.iterate(), Type::View);
}

Value values_method(const Value& self, const Arguments& /*arguments*/) {
  Values values;
  for (const auto& [key, value] : self.members()) values.push_back(value);
  return Value::sequence(std::move(values), Type::View);
}

Value count_items_method(const Value& self, const Arguments& arguments) {
  const Value& wanted = arguments[0];
  return Value::integer(std::ranges::count_if(
      self.items(), [&](const Value& item) { return are_equal(item, wanted); }));
}

Value index_of_item_method(const Value& self, const Arguments& arguments) {
  const Values& items = self.items();
  for (std::int64_t i = 0; i < std::ssize(items); ++i) {
    if (are_equal(items[i], arguments[0])) return Value::integer(i);
  }
  refuse("index does not find its item");
}

Value cycle_method(const Value& self, const Arguments& arguments) {
  return arguments[self.as_loop().index % std::max<std::size_t>(arguments.positional.size(), 1)];
}

constexpr auto kDictMethods = std::to_array<Builtin>({
    {"copy", "", copy_method},
    {"get", "key default", get_method},
    {"items", "", items_method},
    {"keys", "", keys_method},
    {"values", "", values_method},
});

constexpr auto kListMethods = std::to_array<Builtin>({
    {"copy", "", copy_method},
    {"count", "value", count_items_method},
    {"index", "value", index_of_item_method},
});

constexpr auto kLoopMethods = std::to_array<Builtin>({{"cycle", "*", cycle_method}});

}  // namespace

std::span<const Builtin> container_methods(Type type) {
  switch (type) {
    case Type::Dict: return kDictMethods;
    case Type::List:
    case Type::Tuple: return kListMethods;
    case Type::Loop: return kLoopMethods;
    default: return {};
  }
}

}  // namespace wick::models::jinja
