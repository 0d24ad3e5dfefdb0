// Chooses a table's features, and finds their means and categories.
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/op.hpp"
#include "table/column_kind.hpp"
#include "table/encoding.hpp"
#include "table/unicode.hpp"

namespace wick {
namespace tables {
namespace {

constexpr std::size_t kMaxCategories = 256;
constexpr std::size_t kMaxClasses = 100'000;

using Rows = std::vector<int64_t>;

Rows chosen_rows(const Cells& cells, const Tensor& given) {
  if (!given.defined()) {
    Rows rows(cells.rows);
    std::iota(rows.begin(), rows.end(), 0);
    return rows;
  }
  check_dtype(given, DType::Int64, "rows");
  Rows rows = given.to_vector<int64_t>();
  if (rows.empty()) fail(ErrorKind::Value, "rows is empty");
  std::ranges::sort(rows);
  for (const int64_t row : {rows.front(), rows.back()}) {
    if (row < 0 || row >= cells.rows)
      fail(ErrorKind::Index, "there is no row {} among {}", row, cells.rows);
  }
  return rows;
}

std::vector<bool> named_columns(const Cells& cells, const std::vector<std::string>& names) {
  std::vector<bool> named(cells.names.size());
  for (const std::string& name : names) named[cells.at(name)] = true;
  return named;
}

/// Fits the mean and the scale. Returns false if the column is constant over these rows.
bool fit_numbers(const Cells& cells, std::size_t column, const std::vector<double>& values,
                 const Rows& rows, ColumnEncoding& encoding) {
  // The sums are shifted by the first value, so a constant column's deviation is exactly zero.
  const auto first = std::ranges::find_if(rows, [&](int64_t i) { return !std::isnan(values[i]); });
  if (first == rows.end()) return false;
  double sum = 0;
  int64_t count = 0;
  for (const int64_t row : rows) {
    if (std::isnan(values[row])) continue;
    if (std::abs(values[row]) > 1e100) {
      cells.refuse(
          column, row,
          text("{} is too large. Correct it, or name it with the option missing", values[row]));
    }
    sum += values[row] - values[*first];
    ++count;
  }
  encoding.mean = values[*first] + sum / static_cast<double>(count);
  double squares = 0;
  for (const int64_t row : rows) {
    if (const double off = values[row] - encoding.mean; !std::isnan(off)) squares += off * off;
  }
  const double deviation = std::sqrt(squares / static_cast<double>(count));
  if (deviation > 0) encoding.scale = deviation;
  encoding.marks_missing = count < std::ssize(rows);
  return deviation > 0 || encoding.marks_missing;
}

/// Keeps the most frequent categories, and returns how many distinct ones the rows have.
std::size_t fit_categories(const TypedColumn& typed, const Rows& rows, ColumnEncoding& encoding) {
  std::vector<int64_t> counts(typed.labels.size());
  for (const int64_t row : rows) {
    if (typed.codes[row] >= 0) ++counts[typed.codes[row]];
    encoding.marks_missing = encoding.marks_missing || typed.codes[row] < 0;
  }
  std::vector<int64_t> kept;
  for (int64_t i = 0; i < std::ssize(counts); ++i) {
    if (counts[i] > 0) kept.push_back(i);
  }
  const std::size_t found = kept.size();
  std::ranges::sort(kept, {}, [&](int64_t i) { return std::pair(-counts[i], i); });
  kept.resize(std::min(found, kMaxCategories));
  std::ranges::sort(kept);
  for (const int64_t i : kept) encoding.add_category(typed.labels[i].name);
  return found;
}

struct Feature {
  std::optional<ColumnEncoding> encoding = {};
  std::vector<std::string> notes = {};
};

/// A column that was asked for by name is never taken for an identifier.
Feature fit_feature(const Cells& cells, std::size_t column, const Rows& rows, bool categorical,
                    bool asked_for) {
  const std::string name = quoted_name(cells.names[column]);
  TypedColumn typed =
      categorical
          ? as_categories(cells, column)
          : infer_type(cells, column,
                       ". If the column has categories, name it with the option categorical. "
                       "To do without it, use the option ignore");
  if (!asked_for && !categorical && typed.is_number && is_identifier(cells, column, typed.values))
    return {{},
            {text("{} is left out: it numbers the rows. The option features can name it", name)}};
  if (!asked_for && !categorical && is_mostly_unique(typed.labels)) {
    return {{},
            {text("{} is left out: most of its {}, such as {}, are in one row only", name,
                  typed.is_padded ? "codes with leading zeros" : "texts",
                  quoted_name(typed.labels[0].name))}};
  }
  if (!typed.is_number && std::ssize(typed.codes) < cells.rows)
    typed = as_categories(cells, column);
  std::vector<std::string> notes = check_spellings(cells, column, typed.labels);
  ColumnEncoding encoding{cells.names[column], cells.matching};
  const std::size_t categories = typed.is_number ? 0 : fit_categories(typed, rows, encoding);
  const bool varies = typed.is_number ? fit_numbers(cells, column, typed.values, rows, encoding)
                                      : categories > 0 && encoding.width() > 1;
  if (!varies) {
    notes.push_back(text("{} is left out: it is the same in every row", name));
  } else if (!categorical && is_mostly_dates(typed.labels)) {
    notes.push_back(
        text("{} has dates or times, such as {}, which count as categories: they have no order, "
             "and a new one tells the model nothing. Make numbers of them, or leave them out with "
             "the option ignore",
             name, quoted_name(typed.labels[0].name)));
  } else if (categories > kMaxCategories) {
    notes.push_back(text("{} has {} categories, and all but the {} commonest count as one", name,
                         categories, kMaxCategories));
  }
  return {varies ? std::optional(std::move(encoding)) : std::nullopt, std::move(notes)};
}

ColumnEncoding fit_target(const Cells& cells, std::size_t column, const Rows& rows,
                          std::optional<TableTask> task, std::vector<std::string>& notes) {
  const std::string subject =
      text("{}: the target {}", cells.source, quoted_name(cells.names[column]));
  TypedColumn typed;
  if (!task) {
    typed =
        infer_type(cells, column, ". If these are classes, set the option task to classification");
    if (is_mostly_unique(typed.labels)) {
      fail(
          ErrorKind::Value,
          "{} has texts that are mostly in one row only, such as {} on line {}. If they really are "
          "classes, set the option task to classification{}",
          subject, quoted_name(typed.labels[0].name), cells.line(typed.labels[0].first_row),
          typed.is_padded ? ", and if they are amounts, to regression" : "");
    }
    if (typed.is_padded || (typed.is_number && looks_like_classes(typed.values))) {
      // "-" would be a class among texts, but these are numbers.
      typed = as_categories(cells, column);
      std::erase_if(typed.labels, [](const Label& label) { return is_missing_number(label.name); });
    }
  } else {
    typed =
        task == TableTask::Regression ? as_numbers(cells, column) : as_categories(cells, column);
  }

  notes = check_spellings(cells, column, typed.labels);
  ColumnEncoding encoding{cells.names[column], cells.matching};
  if (typed.is_number) {
    if (std::ranges::all_of(rows, [&](int64_t row) { return std::isnan(typed.values[row]); }))
      fail(ErrorKind::Value, "{} has no values", subject);
    fit_numbers(cells, column, typed.values, rows, encoding);
    encoding.marks_missing = false;
    return encoding;
  }
  if (typed.labels.empty()) fail(ErrorKind::Value, "{} has no values", subject);
  if (typed.labels.size() == 1)
    fail(ErrorKind::Value, "{} is always {}: there is nothing to learn", subject,
         quoted_name(typed.labels[0].name));
  if (typed.labels.size() > kMaxClasses) {
    fail(ErrorKind::Value, "{} has {} classes, over the limit of {}", subject, typed.labels.size(),
         kMaxClasses);
  }
  for (Label& label : typed.labels) encoding.add_category(std::move(label.name));
  return encoding;
}

}  // namespace
}  // namespace tables

TableEncoder TableEncoder::fit(const Table& table, const TableEncoderOptions& options) {
  const tables::Cells& cells = *table.cells_;
  if (cells.rows == 0) fail(ErrorKind::Value, "{} has a header, but no rows", cells.source);
  if (options.task && !options.target) fail(ErrorKind::Value, "there is a task, but no target");
  const tables::Rows rows = tables::chosen_rows(cells, options.rows);
  const std::vector<bool> categorical = tables::named_columns(cells, options.categorical);
  const std::vector<bool> ignored = tables::named_columns(cells, options.ignore);
  const auto encoding = std::make_shared<detail::TableEncoding>();
  encoding->matching = cells.matching;
  encoding->fitted_to = table.cells_;

  std::optional<std::size_t> target;
  if (options.target) {
    target = cells.at(*options.target);
    const bool classes = categorical[*target] && !options.task;
    encoding->target = tables::fit_target(
        cells, *target, rows, classes ? TableTask::Classification : options.task, encoding->notes);
  }
  std::vector<std::size_t> columns;
  for (const std::string& name : options.features ? *options.features : cells.names) {
    const std::size_t column = cells.at(name);
    if (options.features && column == target)
      fail(ErrorKind::Value, "{} cannot be both the target and a feature", quoted_name(name));
    if (column != target && !ignored[column]) columns.push_back(column);
  }
  // In the order of their names, so that the order in the file changes nothing.
  std::ranges::sort(columns, {}, [&](std::size_t i) {
    return std::pair(tables::folded(cells.names[i]), cells.names[i]);
  });
  columns.erase(std::ranges::unique(columns).begin(), columns.end());

  std::vector<tables::Feature> features(columns.size());
  tables::for_each_column(columns.size(), cells.rows, [&](std::size_t i) {
    features[i] = tables::fit_feature(cells, columns[i], rows, categorical[columns[i]],
                                      options.features.has_value());
  });
  for (tables::Feature& feature : features) {
    if (feature.encoding) encoding->features.push_back(std::move(*feature.encoding));
    for (std::string& note : feature.notes) encoding->notes.push_back(std::move(note));
  }
  return TableEncoder(encoding);
}

}  // namespace wick
