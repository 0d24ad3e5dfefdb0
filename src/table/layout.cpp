#include "table/layout.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <span>

#include "base/fail.hpp"
#include "table/number_text.hpp"
#include "table/records.hpp"
#include "table/unicode.hpp"

namespace wick::tables {
namespace {

/// The first rows that are not empty, as one delimiter splits them.
struct Sample : detail::Pinned {
  Sample(std::string start, bool more, char delimiter, const TableOptions& options,
         std::int64_t first = 1)
      : text(std::move(start)) {
    RecordParser splitter(delimiter);
    first = std::max(first, options.header_line.value_or(1));
    std::size_t position = 0;
    std::map<std::size_t, std::size_t> widths;
    for (Record record;
         std::ssize(records) < kSampleRows &&
         splitter.next(text, position, more, record) == RecordParser::Outcome::Record;) {
      if (record.extent == 0 || record.line < first ||
          std::ranges::binary_search(options.skip_lines, record.line))
        continue;
      ++widths[record.cells.size()];
      records.push_back(std::move(record));
    }
    for (const auto& [cells, count] : widths) {
      if (cells == 1 || count < agreeing) continue;
      width = cells;
      agreeing = count;
    }
  }

  std::string text;
  std::vector<Record> records;
  /// The commonest number of cells above 1, and the rows that have it.
  std::size_t width = 1;
  std::size_t agreeing = 0;
};

std::string_view cell_at(const Record& record, std::size_t column) {
  return column < record.extent ? record.cells[column] : std::string_view();
}

std::optional<char> announced_delimiter(std::string_view start) {
  if (start.starts_with('"')) start.remove_prefix(1);
  if (start.size() < 6 || folded(start.substr(0, 4)) != "sep=") return std::nullopt;
  const char delimiter = start[4];
  const std::string_view rest = start.substr(5, start.find_first_of("\r\n", 5) - 5);
  const bool alone = std::ranges::all_of(rest, [&](char c) { return c == delimiter || c == '"'; });
  return alone && is_delimiter(delimiter) ? std::optional(delimiter) : std::nullopt;
}

/// Picks the delimiter that gives the most rows the same width. A tie goes to the character that is
/// less likely inside a cell.
char find_delimiter(const std::string& start, bool more, const TableOptions& options) {
  char best = ',';
  std::size_t most = 0;
  for (const char delimiter : {'\t', ';', ',', '|'}) {
    const Sample sample(start, more, delimiter, options);
    const auto is_one_number = [](const Record& row) {
      return row.cells.size() == 1 && (is_number(row.cells[0]) || is_missing_number(row.cells[0]));
    };
    // One column of numbers under a name may have decimal commas.
    if (delimiter == '\t' && sample.records.size() > 1 && sample.agreeing == 0 &&
        sample.records[0].cells[0].find_first_of(",;|") == std::string_view::npos &&
        std::all_of(sample.records.begin() + 1, sample.records.end(), is_one_number))
      return delimiter;
    if (sample.agreeing <= most) continue;
    best = delimiter;
    most = sample.agreeing;
  }
  return best;
}

/// Numbers can be column names only if they increase evenly, as years and positions do. If `rival`
/// says that a row of words could be the header too, they must be years.
bool could_number_columns(const std::vector<double>& numbers, bool rival) {
  for (std::size_t i = 1; i < numbers.size(); ++i) {
    const double step = numbers[i] - numbers[i - 1];
    if (!(step >= 1 && step == std::trunc(step) && step == numbers[1] - numbers[0])) return false;
  }
  if (numbers.empty()) return true;
  const bool years = numbers[0] >= 1900 && numbers.back() <= 2100;
  if (rival) return years && numbers.size() > 1;
  return years || numbers.size() > 2 || numbers == std::vector<double>{0, 1};
}

/// Whether the first row could name the columns of the others.
bool could_be_names(std::span<const Record> rows, bool rival) {
  std::vector<double> numbers;
  bool recurs = false;
  for (std::size_t column = 0; column < rows[0].extent; ++column) {
    const std::string_view name = rows[0].cells[column];
    if (is_missing_number(name)) continue;
    if (is_number(name)) {
      numbers.push_back(parse_number(name, '.').value_or(NAN));
      continue;
    }
    std::int64_t lead_of_numbers = 0;
    for (const Record& row : rows.subspan(1)) {
      const std::string_view cell = cell_at(row, column);
      if (!is_missing_number(cell)) lead_of_numbers += is_number(cell) ? 1 : -1;
      recurs = recurs || (cell == name && row.cells != rows[0].cells);
    }
    if (lead_of_numbers > 0) return true;
  }
  return !recurs && could_number_columns(numbers, rival);
}

/// pandas and R leave the first column's name empty.
bool is_filled(const Record& record, std::size_t column) {
  return !cell_at(record, column).empty() || (column == 0 && !cell_at(record, 1).empty());
}

std::size_t count_filled(const Record& record) {
  std::size_t filled = 0;
  for (std::size_t column = 0; column < record.extent; ++column)
    filled += static_cast<std::size_t>(is_filled(record, column));
  return filled;
}

/// The header is the row with the most names, at or above the first row that fills the usual
/// columns.
std::optional<std::int64_t> find_header(const Sample& sample, const std::string& source) {
  if (sample.records.empty()) return std::nullopt;
  // In a table of one column, a row with a delimiter is a mistake to report, not the header.
  if (sample.agreeing * 2 < sample.records.size() && sample.records.back().cells.size() == 1 &&
      sample.agreeing < 2 && sample.width > 1)
    return sample.records[0].line;
  std::vector<std::size_t> rows_filling(sample.width);
  std::size_t fullest = 0;
  for (const Record& record : sample.records) {
    if (record.cells.size() != sample.width) continue;
    fullest = std::max(fullest, count_filled(record));
    for (std::size_t column = 0; column < record.extent; ++column)
      rows_filling[column] += static_cast<std::size_t>(!record.cells[column].empty());
  }

  const Record* header = nullptr;
  const Record* first_data = nullptr;
  for (std::size_t row = 0; row < sample.records.size(); ++row) {
    const Record& record = sample.records[row];
    const std::size_t filled = count_filled(record);
    if (filled * 2 <= fullest) continue;
    if (header == nullptr || filled > count_filled(*header)) {
      const bool names = could_be_names(std::span(sample.records).subspan(row), header != nullptr);
      header = names ? &record : header;
      if (!names && first_data == nullptr) first_data = &record;
    }
    bool complete = true;
    for (std::size_t column = 0; complete && column < sample.width; ++column)
      complete = is_filled(record, column) || rows_filling[column] * 2 <= sample.agreeing;
    if (complete) break;
  }
  if (header != nullptr) return header->line;
  fail(ErrorKind::Format,
       "{0}, line {1}: this looks like data, and no line above it names the columns. Add one, or "
       "set the option header_line: to 0 to number the columns, or to the line of their names",
       source, first_data != nullptr ? first_data->line : 1);
}

}  // namespace

Layout find_layout(const std::string& start, bool more, const TableOptions& options,
                   const std::string& source) {
  const std::optional<char> announced = announced_delimiter(start);
  std::optional<char> delimiter = options.delimiter ? options.delimiter : announced;
  if (!delimiter) delimiter = find_delimiter(start, more, options);
  const std::int64_t first = announced ? 2 : 1;
  if (options.header_line) return {*delimiter, options.header_line, first};
  return {*delimiter, find_header(Sample(start, more, *delimiter, options, first), source), first};
}

}  // namespace wick::tables
