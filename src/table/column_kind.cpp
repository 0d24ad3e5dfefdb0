#include "table/column_kind.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "table/unicode.hpp"

namespace wick::tables {
namespace {

constexpr std::size_t kMaxNumberedClasses = 20;
constexpr std::size_t kMaxVersions = 100;
/// More distinct numbers than this are measurements rather than codes.
constexpr std::int64_t kMaxCodes = 10;
/// Fewer rows cannot show that a column is an identifier.
constexpr std::int64_t kMinIdentifierRows = 8;
/// This many rows are enough to spot an identifier. Sorting millions of unique texts only to drop
/// the column would dominate the time.
constexpr std::int64_t kIdentifierSampleRows = 100'000;

/// Only a currency may precede a number. Any other word makes the cell a name, as in "Room 12".
bool is_currency(std::string_view word) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"aud", "brl", "cad", "chf", "cny", "czk", "dkk", "eur", "gbp", "hkd", "huf", "inr",
       "jpy", "krw", "mxn", "nok", "nzd", "pln", "rmb", "sek", "sgd", "usd", "zar", "fr.",
       "kr",  "kr.", "rp",  "rs",  "rs.", "zł",  "₩",   "₽",   "₺",   "₪",   "฿"});
  return word.ends_with('$') || std::ranges::find(kNames, folded(word)) != kNames.end();
}

/// What follows the number in "12.5 kg", or comes before it in "CHF 12.50", or nothing.
std::string_view unit_of(std::string_view cell) {
  const std::size_t last = cell.find_last_of("0123456789");
  if (last == std::string_view::npos) return {};
  if (is_number(cell.substr(0, last + 1))) return trimmed(cell.substr(last + 1));
  const std::size_t first = cell.find_first_of("0123456789");
  const std::string_view before = cell.substr(0, first);
  // CAD123 is a code.
  const bool joined = !before.empty() && before.back() >= 'A' && before.back() <= 'z';
  const bool priced = !joined && is_currency(trimmed(before)) && is_number(cell.substr(first));
  return priced ? trimmed(before) : std::string_view();
}

/// Whether its numbers are all digits, and zeros fill some up to the length of the others.
bool is_padded(const Cells& cells, std::size_t column, const std::vector<double>& values) {
  std::size_t shortest_padded = SIZE_MAX;
  std::size_t shortest = SIZE_MAX;
  bool digits = true;
  cells.scan(column, [&](std::int64_t row, std::string_view cell) {
    if (std::isnan(values[row])) return true;
    digits = std::ranges::all_of(cell, [](char c) { return c >= '0' && c <= '9'; });
    shortest = std::min(shortest, cell.size());
    if (cell.size() > 1 && cell[0] == '0') shortest_padded = std::min(shortest_padded, cell.size());
    return digits && shortest > 1;
  });
  return digits && shortest_padded == shortest && shortest != SIZE_MAX;
}

bool is_fraction(double value) { return std::abs(value - std::trunc(value)) > 0; }

/// Whether there are at most `most` distinct numbers, and they recur as labels do.
bool are_few(const std::vector<double>& values, std::size_t most) {
  std::set<double> distinct;
  std::size_t count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    ++count;
    if (distinct.insert(value).second && distinct.size() > most) return false;
  }
  return distinct.size() <= 2 || distinct.size() * 3 <= count;
}

/// Whether it may hold versions or codes such as 3.1 and 3.10, which as numbers would be one.
bool has_versions(const Cells& cells, std::size_t column, const std::vector<double>& values) {
  if (cells.options.spellings.value_or(Spellings::Keep) != Spellings::Keep ||
      std::ranges::none_of(values, is_fraction) || !are_few(values, kMaxVersions))
    return false;
  std::vector<std::int64_t> codes(cells.rows);
  return std::ranges::any_of(read_labels(cells, column, Matching::Folded, codes), [&](auto& label) {
    return label.key.find('.') != std::string::npos && competing_spelling(cells, label) != nullptr;
  });
}

bool is_word(const Label& label) {
  return !is_number(label.name) && !is_missing_number(label.name);
}

/// Rejects a numeric column that has a little text in it. Read as categories, it would silently
/// lose its order and scale.
void reject_mostly_numeric(const Cells& cells, std::size_t column, const std::vector<Label>& labels,
                           std::string_view advice) {
  struct Tally {
    std::int64_t cells = 0;
    std::int64_t labels = 0;
  };
  Tally numbers;
  Tally words;
  const Label* first_word = nullptr;
  for (const Label& label : labels) {
    if (is_missing_number(label.name)) continue;
    Tally& tally = is_number(label.name) ? numbers : words;
    tally.cells += label.count;
    ++tally.labels;
    if (&tally == &words && (first_word == nullptr || label.first_row < first_word->first_row))
      first_word = &label;
  }
  if (first_word == nullptr) return;
  const bool variants =
      numbers.cells > words.cells && (words.cells <= 2 || words.cells * 9 < numbers.cells);
  const bool marks = words.labels <= 3 && numbers.labels > kMaxCodes;
  if (variants || marks)
    refuse_text(cells, column, first_word->first_row, first_word->name, advice);

  const std::string_view unit = unit_of(first_word->key);
  if (unit.empty() || words.labels <= kMaxCodes) return;
  const auto has_unit = [&](const Label& label) { return unit_of(label.key) == unit; };
  if (std::ranges::count_if(labels, has_unit) * 2 > words.labels) {
    cells.refuse(
        column, first_word->first_row,
        text("{} is a number with a unit, as others in the column are. Move {} to "
             "the header{}",
             quoted_name(first_word->name), quoted_name(unit_of(first_word->name)), advice));
  }
}

