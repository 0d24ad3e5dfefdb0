// Predictions as CSV, or as a JSON array with an object for each row.
#pragma once

#include <wick/table.hpp>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "json_text.hpp"

namespace wick::cli {

/// Takes the cells row by row, from left to right.
class ResultRows {
 public:
  ResultRows(std::vector<std::string> columns, bool json);

  /// In CSV a formula gets an apostrophe first, which makes it text.
  void add_text(std::string_view cell);
  /// `digits` is `value` as it is to be written.
  void add_number(double value, std::string_view digits);
  std::string finish();

 private:
  void add(std::string_view written);

  std::vector<std::string> columns_;
  bool json_;
  std::size_t column_ = 0;
  /// The cells of the unfinished row, for JSON.
  JsonMembers members_;
  std::string output_;
};

/// The columns of a table that `--keep` copies to the output.
class KeptColumns {
 public:
  KeptColumns(const Table& table, const std::vector<std::string>& names) {
    for (const std::string& name : names) columns_.push_back(table.strings(name));
  }

  void add_row(std::int64_t row, ResultRows& rows) const {
    for (const std::vector<std::string>& column : columns_) rows.add_text(column[row]);
  }

 private:
  std::vector<std::vector<std::string>> columns_;
};

}  // namespace wick::cli
