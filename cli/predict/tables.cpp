// `wick predict` for a model of a table.
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>

#include "format.hpp"
#include "predict/predictions.hpp"
#include "predict/result_rows.hpp"
#include "predict/table_notes.hpp"
#include "trained/table_model.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kBatchRows = 1024;

/// The network's float32 output has 7 significant digits of the distance from the mean. A mean that
/// is large beside the deviation adds leading digits.
int digits_for(const ColumnStats& target) {
  const double leading = std::ceil(std::log10(std::abs(target.mean) / target.scale));
  return static_cast<int>(std::clamp(leading + 7, 9.0, 17.0));
}

void add_rows(const TableModel& model, const std::string& file, const PredictSettings& settings,
              ResultRows& rows) {
  const Table table = read_table(file, settings.reading);
  const TableEncoder& encoder = model.encoder;
  const Tensor packed = encoder.pack(table);
  const KeptColumns kept(table, settings.keep);
  if (table.rows() == 0) return;
  print_notes(encoder, table, packed, file);
  const EncoderStats stats(encoder);
  const int digits = stats.target ? digits_for(*stats.target) : 0;

  std::int64_t row = 0;
  for (const Tensor& piece : packed.split(kBatchRows)) {
    const Tensor result = encoder.decode(model.network(encoder.unpack(piece).to(settings.device)));
    const auto [largest, indices] = result.view({piece.size(0), -1}).max(1);
    const std::vector<double> values = largest.to_vector<double>();
    const std::vector<std::int64_t> best = indices.to_vector<std::int64_t>();
    for (std::size_t i = 0; i < best.size(); ++i, ++row) {
      kept.add_row(row, rows);
      if (stats.target) {
        rows.add_number(values[i], text("{:.{}g}", values[i], digits));
      } else {
        rows.add_text(encoder.classes()[best[i]]);
        rows.add_number(values[i], text("{:.4f}", values[i]));
      }
    }
  }
}

}  // namespace

std::string predict_tables(const StateDict& state, const PredictSettings& settings) {
  TableModel model = TableModel::load(state);
  model.network.to(settings.device);
  std::vector<std::string> columns = settings.keep;
  columns.emplace_back("prediction");
  if (!model.encoder.classes().empty()) columns.emplace_back("probability");
  ResultRows rows(std::move(columns), settings.json);
  for (const std::string& file : settings.files) add_rows(model, file, settings, rows);
  return rows.finish();
}

}  // namespace wick::cli
