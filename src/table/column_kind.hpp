// Decides whether a column holds numbers or categories, and whether it could tell a model anything.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "table/cells.hpp"

namespace wick::tables {

/// A column that has been read in one of the two ways.
struct TypedColumn {
  bool is_number = false;
  std::vector<double> values;
  std::vector<Label> labels;
  std::vector<std::int64_t> codes;
  /// Whether it is categories only because its numbers have leading zeros.
  bool is_padded = false;
};

TypedColumn as_numbers(const Cells& cells, std::size_t column);
TypedColumn as_categories(const Cells& cells, std::size_t column);
/// Numbers with a little text among them are an error, which ends with `advice`. Of a long column
/// that starts with mostly unique texts, it reads only that start.
TypedColumn infer_type(const Cells& cells, std::size_t column, std::string_view advice);

/// Whether the target's numbers are few and whole, as those of classes are.
bool looks_like_classes(const std::vector<double>& values);
/// Whether most of the labels occur in only one row, as names and free text do.
bool is_mostly_unique(const std::vector<Label>& labels);
/// Whether most of its labels are dates or times.
bool is_mostly_dates(const std::vector<Label>& labels);
/// Whether its numbers only tell the rows apart.
bool is_identifier(const Cells& cells, std::size_t column, const std::vector<double>& values);

}  // namespace wick::tables
