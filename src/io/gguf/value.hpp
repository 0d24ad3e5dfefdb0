// A value in a GGUF file's metadata: a number, a flag or a string, or a list of one of those.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wick::files {

/// It keeps the bytes that the file has, so a vocabulary is one allocation.
struct GgufValue {
  /// The numbers are the format's.
  enum class Kind : std::uint8_t {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    F32,
    Bool,
    String,
    List,
    U64,
    I64,
    F64
  };

  static GgufValue of_string(std::string_view string);
  static GgufValue of_flag(bool flag);
  /// `kind` is `U32`, `I32` or `F32`.
  static GgufValue of_number(Kind kind, double number);
  static GgufValue of_numbers(Kind kind, std::span<const double> numbers);
  static GgufValue of_strings(std::span<const std::string> strings);

  /// The size of an item of that kind, or of a string's length.
  static int width(Kind kind);

  /// The items, or nothing if they are of the other sort. The views point into this value.
  [[nodiscard]] std::vector<std::string_view> strings() const;
  [[nodiscard]] std::vector<double> numbers() const;
  /// The value as JSON. A list of over `most_items` becomes a string that gives its length.
  [[nodiscard]] std::string json(std::int64_t most_items) const;

  /// For a list, this is the kind of its items.
  Kind kind = Kind::U8;
  bool is_list = false;
  std::int64_t count = 1;
  std::string bytes = {};
};

using GgufMetadata = std::map<std::string, GgufValue, std::less<>>;

}  // namespace wick::files
