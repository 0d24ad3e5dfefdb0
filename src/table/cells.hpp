// What a `Table` holds, and the two ways to read one of its columns.
#pragma once

#include <wick/table.hpp>

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "table/number_text.hpp"

namespace wick::detail {

struct TableCells {
  /// Empty if there is no such column. Two of that name are an error.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] std::size_t at(std::string_view name) const;
  [[nodiscard]] std::int64_t line(std::int64_t row) const;
  /// Whether the option `missing` has it.
  [[nodiscard]] bool is_declared_missing(std::string_view cell) const;
  /// Throws an error that starts with the file, the line and the column.
  [[noreturn]] void refuse(std::size_t column, std::int64_t row, const std::string& problem) const;

  /// Calls `visit(row, cell)` until it returns false.
  template <class Visit>
  void scan(std::size_t column, const Visit& visit) const {
    const char* at = columns[column].data();
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::string_view cell(at);
      if (!visit(row, cell)) return;
      at += cell.size() + 1;
    }
  }

  std::string source;
  TableOptions options;
  tables::Matching matching = tables::Matching::Folded;
  char delimiter = ',';
  std::int64_t header_line = 0;
  std::int64_t rows = 0;
  std::vector<std::string> names;
  /// Each cell has a zero byte after it, so the table is no larger than its text.
  std::vector<std::string> columns;
  std::unordered_multimap<std::string, std::size_t> by_folded_name;
  /// Pairs of a row and its line number, for each row that does not directly follow the previous
  /// one.
  std::vector<std::pair<std::int64_t, std::int64_t>> jumps;
  /// The line of the first row of empty cells that was left out, or 0.
  std::int64_t empty_line = 0;

  /// The decimal marks that some column uses unambiguously. They are computed on first use.
  mutable std::once_flag marks_found;
  mutable std::string marks;
};

}  // namespace wick::detail

namespace wick::tables {

using Cells = detail::TableCells;

/// Fills `values`, with NaN for a missing cell. Returns false if a cell is text. An ambiguous
/// decimal mark is an error.
bool try_numbers(const Cells& cells, std::size_t column, std::span<double> values);
/// Like `try_numbers`, but a cell of text is an error too.
void read_numbers(const Cells& cells, std::size_t column, std::span<double> values,
                  std::string_view more_advice = {});
[[noreturn]] void refuse_text(const Cells& cells, std::size_t column, std::int64_t row,
                              std::string_view cell, std::string_view more_advice);

struct Spelling {
  std::string_view cell;
  std::int64_t first_row;
  std::int64_t count = 0;
};

struct Label {
  std::string name;
  std::string key;
  std::int64_t count = 0;
  std::int64_t first_row = 0;
  /// The commonest comes first.
  std::vector<Spelling> spellings = {};
};

/// Returns a column's sorted labels, and fills `codes` with each row's label index, or -1 if the
/// cell is missing. It reads only `codes.size()` rows. By default, "NA" is a label if the other
/// labels are codes such as "EU".
std::vector<Label> read_labels(const Cells& cells, std::size_t column, Matching matching,
                               std::span<std::int64_t> codes, std::optional<bool> na_is_label = {});
/// Returns a second spelling that is too frequent to be a typo, or null.
const Spelling* competing_spelling(const Cells& cells, const Label& label);
/// Rejects a competing spelling unless the option `spellings` is set. Returns notes on those it
/// merges.
std::vector<std::string> check_spellings(const Cells& cells, std::size_t column,
                                         const std::vector<Label>& labels);

/// Rejects rows of totals, subtotals and averages, which would otherwise be trained on as outliers.
void refuse_summary_rows(const Cells& cells);
[[noreturn]] void refuse_absent(const Cells& cells, std::span<const std::string> names);

}  // namespace wick::tables
