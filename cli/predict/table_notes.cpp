#include "predict/table_notes.hpp"

#include <wick/ops.hpp>
#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <map>

#include "format.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {
namespace {

constexpr double kOutlierDeviations = 10;

/// In a binary column, a 1 is not an outlier however rare it was. Such a column is recognised by
/// its variance, which is mean * (1 - mean).
bool is_rare_flag(const ColumnStats& spread, double deviations) {
  const double value = spread.mean + deviations * spread.scale;
  return std::abs(spread.scale * spread.scale - spread.mean * (1 - spread.mean)) < 1e-9 &&
         std::min(std::abs(value), std::abs(value - 1)) < 1e-3;
}

/// One of the model's columns, as a file has it.
struct Column {
  /// Prints a description of the first row for which `is_odd` holds, and the count of such rows.
  void note(const char* kind, const auto& is_odd, const auto& describe) const {
    std::int64_t first = 0;
    std::int64_t count = 0;
    for (std::int64_t row = table.rows(); row-- > 0;) {
      if (!is_odd(row)) continue;
      first = row;
      ++count;
    }
    if (count == 0) return;
    std::cerr << text("{}, line {}, column {}: {}. Rows with such a {}: {}\n", file,
                      table.line(first), quoted_name(name), describe(first), kind, count);
  }

  [[nodiscard]] std::string cell(std::int64_t row) const {
    return quoted_name(table.strings(name)[row]);
  }

  std::string file;
  Table table;
  std::string name;
  std::vector<float> packed;
};

/// An outlier is often a number in another unit, such as 20 for 20%.
void note_numbers(const Column& column, const ColumnStats& spread) {
  const auto is_outlier = [&](std::int64_t row) {
    const float deviations = column.packed[row];
    return std::abs(deviations) > kOutlierDeviations && !is_rare_flag(spread, deviations);
  };
  column.note("number", is_outlier, [&](std::int64_t row) {
    return text(
        "{} is far from what the model saw, a mean of {:g} with a deviation of {:g}, so check its "
        "unit",
        column.cell(row), spread.mean, spread.scale);
  });
}

void note_categories(const Column& column, const std::vector<std::string>& categories) {
  column.note(
      "category", [&](std::int64_t row) { return std::isinf(column.packed[row]); },
      [&](std::int64_t row) {
        return text("the model does not know {}, and does without it", column.cell(row));
      });
  const std::vector<std::string> cells = column.table.strings(column.name);
  const auto category = [&](std::int64_t row) -> const std::string& {
    return categories[static_cast<std::size_t>(column.packed[row])];
  };
  const auto has_other_spelling = [&](std::int64_t row) {
    return std::isfinite(column.packed[row]) && cells[row] != category(row) &&
           category_name(cells[row]) != category(row);
  };
  column.note("spelling", has_other_spelling, [&](std::int64_t row) {
    return text("{} is taken for {}", quoted_name(cells[row]), quoted_name(category(row)));
  });
}

}  // namespace

void print_notes(const TableEncoder& encoder, const Table& table, const Tensor& packed,
                 const std::string& file) {
  const EncoderStats stats(encoder);
  const std::map<std::string, std::string> stored = encoder.metadata();
  const std::vector<std::string> names = encoder.columns();
  for (std::int64_t i = 0; i < std::ssize(names); ++i) {
    const Column column{file, table, names[i], packed.select(1, i).to_vector<float>()};
    const std::string prefix = text("table.column.{}.", i);
    if (stats.columns[i]) {
      note_numbers(column, *stats.columns[i]);
    } else {
      std::vector<std::string> categories(std::stoul(stored.at(prefix + "categories")));
      for (std::size_t k = 0; k < categories.size(); ++k)
        categories[k] = stored.at(text("{}category.{}", prefix, k));
      note_categories(column, categories);
    }
    if (stored.at(prefix + "marks_missing") == "1") continue;
    column.note(
        "cell", [&](std::int64_t row) { return std::isnan(column.packed[row]); },
        [](std::int64_t /*row*/) { return "the cell is missing, which none was in training"; });
  }
}

}  // namespace wick::cli
