// Checks that a new table has the values that an encoder needs, so that no prediction is made from
// empty inputs.
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "table/encoding.hpp"
#include "table/unicode.hpp"

namespace wick::tables {
namespace {

/// Whether the first row has no number, but has text above a number, or text in brackets.
bool starts_with_units(const Cells& cells) {
  bool units = false;
  for (const std::string& column : cells.columns) {
    const std::string_view first = std::string_view(column).substr(0, column.find('\0'));
    if (is_number(first)) return false;
    units = units || first.starts_with('[') || first.starts_with('(') ||
            (!is_missing_text(first) && is_number(&column[first.size() + 1]));
  }
  return units;
}

}  // namespace

void check_names(const Cells& cells, const detail::TableEncoding& encoding,
                 std::vector<std::string> names) {
  std::multiset<std::string> keys;
  for (const ColumnEncoding& column : encoding.features) keys.insert(folded(column.name));
  if (encoding.target) keys.insert(folded(encoding.target->name));
  std::erase_if(names, [&](const std::string& name) {
    const std::optional<std::size_t> column = cells.find(name);
    return column && (cells.names[*column] == name || keys.count(folded(name)) == 1);
  });
  if (!names.empty()) refuse_absent(cells, names);
}

void check_filled(const Cells& cells, std::span<const ColumnEncoding> features,
                  std::span<const float> packed) {
  const auto refuse = [&](std::int64_t line, std::string_view problem) {
    fail(ErrorKind::Format, "{}, line {}: {}. Correct the file, or set the option {}", cells.source,
         line, problem, line == cells.empty_line ? "skip_empty_rows" : "allow_empty");
  };
  if (cells.empty_line > 0 && !cells.options.skip_empty_rows)
    refuse(cells.empty_line, "the row is empty, so it can have no result");
  if (cells.options.allow_empty || cells.rows == 0 || features.empty()) return;

  const auto is_missing = [](float cell) { return std::isnan(cell); };
  std::vector<bool> has_value(cells.rows);
  bool first_is_known = false;
  for (std::size_t i = 0; i < features.size(); ++i) {
    const auto column = packed.subspan(i * cells.rows, cells.rows);
    // A few rows may all lack a cell by chance, above all if rows in training lacked it too.
    if (cells.rows >= (features[i].marks_missing ? 10 : 2) &&
        std::ranges::all_of(column, is_missing))
      refuse(cells.line(0),
             text("the column {} is empty in every row", quoted_name(features[i].name)));
    for (std::int64_t row = 0; row < cells.rows; ++row)
      has_value[row] = has_value[row] || !is_missing(column[row]);
    first_is_known = first_is_known || std::isfinite(column[0]);
  }
  if (!first_is_known && starts_with_units(cells))
    fail(ErrorKind::Format,
         "{0}, line {1}: this looks like a row of units. Set the option skip_lines to {1}",
         cells.source, cells.line(0));
  const std::int64_t row = std::find(has_value.begin(), has_value.end(), false) - has_value.begin();
  if (row < cells.rows && features.size() > 1)
    refuse(cells.line(row), "the row has none of the values that the model needs");
}

}  // namespace wick::tables
