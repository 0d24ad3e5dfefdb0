#include "train/targets.hpp"

#include <wick/text.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "format.hpp"

namespace wick::cli {

Targets read_targets(const Table& table, const TrainSettings& settings) {
  if (!settings.columns.target) {
    fail(ErrorKind::Value, "name the column to predict with --target: {} has {}",
         settings.data.string(), quoted_names(table.columns()));
  }
  TableEncoderOptions options = settings.columns;
  options.features.emplace();
  const TableEncoder encoder = TableEncoder::fit(table, options);
  const bool classify = !encoder.classes().empty();
  Targets targets{
      encoder.metadata().at("table.target.name"), {}, {}, encoder.classes(), encoder.notes()};
  for (const float value : encoder.targets(table).to_vector<float>()) {
    if (classify ? value >= 0 : !std::isnan(value))
      targets.rows.push_back(std::ssize(targets.classes));
    targets.classes.push_back(classify ? static_cast<std::int64_t>(value) : 0);
  }
  return targets;
}

std::string note_on_target(const Targets& targets) {
  if (targets.names.empty()) return text("The target {} is a number", quoted_name(targets.column));
  return text("The target {} has {} classes: {}", quoted_name(targets.column), targets.names.size(),
              quoted_names(targets.names));
}

std::string note_on_rows_left_out(const Table& table, const Targets& targets) {
  const std::vector<std::string> cells = table.strings(targets.column);
  std::set<std::string> marks;
  std::int64_t first = -1;
  for (std::int64_t row = 0; row < table.rows(); ++row) {
    if (std::ranges::binary_search(targets.rows, row)) continue;
    if (first < 0) first = row;
    marks.insert(cells[row]);
  }
  const bool empty = marks.erase("") > 0;
  return text("Rows with no target are left out: {}, from line {} on. Their target is {}{}{}",
              table.rows() - std::ssize(targets.rows), table.line(first), empty ? "empty" : "",
              empty && !marks.empty() ? " or " : "",
              quoted_names(std::vector(marks.begin(), marks.end())));
}

}  // namespace wick::cli
