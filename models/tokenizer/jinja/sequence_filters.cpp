// Jinja's filters on lists, dicts and anything else that is iterable.
#include <algorithm>
#include <array>

#include "models/tokenizer/jinja/access.hpp"
#include "models/tokenizer/jinja/builtins.hpp"
#include "models/tokenizer/jinja/numbers.hpp"
#include "models/tokenizer/jinja/printing.hpp"
#include "models/tokenizer/jinja/sorting.hpp"
#include "models/tokenizer/jinja/strings.hpp"

namespace wick::models::jinja {
namespace {

/// Follows an `attribute` argument, such as "function.name", into each item. Null leaves the items
/// as they are. `fallback` takes the place of anything undefined on the way.
Values attributes_of(Values items, const Value* path, const Value* fallback = nullptr) {
  if (path == nullptr) return items;
  const Value dot = Value::string(".", Author::Template);
  for (Value key :
       path->is(Type::String) ? split(path->as_text(), &dot, -1, false) : Values{*path}) {
    if (key.is(Type::String)) {
      if (const auto index = parse_integer(key.as_text().view(), 10)) key = Value::integer(*index);
    }
    for (Value& item : items) {
      spend();
      item = get_item(item, key);
      if (fallback != nullptr && item.is(Type::Undefined)) item = *fallback;
    }
  }
  return items;
}

Values comparison_keys(const Values& items, const Value* path, bool is_case_sensitive) {
  Values keys = attributes_of(items, path);
  for (Value& key : keys) {
    if (!is_case_sensitive && key.is(Type::String))
      key = Value::string(change_case(key.as_text(), LetterCase::Lower));
  }
  return keys;
}

Value length_filter(const Value& self, const Arguments& /*arguments*/) {
  return Value::integer(self.length());
}

Value list_filter(const Value& self, const Arguments& /*arguments*/) {
  return self.is(Type::List) ? self : Value::sequence(self.iterate());
}

Value first_filter(const Value& self, const Arguments& /*arguments*/) { return self.first(); }

Value last_filter(const Value& self, const Arguments& /*arguments*/) {
  if (self.length() == 0) return Value::undefined("an empty sequence has no last item");
  return self.has_items() ? self.items().back() : self.iterate().back();
}

Value items_filter(const Value& self, const Arguments& /*arguments*/) {
  if (self.is(Type::Namespace)) self.mismatch("a dict");
  return Value::sequence(self.is(Type::Undefined) ? Values() : self.members().pairs(),
                         Type::Generator);
}

Value reverse_filter(const Value& self, const Arguments& /*arguments*/) {
  Values items = self.iterate();
  std::ranges::reverse(items);
  if (self.is(Type::String)) return Value::string(join(items, {}));
  return Value::sequence(std::move(items), self.is(Type::Generator) ? Type::List : Type::Generator);
}

Value join_filter(const Value& self, const Arguments& arguments) {
  Values items = attributes_of(self.iterate(), arguments.optional(1));
  for (Value& item : items) item = to_string(item);
  return Value::string(join(items, to_string(arguments.has(0) ? arguments[0] : Value()).as_text()));
}

Value sum_filter(const Value& self, const Arguments& arguments) {
  Value total = arguments.has(1) ? arguments[1] : Value::integer(0);
  for (const Value& item : attributes_of(self.iterate(), arguments.optional(0))) {
    spend();
    total = apply_operator(Operator::Add, total, item);
  }
  return total;
}

Value sort_filter(const Value& self, const Arguments& arguments) {
  const Value* paths = arguments.optional(2);
  const Value comma = Value::string(",", Author::Template);
  // "a,b" sorts by a and then by b, which is a stable sort by b and then one by a.
  Values passes{paths != nullptr ? *paths : Value::none()};
  if (paths != nullptr && paths->is(Type::String))
    passes = split(paths->as_text(), &comma, -1, false);
  std::ranges::reverse(passes);
  Values sorted = self.iterate();
  for (const Value& pass : passes) {
    const Values keys =
        comparison_keys(sorted, paths != nullptr ? &pass : nullptr, arguments.flag(1));
    sorted = sorted_by(sorted, keys, arguments.flag(0));
  }
  return Value::sequence(std::move(sorted));
}

Value dictsort_filter(const Value& self, const Arguments& arguments) {
  const std::string_view by = arguments.has(1) ? arguments[1].as_text().view() : "key";
  if (by != "key" && by != "value") refuse("dictsort sorts by key or by value");
  const Values pairs = self.members().pairs();
  const Value place = Value::integer(by == "key" ? 0 : 1);
  return Value::sequence(
      sorted_by(pairs, comparison_keys(pairs, &place, arguments.flag(0)), arguments.flag(2)));
}

template <bool kIsMax>
Value extreme_filter(const Value& self, const Arguments& arguments) {
  const Values items = self.iterate();
  if (items.empty()) return Value::undefined("an empty sequence has no smallest or largest item");
  const Values keys = comparison_keys(items, arguments.optional(1), arguments.flag(0));
  const auto best =
      kIsMax ? std::ranges::max_element(keys, is_less) : std::ranges::min_element(keys, is_less);
  return items[best - keys.begin()];
}

Value unique_filter(const Value& self, const Arguments& arguments) {
  const Values items = self.iterate();
  const Values keys = comparison_keys(items, arguments.optional(1), arguments.flag(0));
  Dict seen;
  Values kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    seen.set(keys[i], Value::none());
    if (seen.size() > kept.size()) kept.push_back(items[i]);
  }
  return Value::sequence(std::move(kept), Type::Generator);
}

Value map_filter(const Value& self, const Arguments& arguments) {
  Values items = self.truth() ? self.iterate() : Values();
  const Value* path = arguments.keywords.find("attribute");
  if (path != nullptr && arguments.positional.empty()) {
    const Value* fallback = arguments.keywords.find("default");
    if (fallback != nullptr && fallback->is(Type::None)) fallback = nullptr;
    items = attributes_of(std::move(items), path, fallback);
  } else {
    for (Value& item : items) {
      Arguments rest = arguments.from(1);
      item = apply_filter(arguments[0].as_text().view(), item, rest);
    }
  }
  return Value::sequence(std::move(items), Type::Generator);
}

Value selection(const Value& self, const Arguments& arguments, bool wanted, bool by_attribute) {
  const Values items = self.truth() ? self.iterate() : Values();
  const Values subjects = attributes_of(items, by_attribute ? &arguments[0] : nullptr);
  const std::size_t test = by_attribute ? 1 : 0;
  Values kept;
  for (std::size_t i = 0; i < items.size(); ++i) {
    Arguments rest = arguments.from(test + 1);
    const Value outcome = arguments.has(test)
                              ? apply_test(arguments[test].as_text().view(), subjects[i], rest)
                              : subjects[i];
    if (outcome.truth() == wanted) kept.push_back(items[i]);
  }
  return Value::sequence(std::move(kept), Type::Generator);
}

template <bool kWanted, bool kByAttribute>
Value select_filter(const Value& self, const Arguments& arguments) {
  return selection(self, arguments, kWanted, kByAttribute);
}

constexpr auto kSequenceFilters = std::to_array<Builtin>({
    {"count", "", length_filter},
    {"dictsort", "case_sensitive by reverse", dictsort_filter},
    {"first", "", first_filter},
    {"items", "", items_filter},
    {"join", "d attribute", join_filter},
    {"last", "", last_filter},
    {"length", "", length_filter},
    {"list", "", list_filter},
    {"map", "*", map_filter},
    {"max", "case_sensitive attribute", extreme_filter<true>},
    {"min", "case_sensitive attribute", extreme_filter<false>},
    {"reject", "*", select_filter<false, false>},
    {"rejectattr", "*", select_filter<false, true>},
    {"reverse", "", reverse_filter},
    {"select", "*", select_filter<true, false>},
    {"selectattr", "*", select_filter<true, true>},
    {"sort", "reverse case_sensitive attribute", sort_filter},
    {"sum", "attribute start", sum_filter},
    {"unique", "case_sensitive attribute", unique_filter},
});

}  // namespace

std::span<const Builtin> sequence_filters() { return kSequenceFilters; }

}  // namespace wick::models::jinja
