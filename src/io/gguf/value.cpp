#include "io/gguf/value.hpp"

#include <wick/json.hpp>

#include <array>
#include <bit>
#include <cmath>

#include "base/for_models.hpp"
#include "base/text.hpp"
#include "io/source.hpp"

namespace wick::files {
namespace {

/// The bits of item `i`, with a signed integer's sign extended.
std::uint64_t item_bits(const GgufValue& value, int64_t i) {
  using enum GgufValue::Kind;
  const int width = GgufValue::width(value.kind);
  const std::uint64_t bits = little_endian(std::string_view(value.bytes).substr(i * width, width));
  if (value.kind != I8 && value.kind != I16 && value.kind != I32) return bits;
  const std::uint64_t sign = std::uint64_t{1} << (8 * width - 1);
  return (bits ^ sign) - sign;
}

double item_number(const GgufValue& value, int64_t i) {
  using enum GgufValue::Kind;
  const std::uint64_t bits = item_bits(value, i);
  switch (value.kind) {
    case F32: return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    case F64: return std::bit_cast<double>(bits);
    case U64: return static_cast<double>(bits);
    default: return static_cast<double>(static_cast<int64_t>(bits));
  }
}

std::string number_json(const GgufValue& value, int64_t i) {
  using enum GgufValue::Kind;
  const double number = item_number(value, i);
  if (!std::isfinite(number)) return text(R"("{}")", number);
  switch (value.kind) {
    case Bool: return number != 0 ? "true" : "false";
    // The shortest digits of the float are those that were written, such as 1e-05.
    case F32: return text("{}", static_cast<float>(number));
    case F64: return text("{}", number);
    case U64: return text("{}", item_bits(value, i));
    default: return text("{}", static_cast<int64_t>(item_bits(value, i)));
  }
}

}  // namespace

int GgufValue::width(Kind kind) {
  constexpr std::array kWidths{1, 1, 2, 2, 4, 4, 4, 1, 8, 0, 8, 8, 8};
  return kWidths.at(static_cast<std::size_t>(kind));
}

WICK_FOR_MODELS GgufValue GgufValue::of_strings(std::span<const std::string> strings) {
  GgufValue value{Kind::String, true, std::ssize(strings)};
  for (const std::string& string : strings) {
    append_little_endian(value.bytes, string.size(), 8);
    value.bytes += string;
  }
  return value;
}

WICK_FOR_MODELS GgufValue GgufValue::of_string(std::string_view string) {
  GgufValue value = of_strings(std::array{std::string(string)});
  value.is_list = false;
  return value;
}

WICK_FOR_MODELS GgufValue GgufValue::of_flag(bool flag) {
  return {Kind::Bool, false, 1, std::string(1, flag ? '\1' : '\0')};
}

WICK_FOR_MODELS GgufValue GgufValue::of_numbers(Kind kind, std::span<const double> numbers) {
  GgufValue value{kind, true, std::ssize(numbers)};
  for (const double number : numbers) {
    append_little_endian(value.bytes,
                         kind == Kind::F32
                             ? std::bit_cast<std::uint32_t>(static_cast<float>(number))
                             : static_cast<std::uint32_t>(static_cast<int64_t>(number)),
                         4);
  }
  return value;
}

WICK_FOR_MODELS GgufValue GgufValue::of_number(Kind kind, double number) {
  GgufValue value = of_numbers(kind, {&number, 1});
  value.is_list = false;
  return value;
}

WICK_FOR_MODELS std::vector<std::string_view> GgufValue::strings() const {
  std::vector<std::string_view> items;
  if (kind != Kind::String) return items;
  items.reserve(count);
  for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(8 + items.back().size()))
    items.push_back(rest.substr(8, little_endian(rest.substr(0, 8))));
  return items;
}

WICK_FOR_MODELS std::vector<double> GgufValue::numbers() const {
  std::vector<double> items(kind != Kind::String ? count : 0);
  for (int64_t i = 0; i < std::ssize(items); ++i) items[i] = item_number(*this, i);
  return items;
}

WICK_FOR_MODELS std::string GgufValue::json(int64_t most_items) const {
  if (is_list && count > most_items)
    return text(R"("a list of {} {}")", count, kind == Kind::String ? "strings" : "numbers");
  const std::vector<std::string_view> texts = strings();
  std::string items;
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) items += ", ";
    items += kind == Kind::String ? json_string(texts[i]) : number_json(*this, i);
  }
  return is_list ? '[' + items + ']' : items;
}

}  // namespace wick::files
