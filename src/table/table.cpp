#include <wick/table.hpp>

#include <wick/from_values.hpp>
#include <wick/text.hpp>

#include <algorithm>

#include "base/thread_state.hpp"
#include "table/column_kind.hpp"
#include "table/unicode.hpp"

namespace wick {

namespace detail {

std::optional<std::size_t> TableCells::find(std::string_view name) const {
  std::vector<std::size_t> alike;
  std::vector<std::size_t> same;
  for (auto [at, end] = by_folded_name.equal_range(tables::folded(name)); at != end; ++at)
    (names[at->second] == tables::trimmed(name) ? same : alike).push_back(at->second);
  const std::vector<std::size_t>& found = same.empty() ? alike : same;
  if (found.size() > 1) {
    fail(ErrorKind::Format, "{}, line {}: {} columns are named {}, such as {} and {}. {}", source,
         header_line, found.size(), quoted_name(name), quoted_name(names[found[1]]),
         quoted_name(names[found[0]]),
         same.empty() ? "Spell the name as one of them" : "Give each a name of its own");
  }
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::size_t TableCells::at(std::string_view name) const {
  if (const std::optional<std::size_t> column = find(name)) return *column;
  tables::refuse_absent(*this, std::vector{std::string(name)});
}

std::int64_t TableCells::line(std::int64_t row) const {
  const auto [first_row, first_line] =
      std::ranges::upper_bound(jumps, row, {}, &decltype(jumps)::value_type::first)[-1];
  return first_line + row - first_row;
}

bool TableCells::is_declared_missing(std::string_view cell) const {
  return std::ranges::find(options.missing, cell) != options.missing.end();
}

void TableCells::refuse(std::size_t column, std::int64_t row, const std::string& problem) const {
  fail(ErrorKind::Format, "{}, line {}, column {}: {}", source, line(row),
       quoted_name(names[column]), problem);
}

}  // namespace detail

namespace {

/// A title, or a row that groups the columns, may have been taken for the header.
std::string advice_on_header(const tables::Cells& cells, std::string_view name) {
  constexpr std::int64_t kRowsToSearch = 30;
  const std::string key = tables::folded(name);
  std::int64_t found = kRowsToSearch;
  for (std::size_t column = 0; column < cells.columns.size() && !key.empty(); ++column) {
    cells.scan(column, [&](std::int64_t row, std::string_view cell) {
      if (row < found && tables::folded(cell) == key) found = row;
      return row < found;
    });
  }
  if (found == kRowsToSearch) return {};
  return text(". Line {0} has {1}: if that line names the columns, use the option header_line {0}",
              cells.line(found), quoted_name(name));
}

}  // namespace

void tables::refuse_absent(const Cells& cells, std::span<const std::string> names) {
  fail(ErrorKind::Value, "{} has no column {}. {} {}{}", cells.source, quoted_names(names),
       cells.header_line > 0 ? text("Its header, on line {}, has", cells.header_line) : "It has",
       quoted_names(cells.names), advice_on_header(cells, names[0]));
}

std::int64_t Table::rows() const { return cells_->rows; }

const std::vector<std::string>& Table::columns() const { return cells_->names; }

bool Table::contains(std::string_view column) const {
  return cells_->by_folded_name.contains(tables::folded(column));
}

std::int64_t Table::line(std::int64_t row) const {
  const Op op("line");
  if (row < 0 || row >= rows()) fail(ErrorKind::Index, "there is no row {} among {}", row, rows());
  return cells_->line(row);
}

Tensor Table::numbers(std::string_view column) const {
  const Op op("numbers");
  return tensor(tables::as_numbers(*cells_, cells_->at(column)).values, {.device = Device::cpu()});
}

Categories Table::categories(std::string_view column) const {
  const Op op("categories");
  const std::size_t at = cells_->at(column);
  tables::TypedColumn typed = tables::as_categories(*cells_, at);
  tables::check_spellings(*cells_, at, typed.labels);
  Categories categories{{}, tensor(typed.codes, {.device = Device::cpu()})};
  for (tables::Label& label : typed.labels) categories.names.push_back(std::move(label.name));
  return categories;
}

std::vector<std::string> Table::notes(std::string_view column) const {
  const Op op("notes");
  const std::size_t at = cells_->at(column);
  return tables::check_spellings(*cells_, at, tables::as_categories(*cells_, at).labels);
}

std::vector<std::string> Table::strings(std::string_view column) const {
  const Op op("strings");
  std::vector<std::string> strings;
  strings.reserve(rows());
  cells_->scan(cells_->at(column), [&](std::int64_t /*row*/, std::string_view cell) {
    strings.emplace_back(cell);
    return true;
  });
  return strings;
}

}  // namespace wick
