#include "predict/csv_text.hpp"

#include <algorithm>

#include "io/table/number_text.hpp"

namespace wick::cli {
namespace {

bool is_formula(std::string_view cell) {
  const bool number = cell.find_first_not_of("0123456789.,eE+-") == std::string_view::npos &&
                      tables::is_number(cell);
  // East Asian spreadsheets take the full-width signs too.
  const std::initializer_list<std::string_view> starts{"=",  "+",  "-",  "@",  "\t", "\r",
                                                       "\n", "＝", "＋", "－", "＠"};
  return !number && std::ranges::any_of(starts, [&](auto sign) { return cell.starts_with(sign); });
}

}  // namespace

std::string csv_cell(std::string_view plain) {
  std::string cell = is_formula(plain) ? "'" : "";
  for (const char c : plain) cell.append(c == '"' ? 2 : 1, c);
  // A spreadsheet may split at semicolons, tabs or spaces as well as at commas.
  return cell.find_first_of(",;\t \"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace wick::cli
