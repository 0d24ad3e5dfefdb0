#include "predict/csv_text.hpp"

#include <algorithm>

#include "io/table/date_text.hpp"
#include "io/table/number_text.hpp"

namespace wick::cli {
namespace {

/// Spreadsheets show longer numbers rounded, and save them so.
constexpr std::size_t kMostDigits = 11;

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_plain_integer(std::string_view cell) {
  if (cell == "0") return true;
  if (cell.starts_with('-')) cell.remove_prefix(1);
  return is_digits(cell) && cell[0] != '0' && cell.size() <= kMostDigits;
}

bool is_plain_fraction(std::string_view cell) {
  const std::size_t point = cell.find('.');
  if (point == std::string_view::npos || !is_digits(cell.substr(point + 1))) return false;
  return cell.starts_with("-0.") || is_plain_integer(cell.substr(0, point));
}

bool is_formula(std::string_view cell) {
  // East Asian spreadsheets take the full-width signs too.
  const std::initializer_list<std::string_view> starts{"=",  "+",  "-",  "@",  "\t", "\r",
                                                       "\n", "＝", "＋", "－", "＠"};
  return std::ranges::any_of(starts, [&](auto sign) { return cell.starts_with(sign); });
}

bool would_change(std::string_view cell) {
  if (is_plain_integer(cell)) return false;
  if (is_plain_fraction(cell)) return cell.ends_with('0') || cell.size() > kMostDigits;
  return is_formula(cell) || tables::is_number(cell) || tables::could_be_date_or_time(cell);
}

}  // namespace

std::string csv_cell(std::string_view plain) {
  std::string cell = would_change(plain) ? "'" : "";
  for (const char c : plain) cell.append(c == '"' ? 2 : 1, c);
  // A spreadsheet may split at semicolons, tabs or spaces as well as at commas.
  return cell.find_first_of(",;\t \"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

std::string csv_value(std::string_view plain) {
  return is_plain_fraction(plain) ? std::string(plain) : csv_cell(plain);
}

}  // namespace wick::cli
