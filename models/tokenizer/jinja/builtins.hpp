// The filters, tests, methods and global functions. Each is a row of a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "models/tokenizer/jinja/value.hpp"

namespace wick::models::jinja {

/// The arguments of a call. A builtin finds those that were given by keyword among the positional.
class Arguments {
 public:
  /// Moves the keywords to their parameters' places.
  void bind(const Builtin& builtin);

  [[nodiscard]] bool has(std::size_t i) const {
    return i < positional.size() && (i >= 32 || (skipped_ >> i & 1) == 0);
  }
  /// An argument that must be there.
  [[nodiscard]] const Value& operator[](std::size_t i) const;
  /// Null if the argument is left out or is none.
  [[nodiscard]] const Value* optional(std::size_t i) const {
    return has(i) && !positional[i].is(Type::None) ? &positional[i] : nullptr;
  }
  [[nodiscard]] bool flag(std::size_t i) const { return has(i) && positional[i].truth(); }
  [[nodiscard]] std::int64_t integer(std::size_t i, std::int64_t otherwise) const {
    return optional(i) != nullptr ? positional[i].as_integer() : otherwise;
  }
  /// The arguments from this place on, for a call that passes them to another.
  [[nodiscard]] Arguments from(std::size_t first) const;

  Values positional;
  Dict keywords;

 private:
  std::string_view callee_;
  /// A bit for each place that a later keyword jumped over.
  std::uint32_t skipped_ = 0;
};

struct Builtin {
  std::string_view name;
  /// Their names with spaces between, or "*" to take any arguments as they come.
  std::string_view parameters;
  /// `self` is the subject of a filter, a test or a method.
  Value (*run)(const Value& self, const Arguments& arguments);
};

std::span<const Builtin> scalar_filters();
std::span<const Builtin> sequence_filters();
std::span<const Builtin> value_tests();
std::span<const Builtin> string_methods();
std::span<const Builtin> container_methods(Type type);
std::span<const Builtin> global_functions();

/// Returns null if the table has no such row.
const Builtin* find_builtin(std::span<const Builtin> table, std::string_view name);
Value call_builtin(const Builtin& builtin, const Value& self, Arguments& arguments);
Value apply_filter(std::string_view name, const Value& subject, Arguments& arguments);
Value apply_test(std::string_view name, const Value& subject, Arguments& arguments);

}  // namespace wick::models::jinja
