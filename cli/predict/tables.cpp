#include <wick/ops.hpp>

#include <iostream>

#include "base/text.hpp"
#include "io/table/unicode.hpp"
#include "predict/csv_text.hpp"
#include "predict/predictions.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kRowsAtOnce = 1024;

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

void add_rows(const TableModel& model, const std::string& file, const PredictSettings& settings,
              std::string& csv) {
  const Table table = read_table(file, settings.reading);
  const TableEncoder& encoder = model.encoder;
  const Tensor packed = encoder.pack(table);
  std::vector<std::vector<std::string>> kept;
  for (const std::string& column : settings.keep) kept.push_back(table.strings(column));
  if (table.rows() == 0) return;
  note_new_categories(encoder, table, packed, file);

  std::vector<std::string> classes;
  for (const std::string& name : encoder.classes()) classes.push_back(csv_cell(name));
  std::int64_t row = 0;
  const auto add = [&](const std::string& prediction) {
    for (const std::vector<std::string>& column : kept) (csv += csv_cell(column[row])) += ',';
    csv += prediction;
    ++row;
  };
  for (const Tensor& piece : packed.split(kRowsAtOnce)) {
    const Tensor result = encoder.decode(model.network(encoder.unpack(piece).to(settings.device)));
    if (classes.empty()) {
      for (const double value : result.to_vector<double>()) add(text("{:.9g}\n", value));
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
