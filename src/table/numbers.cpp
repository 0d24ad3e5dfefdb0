// A column as numbers. The column as a whole decides which mark is the decimal one.
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>

#include "table/cells.hpp"

namespace wick::tables {
namespace {

char other_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

struct CellRef {
  explicit operator bool() const { return row >= 0; }

  std::int64_t row = -1;
  std::string_view cell;
};

/// The result of parsing a column with one decimal mark. Each member is the first cell of its kind.
struct ParseAttempt {
  /// A cell that does not parse with this mark. Parsing stopped there.
  CellRef unparsable;
  /// A cell that parses only with this mark.
  CellRef proof;
  /// A cell that parses with both marks, to different values.
  CellRef ambiguous;
};

ParseAttempt attempt(const Cells& cells, std::size_t column, char decimal,
                     std::span<double> values) {
  ParseAttempt found;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    const bool declared = !cells.options.missing.empty() && cells.is_declared_missing(cell);
    const std::optional<double> value = declared ? std::nullopt : parse_number(cell, decimal);
    values[row] = value.value_or(NAN);
    if (!value) {
      if (!declared && !is_missing_number(cell)) found.unparsable = {row, cell};
      return !found.unparsable;
    }
    const auto is_mark = [](char c) { return c == '.' || c == ','; };
    if (found.proof || std::ranges::none_of(cell, is_mark)) return true;
    if (!parse_number(cell, other_mark(decimal))) found.proof = {row, cell};
    if (!found.ambiguous) found.ambiguous = {row, cell};
    return true;
  });
  return found;
}

const std::string& proven_marks(const Cells& cells) {
  std::call_once(cells.marks_found, [&] {
    std::vector<double> values(cells.rows);
    for (const char decimal : {'.', ','}) {
      for (std::size_t column = 0; column < cells.columns.size(); ++column) {
        const ParseAttempt found = attempt(cells, column, decimal, values);
        if (found.unparsable || !found.proof) continue;
        cells.marks += decimal;
        break;
      }
    }
  });
  return cells.marks;
}

/// For a column such as 1.234 and 5.678, which would be right with either mark.
char resolve_decimal_mark(const Cells& cells, std::size_t column, const CellRef& ambiguous) {
  const std::string& marks = proven_marks(cells);
  if (marks.size() == 1) return marks[0];
  // Locales that use a decimal comma do not use the comma as a delimiter.
  if (cells.delimiter == ',' && ambiguous.cell.find(',') == std::string_view::npos) return '.';
  cells.refuse(
      column, ambiguous.row,
      text("{} is {} with a decimal point and {} with a decimal comma, and no other number "
           "tells which is meant. Set the option decimal to \".\" or \",\"",
           quoted_name(ambiguous.cell), *parse_number(ambiguous.cell, '.'),
           *parse_number(ambiguous.cell, ',')));
}

/// The first cell that is text, if there is one.
CellRef parse_with_either_mark(const Cells& cells, std::size_t column, std::span<double> values) {
  const char first = cells.options.decimal.value_or('.');
  const ParseAttempt one = attempt(cells, column, first, values);
  if (!one.unparsable) {
    if (one.ambiguous && !one.proof && !cells.options.decimal &&
        resolve_decimal_mark(cells, column, one.ambiguous) != first)
      attempt(cells, column, other_mark(first), values);
    return {};
  }
  if (!is_number(one.unparsable.cell)) return one.unparsable;
  if (cells.options.decimal) {
    cells.refuse(column, one.unparsable.row,
                 text("{} has a decimal {}, but the option decimal is \"{}\"",
                      quoted_name(one.unparsable.cell), first == '.' ? "comma" : "point", first));
  }
  const ParseAttempt other = attempt(cells, column, other_mark(first), values);
  if (!other.unparsable) return {};
  CellRef word;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    if (!is_number(cell) && !is_missing_number(cell) && !cells.is_declared_missing(cell))
      word = {row, cell};
    return !word;
  });
  if (word) return word;
  cells.refuse(
      column, one.unparsable.row,
      text("{} has a decimal comma, but {} on line {} has a decimal point. Write the whole "
           "column in one way",
           quoted_name(one.unparsable.cell), quoted_name(other.unparsable.cell),
           cells.line(other.unparsable.row)));
}

/// A bare number may be in the column's currency, but beside 21%, 20 could mean 20% or 2000%.
void refuse_mixed_units(const Cells& cells, std::size_t column, std::span<const double> values) {
  const auto could_be_sign = [](unsigned char c) { return c == '%' || c == '$' || c >= 0x80; };
  if (std::ranges::none_of(cells.columns[column], could_be_sign)) return;
  CellRef marked;
  CellRef bare;
  std::string_view unit;
  const auto refuse = [&](const CellRef& place, const char* fix) {
    cells.refuse(column, place.row,
                 text("{} is not in the same unit as {} on line {}. {}", quoted_name(place.cell),
                      quoted_name(marked.cell), cells.line(marked.row), fix));
  };
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    // Zero is the same in any unit.
    if (std::isnan(values[row]) || values[row] == 0) return true;
    const std::string_view sign = sign_of_unit(cell);
    if (sign.empty()) {
      if (!bare) bare = {row, cell};
    } else if (!marked) {
      marked = {row, cell};
      unit = sign;
    } else if (sign != unit) {
      refuse({row, cell}, "Convert the whole column to one unit");
    }
    if (bare && unit == "%") refuse(bare, "Write % in every cell of the column, or in none");
    return true;
  });
}

CellRef parse_column(const Cells& cells, std::size_t column, std::span<double> values) {
  const CellRef word = parse_with_either_mark(cells, column, values);
  if (!word) refuse_mixed_units(cells, column, values);
  return word;
}

}  // namespace

bool try_numbers(const Cells& cells, std::size_t column, std::span<double> values) {
  return !parse_column(cells, column, values);
}

void read_numbers(const Cells& cells, std::size_t column, std::span<double> values,
                  std::string_view more_advice) {
  if (const CellRef word = parse_column(cells, column, values))
    refuse_text(cells, column, word.row, word.cell, more_advice);
}

void refuse_text(const Cells& cells, std::size_t column, std::int64_t row, std::string_view cell,
                 std::string_view more_advice) {
  cells.refuse(column, row,
               text("{} is not a number. Correct it, or name it with the option missing, or leave "
                    "the row out with the option skip_lines{}",
                    quoted_name(cell), more_advice));
}

}  // namespace wick::tables
