#include "table/number_text.hpp"

#include <wick/table.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "table/unicode.hpp"

namespace wick::tables {
namespace {

using Texts = std::initializer_list<std::string_view>;

const Texts kCurrencies{"$", "€", "£", "¥", "₹"};

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// Clinger's fast path, for up to 15 digits. The digits and the power of ten are both exact in a
/// double, so their quotient is correctly rounded.
std::optional<double> parse_short(std::string_view cell, char decimal) {
  static constexpr std::array<double, 16> kPowers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                  1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool negative = cell.starts_with('-');
  cell.remove_prefix(static_cast<std::size_t>(negative));
  if (cell.empty() || cell.size() >= kPowers.size() || !is_digit(cell.back())) return std::nullopt;
  std::int64_t digits = 0;
  std::size_t places = 0;
  for (std::size_t i = 0; i < cell.size(); ++i) {
    if (is_digit(cell[i])) {
      digits = digits * 10 + (cell[i] - '0');
    } else if (cell[i] == decimal && places == 0) {
      places = cell.size() - 1 - i;
    } else {
      return std::nullopt;
    }
  }
  const double value = static_cast<double>(digits) / kPowers[places];
  return negative ? -value : value;
}

/// For digits, a point and an exponent, as C writes them.
std::optional<double> parse_plain(std::string_view cell) {
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc() || end != cell.data() + cell.size() || !std::isfinite(value))
    return std::nullopt;
  return value;
}

bool take_prefix(std::string_view& cell, Texts prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!cell.starts_with(prefix)) continue;
    cell.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

bool take_suffix(std::string_view& cell, Texts suffixes) {
  for (const std::string_view suffix : suffixes) {
    if (!cell.ends_with(suffix)) continue;
    cell = trimmed(cell.substr(0, cell.size() - suffix.size()));
    return true;
  }
  return false;
}

std::size_t take_digits(std::string_view& cell, std::string& plain) {
  const std::size_t count = std::ranges::find_if_not(cell, is_digit) - cell.begin();
  plain += cell.substr(0, count);
  cell.remove_prefix(count);
  return count;
}

/// Moves the digits before the decimal mark to `plain`. False if they are grouped wrongly.
bool take_whole_part(std::string_view& cell, char decimal, std::string& plain) {
  const std::size_t first = take_digits(cell, plain);
  if (first == 0 || first > 3 || plain.front() == '0') return true;
  const std::string_view before = cell;
  if (!take_prefix(cell, {decimal == '.' ? "," : ".", " ", "\u00A0", "\u202F", "\u2009", "'", "’"}))
    return true;
  const std::string_view separator = before.substr(0, before.size() - cell.size());
  for (;;) {
    const std::size_t group = take_digits(cell, plain);
    if (!take_prefix(cell, {separator})) return group == 3;
    // India writes 12,34,567.
    if (group != 3 && (group != 2 || separator != ",")) return false;
  }
}

std::optional<double> parse_formatted(std::string_view cell, char decimal) {
  const Texts minuses{"-", "−", "–"};
  bool negative = cell.starts_with('(') && take_suffix(cell, {")"}) && take_prefix(cell, {"("});
  const bool currency_first = take_prefix(cell, kCurrencies);
  cell = trimmed(cell);
  negative = negative || take_prefix(cell, minuses) ||
             (!take_prefix(cell, {"+"}) && take_suffix(cell, minuses));
  const bool currency =
      currency_first || take_prefix(cell, kCurrencies) || take_suffix(cell, kCurrencies);
  const bool percent = !currency && take_suffix(cell, {"%"});
  cell = trimmed(cell);

  std::string plain;
  if (!take_whole_part(cell, decimal, plain)) return std::nullopt;
  if (take_prefix(cell, {{&decimal, 1}})) take_digits(cell, plain += '.');
  if (!cell.empty() && cell.front() != 'e' && cell.front() != 'E') return std::nullopt;
  plain += cell;
  // Dividing by 100 would round a second time.
  if (percent) plain += "e-2";
  const std::optional<double> value = parse_plain(plain);
  return value && negative ? -*value : value;
}

/// The value, unless it depends on which mark is the decimal one.
std::optional<double> unambiguous_number(std::string_view cell) {
  const std::optional<double> point = parse_number(cell, '.');
  const std::optional<double> comma = parse_number(cell, ',');
  if (point && comma && *point != *comma) return std::nullopt;
  return point ? point : comma;
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, char decimal) {
  if (const auto value = parse_short(cell, decimal)) return value;
  if (cell.empty() || (cell.front() >= 'A' && cell.front() <= 'z')) return std::nullopt;
  if (const auto value = decimal == '.' ? parse_plain(cell) : std::nullopt) return value;
  // Full-width digits and signs all start with this byte.
  if (cell.find('\xEF') != std::string_view::npos) return parse_formatted(folded(cell), decimal);
  return parse_formatted(cell, decimal);
}

std::string_view sign_of_unit(std::string_view number) {
  const std::string key = folded(number);
  for (const std::string_view sign : kCurrencies) {
    if (key.find(sign) != std::string::npos) return sign;
  }
  return key.find('%') != std::string::npos ? "%" : "";
}

bool is_missing_text(std::string_view cell) {
  const Texts marks{"",    "NA",  "N/A",  "n/a",  "#N/A", "<NA>",
                    "NaN", "nan", "NULL", "null", "\\N",  "?"};
  return cell.size() <= 4 && std::ranges::find(marks, cell) != marks.end();
}

bool is_missing_number(std::string_view cell) {
  if (is_missing_text(cell)) return true;
  const Texts marks{"na", "n/a", "n.a.", "nan", "-nan", "null", "none", "-", "--", "–", "—", "."};
  return cell.size() <= 4 && std::ranges::find(marks, folded(cell)) != marks.end();
}

std::string label_key(std::string_view cell, Matching matching) {
  if (matching == Matching::Exact) return canonical(cell);
  const bool first = matching == Matching::Version1;
  std::string key = first ? folded_as_version_1(category_name(cell)) : category_name(folded(cell));
  if (key.find(',') != std::string::npos && !parse_number(key, '.') && parse_short(key, ','))
    key[key.find(',')] = '.';
  if (!first && key.find('.') != std::string::npos && parse_short(key, '.') &&
      unambiguous_number(key))
    key.erase(key.find_last_not_of('0') + 1);
  if (!first && key.size() > 1 && key.ends_with('.')) key.pop_back();
  return key;
}

}  // namespace wick::tables

namespace wick {

std::string category_name(std::string_view cell) {
  const bool fractional = cell.find_first_of(".,") != std::string_view::npos &&
                          cell.find_first_not_of("0123456789.,eE+-") == std::string_view::npos;
  const std::optional<double> value = fractional ? tables::unambiguous_number(cell) : std::nullopt;
  if (!value || *value != std::trunc(*value) || std::abs(*value) > 1e15) return std::string(cell);
  return std::to_string(static_cast<std::int64_t>(*value));
}

bool is_spreadsheet_formula(std::string_view cell) {
  // Spreadsheets may skip leading spaces, and East Asian ones accept the full-width signs too.
  cell = tables::trimmed(cell);
  const tables::Texts signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  const auto leads = [&](std::string_view sign) { return cell.starts_with(sign) && cell != sign; };
  return std::ranges::any_of(signs, leads) && !tables::is_number(cell);
}

}  // namespace wick