/// Returns false for ambiguous forms, such as "18-25", "1.2.3" and "16:9".
bool is_date_or_time(const Label& label) {
  // The shape of "2024-01-31T10:00Z" is "9999-99-9999:99", and its letters are "tz".
  std::string shape;
  std::string letters;
  for (const char c : folded(label.name))
    (c >= 'a' && c <= 'z' ? letters : shape) += c >= '0' && c <= '9' ? '9' : c;
  const auto has = [&](std::string_view part) { return shape.find(part) != std::string::npos; };
  constexpr std::string_view kMonths =
      " january february march april may june july august september october november december";
  if (letters.size() >= 3 && kMonths.find(' ' + letters) != std::string::npos) return has("9");
  if (has("9:99")) return letters.size() <= 5;
  constexpr auto kParts =
      std::to_array<std::string_view>({"9999-99", "9999/9", "9999.99.", "9.99.99", "9.9.9999",
                                       "9-9-9999", "9-99-99", "/9/9", "/99/9"});
  return letters.empty() && shape.size() <= 10 && std::ranges::any_of(kParts, has);
}

bool is_named_as_identifier(std::string_view name) {
  const std::string key = folded(name);
  const std::string_view last_word = std::string_view(key).substr(key.find_last_of(" _-.") + 1);
  // As in PassengerId and userID, but not in PAID.
  const bool camel = key.ends_with("id") && name.size() > 2 && name[name.size() - 2] == 'I' &&
                     name[name.size() - 3] >= 'a';
  return last_word == "id" || camel || key.starts_with("id_") || key.starts_with("id ") ||
         key == "index" || key == "unnamed: 0";
}

}  // namespace

TypedColumn as_numbers(const Cells& cells, std::size_t column) {
  TypedColumn typed{true, std::vector<double>(cells.rows), {}, {}};
  read_numbers(cells, column, typed.values);
  return typed;
}

TypedColumn as_categories(const Cells& cells, std::size_t column) {
  TypedColumn typed{false, {}, {}, std::vector<std::int64_t>(cells.rows)};
  typed.labels = read_labels(cells, column, cells.matching, typed.codes);
  return typed;
}

TypedColumn infer_type(const Cells& cells, std::size_t column, std::string_view advice) {
  std::vector<double> values(cells.rows);
  if (try_numbers(cells, column, values)) {
    if (has_versions(cells, column, values)) return as_categories(cells, column);
    if (!is_padded(cells, column, values)) return {true, std::move(values), {}, {}};
    TypedColumn codes = as_categories(cells, column);
    codes.is_padded = true;
    return codes;
  }
  TypedColumn typed{
      false, {}, {}, std::vector<std::int64_t>(std::min(cells.rows, kIdentifierSampleRows))};
  typed.labels = read_labels(cells, column, cells.matching, typed.codes);
  if (cells.rows > kIdentifierSampleRows && !is_mostly_unique(typed.labels))
    typed = as_categories(cells, column);
  reject_mostly_numeric(cells, column, typed.labels, advice);
  // If the sample has no text, this call throws an error that names the later cell of text.
  if (std::ranges::none_of(typed.labels, is_word)) read_numbers(cells, column, values, advice);
  return typed;
}

bool looks_like_classes(const std::vector<double>& values) {
  return std::ranges::none_of(values, is_fraction) && are_few(values, kMaxNumberedClasses);
}

bool is_mostly_unique(const std::vector<Label>& labels) {
  std::int64_t cells = 0;
  std::int64_t alone = 0;
  for (const Label& label : labels) {
    cells += label.count;
    alone += label.count == 1 ? 1 : 0;
  }
  return cells >= kMinIdentifierRows && alone * 2 > cells;
}

bool is_mostly_dates(const std::vector<Label>& labels) {
  return std::ranges::count_if(labels, is_date_or_time) * 2 > std::ssize(labels);
}

bool is_identifier(const Cells& cells, std::size_t column, const std::vector<double>& values) {
  if (cells.rows < kMinIdentifierRows) return false;
  bool counts_rows = column == 0 && cells.names.size() > 2 && (values[0] == 0 || values[0] == 1);
  for (std::size_t row = 1; counts_rows && row < values.size(); ++row)
    counts_rows = values[row] == values[row - 1] + 1;
  if (counts_rows) return true;
  // A first column with no name is the index that pandas and R write.
  const bool unnamed = column == 0 && cells.header_line > 0 && cells.names[0] == "1";
  if (!unnamed && !is_named_as_identifier(cells.names[column])) return false;
  std::vector<double> sorted = values;
  std::erase_if(sorted, [](double value) { return value != std::trunc(value); });
  std::ranges::sort(sorted);
  return (std::ranges::unique(sorted).begin() - sorted.begin()) * 2 > cells.rows;
}

}  // namespace wick::tables
