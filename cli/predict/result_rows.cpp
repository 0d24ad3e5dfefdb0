#include "predict/result_rows.hpp"

#include <wick/table.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include "format.hpp"
#include "json_text.hpp"

namespace wick::cli {
namespace {

std::string csv_cell(std::string_view plain) {
  std::string cell = is_spreadsheet_formula(plain) ? "'" : "";
  for (const char c : plain) cell.append(c == '"' ? 2 : 1, c);
  // A spreadsheet may split at semicolons, tabs or spaces as well as at commas.
  return cell.find_first_of(",;\t \"\r\n") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace

ResultRows::ResultRows(std::vector<std::string> columns, bool json)
    : columns_(std::move(columns)), json_(json) {
  for (const std::string& name : columns_) {
    if (!json_) {
      add_text(name);
    } else if (std::ranges::count(columns_, name) > 1) {
      fail(ErrorKind::Value, "--json would have the key {} twice, so --keep cannot name it",
           quoted_name(name));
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
    members_.emplace_back(columns_[column_], written);
    if (last)
      (output_ += output_.empty() ? "[\n" : ",\n") += json_object(std::exchange(members_, {}));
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
