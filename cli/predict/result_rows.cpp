#include "predict/result_rows.hpp"

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "json_text.hpp"
#include "table/number_text.hpp"
#include "table/unicode.hpp"

namespace wick::cli {
namespace {

std::string csv_cell(std::string_view plain) {
  std::string cell = is_formula(plain) ? "'" : "";
  for (const char c : plain) cell.append(c == '"' ? 2 : 1, c);
  // A spreadsheet may split at semicolons, tabs or spaces as well as at commas.
  return cell.find_first_of(",;\t \"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

bool is_formula(std::string_view cell) {
  // Spreadsheets may skip leading spaces, and East Asian ones take the full-width signs too.
  cell = tables::trimmed(cell);
  const std::initializer_list<std::string_view> signs{"=", "+", "-", "@", "＝", "＋", "－", "＠"};
  const auto leads = [&](std::string_view sign) { return cell.starts_with(sign) && cell != sign; };
  return std::ranges::any_of(signs, leads) && !tables::is_number(cell);
}

ResultRows::ResultRows(std::vector<std::string> columns, bool json)
    : columns_(std::move(columns)), json_(json) {
  for (const std::string& name : columns_) {
    if (!json_) {
      add_text(name);
    } else if (std::ranges::count(columns_, name) > 1) {
      fail(ErrorKind::Value, "--json would have the key {} twice, so --keep cannot name it",
           tables::shown(name));
    }
  }
}

void ResultRows::add_text(std::string_view cell) {
  add(json_ ? json_string(cell) : csv_cell(cell));
}

void ResultRows::add_number(double value, std::string_view digits) {
  add(json_ && !std::isfinite(value) ? "null" : digits);
}

void ResultRows::add(std::string_view written) {
  const bool last = column_ + 1 == columns_.size();
  if (json_) {
    if (column_ == 0) output_ += output_.empty() ? "[\n{" : ",\n{";
    output_ += text("{}: {}{}", json_string(columns_[column_]), written, last ? "}" : ", ");
  } else {
    (output_ += written) += last ? '\n' : ',';
  }
  column_ = last ? 0 : column_ + 1;
}

std::string ResultRows::finish() {
  if (json_) output_ += output_.empty() ? "[]\n" : "\n]\n";
  return std::move(output_);
}

}  // namespace wick::cli
