// A column as numbers. The column as a whole decides which mark is the decimal one.
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>

#include "table/cells.hpp"

namespace wick::tables {
namespace {

char other_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

struct Place {
  explicit operator bool() const { return row >= 0; }

  std::int64_t row = -1;
  std::string_view cell;
};

/// What came of reading a column with one decimal mark. Each is the first cell of its kind.
struct Attempt {
  /// No number with this mark. The reading stopped there.
  Place misfit;
  /// A number only with this mark.
  Place proof;
  /// Another number with the other mark.
  Place doubt;
};

Attempt attempt(const Cells& cells, std::size_t column, char decimal, std::span<double> values) {
  Attempt found;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    const bool declared = !cells.options.missing.empty() && cells.is_declared_missing(cell);
    const std::optional<double> value = declared ? std::nullopt : parse_number(cell, decimal);
    values[row] = value.value_or(NAN);
    if (!value) {
      if (!declared && !is_missing_number(cell)) found.misfit = {row, cell};
      return !found.misfit;
    }
    const auto is_mark = [](char c) { return c == '.' || c == ','; };
    if (found.proof || std::ranges::none_of(cell, is_mark)) return true;
    if (!parse_number(cell, other_mark(decimal))) found.proof = {row, cell};
    if (!found.doubt) found.doubt = {row, cell};
    return true;
  });
  return found;
}

const std::string& proven_marks(const Cells& cells) {
  std::call_once(cells.marks_found, [&] {
    std::vector<double> values(cells.rows);
    for (const char decimal : {'.', ','}) {
      for (std::size_t column = 0; column < cells.columns.size(); ++column) {
        const Attempt found = attempt(cells, column, decimal, values);
        if (found.misfit || !found.proof) continue;
        cells.marks += decimal;
        break;
      }
    }
  });
  return cells.marks;
}

/// For a column such as 1.234 and 5.678, which would be right with either mark.
char settle_doubt(const Cells& cells, std::size_t column, const Place& doubt) {
  const std::string& marks = proven_marks(cells);
  if (marks.size() == 1) return marks[0];
  // Those who write decimal commas do not put commas between cells.
  if (cells.delimiter == ',' && doubt.cell.find(',') == std::string_view::npos) return '.';
  cells.refuse(
      column, doubt.row,
      text("{} is {} with a decimal point and {} with a decimal comma, and no other number "
           "tells which is meant. Set the option decimal to \".\" or \",\"",
           quoted_name(doubt.cell), *parse_number(doubt.cell, '.'),
           *parse_number(doubt.cell, ',')));
}

/// The first cell that is text, if there is one.
Place parse_with_either_mark(const Cells& cells, std::size_t column, std::span<double> values) {
  const char first = cells.options.decimal.value_or('.');
  const Attempt one = attempt(cells, column, first, values);
  if (!one.misfit) {
    if (one.doubt && !one.proof && !cells.options.decimal &&
        settle_doubt(cells, column, one.doubt) != first)
      attempt(cells, column, other_mark(first), values);
    return {};
  }
  if (!is_number(one.misfit.cell)) return one.misfit;
  if (cells.options.decimal) {
    cells.refuse(column, one.misfit.row,
                 text("{} has a decimal {}, but the option decimal is \"{}\"",
                      quoted_name(one.misfit.cell), first == '.' ? "comma" : "point", first));
  }
  const Attempt other = attempt(cells, column, other_mark(first), values);
  if (!other.misfit) return {};
  Place word;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    if (!is_number(cell) && !is_missing_number(cell) && !cells.is_declared_missing(cell))
      word = {row, cell};
    return !word;
  });
  if (word) return word;
  cells.refuse(
      column, one.misfit.row,
      text("{} has a decimal comma, but {} on line {} has a decimal point. Write the whole "
           "column in one way",
           quoted_name(one.misfit.cell), quoted_name(other.misfit.cell),
           cells.line(other.misfit.row)));
}

/// A bare number may be of the column's currency, but beside 21%, 20 is either 20% or 2000%.
void refuse_mixed_units(const Cells& cells, std::size_t column, std::span<const double> values) {
  const auto could_be_sign = [](unsigned char c) { return c == '%' || c == '$' || c >= 0x80; };
  if (std::ranges::none_of(cells.columns[column], could_be_sign)) return;
  Place marked;
  Place bare;
  std::string_view unit;
  const auto refuse = [&](const Place& place, const char* fix) {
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

Place parse_column(const Cells& cells, std::size_t column, std::span<double> values) {
  const Place word = parse_with_either_mark(cells, column, values);
  if (!word) refuse_mixed_units(cells, column, values);
  return word;
}

}  // namespace

bool try_numbers(const Cells& cells, std::size_t column, std::span<double> values) {
  return !parse_column(cells, column, values);
}

void read_numbers(const Cells& cells, std::size_t column, std::span<double> values,
                  std::string_view more_advice) {
  if (const Place word = parse_column(cells, column, values))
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
