#include "models/tokenizer/jinja/builtins.hpp"

#include <wick/text.hpp>

#include <algorithm>

namespace wick::models::jinja {

void Arguments::bind(const Builtin& builtin) {
  callee_ = builtin.name;
  if (builtin.parameters == "*") return;
  const std::size_t given = positional.size();
  std::size_t count = 0;
  std::size_t used = 0;
  for (std::string_view names = builtin.parameters; !names.empty(); ++count) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
    const Value* value = keywords.find(name);
    if (value == nullptr || count < given) continue;
    for (; positional.size() < count; positional.emplace_back())
      skipped_ |= 1U << positional.size();
    positional.push_back(*value);
    ++used;
  }
  if (given > count || used < keywords.size())
    refuse("the arguments do not fit {}({})", callee_, builtin.parameters);
}

const Value& Arguments::operator[](std::size_t i) const {
  if (!has(i)) refuse("{} lacks its argument {}", callee_, i + 1);
  return positional[i];
}

Arguments Arguments::from(std::size_t first) const {
  Arguments rest;
  if (first < positional.size())
    rest.positional.assign(positional.begin() + first, positional.end());
  rest.keywords = keywords;
  return rest;
}

const Builtin* find_builtin(std::span<const Builtin> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Builtin::name);
  return found != table.end() ? &*found : nullptr;
}

Value call_builtin(const Builtin& builtin, const Value& self, Arguments& arguments) {
  // `map` can call itself, and the frames of builtins are the largest, so each counts twice.
  const Descent call;
  const Descent frame;
  arguments.bind(builtin);
  return builtin.run(self, arguments);
}

Value apply_filter(std::string_view name, const Value& subject, Arguments& arguments) {
  const Builtin* filter = find_builtin(scalar_filters(), name);
  if (filter == nullptr) filter = find_builtin(sequence_filters(), name);
  if (filter == nullptr) refuse("the filter {} is not supported", quoted_name(name));
  return call_builtin(*filter, subject, arguments);
}

Value apply_test(std::string_view name, const Value& subject, Arguments& arguments) {
  const Builtin* test = find_builtin(value_tests(), name);
  if (test == nullptr) refuse("the test {} is not supported", quoted_name(name));
  return call_builtin(*test, subject, arguments);
}

}  // namespace wick::models::jinja
