#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "base/text.hpp"
#include "io/table/unicode.hpp"
#include "predict/csv_text.hpp"
#include "predict/predictions.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kRowsAtOnce = 1024;
constexpr double kFarDeviations = 10;

/// They are no error, but a misspelt category would otherwise go unseen.
void note_new_categories(const TableEncoder& encoder, const Table& table, const Tensor& packed,
                         const std::string& file) {
  const Tensor is_new = packed.isinf();
  const std::vector<bool> has_new = is_new.any(0).to_vector<bool>();
  const std::vector<std::string> columns = encoder.columns();
  for (std::int64_t i = 0; i < std::ssize(columns); ++i) {
    if (!has_new[i]) continue;
    const Tensor rows = is_new.select(1, i).nonzero();
    const auto first = rows[0].item<std::int64_t>();
    std::cerr << text(
        "{}, line {}, column {}: the model does not know {}, and does without it. "
        "Rows with such a category: {}\n",
        file, table.line(first), tables::shown(columns[i]),
        tables::shown(table.strings(columns[i])[first]), rows.size(0));
  }
}

/// Of a column of zeros and ones, a 1 is no surprise however rare it was.
bool is_rare_flag(const Spread& spread, double deviations) {
  const double value = spread.mean + deviations * spread.scale;
  return std::abs(spread.scale * spread.scale - spread.mean * (1 - spread.mean)) < 1e-9 &&
         std::min(std::abs(value), std::abs(value - 1)) < 1e-3;
}

/// Such a number is often in another unit, as 20 is for 20%.
void note_far_numbers(const TableEncoder& encoder, const Spreads& spreads, const Table& table,
                      const Tensor& packed, const std::string& file) {
  const std::vector<std::string> columns = encoder.columns();
  for (std::int64_t i = 0; i < std::ssize(columns); ++i) {
    const std::optional<Spread>& spread = spreads.columns[i];
    if (!spread) continue;
    const auto is_far = [&](float deviations) {
      return std::abs(deviations) > kFarDeviations && !is_rare_flag(*spread, deviations);
    };
    const std::vector<float> cells = packed.select(1, i).to_vector<float>();
    const std::int64_t first = std::ranges::find_if(cells, is_far) - cells.begin();
    if (first == table.rows()) continue;
    std::cerr << text(
        "{}, line {}, column {}: {} is far from what the model saw, a mean of {:g} with a "
        "deviation of {:g}, so check its unit. Rows with such a number: {}\n",
        file, table.line(first), tables::shown(columns[i]),
        tables::shown(table.strings(columns[i])[first]), spread->mean, spread->scale,
        std::ranges::count_if(cells, is_far));
  }
}

/// The network gives 7 digits of the distance from the mean, and the mean's own come before them.
int digits_for(const Spread& target) {
  const double leading = std::ceil(std::log10(std::abs(target.mean) / target.scale));
  return static_cast<int>(std::clamp(leading + 7, 9.0, 17.0));
}

void add_rows(const TableModel& model, const std::string& file, const PredictSettings& settings,
              std::string& csv) {
  const Table table = read_table(file, settings.reading);
  const TableEncoder& encoder = model.encoder;
  const Tensor packed = encoder.pack(table);
  std::vector<std::vector<std::string>> kept;
  for (const std::string& column : settings.keep) kept.push_back(table.strings(column));
  if (table.rows() == 0) return;
  note_new_categories(encoder, table, packed, file);
  const Spreads spreads(encoder);
  note_far_numbers(encoder, spreads, table, packed, file);
  const int digits = spreads.target ? digits_for(*spreads.target) : 0;

  std::vector<std::string> classes;
  for (const std::string& name : encoder.classes()) classes.push_back(csv_cell(name));
  std::int64_t row = 0;
  const auto add = [&](const std::string& prediction) {
    for (const std::vector<std::string>& column : kept) (csv += csv_value(column[row])) += ',';
    csv += prediction;
    ++row;
  };
  for (const Tensor& piece : packed.split(kRowsAtOnce)) {
    const Tensor result = encoder.decode(model.network(encoder.unpack(piece).to(settings.device)));
    if (classes.empty()) {
      for (const double value : result.to_vector<double>()) add(text("{:.{}g}\n", value, digits));
      continue;
    }
    const auto [values, indices] = result.max(1);
    const std::vector<double> probabilities = values.to_vector<double>();
    const std::vector<std::int64_t> best = indices.to_vector<std::int64_t>();
    for (std::size_t i = 0; i < best.size(); ++i)
      add(text("{},{:.4f}\n", classes[best[i]], probabilities[i]));
  }
}

}  // namespace

std::string predict_tables(const StateDict& state, const PredictSettings& settings) {
  TableModel model = TableModel::load(state);
  model.network.to(settings.device);
  std::string csv;
  for (const std::string& column : settings.keep) csv += csv_cell(column) + ',';
  csv += model.encoder.classes().empty() ? "prediction\n" : "prediction,probability\n";
  for (const std::string& file : settings.files) add_rows(model, file, settings, csv);
  return csv;
}

}  // namespace wick::cli
