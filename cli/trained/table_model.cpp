#include "trained/table_model.hpp"

#include <wick/nn.hpp>

#include <algorithm>

#include "format.hpp"
#include "trained/stored.hpp"

namespace wick::cli {
namespace {

nn::Sequential make_table_network(const std::string& kind, const TableEncoder& encoder,
                                  std::int64_t hidden) {
  const std::int64_t outputs = std::max<std::int64_t>(std::ssize(encoder.classes()), 1);
  if (kind == "linear") return nn::Sequential{nn::Linear(encoder.width(), outputs)};
  if (kind != "mlp")
    fail(ErrorKind::Value, R"(the model is "{}", but a table takes mlp or linear)", kind);
  return nn::Sequential{nn::Linear(encoder.width(), hidden), nn::ReLU(), nn::Linear(hidden, hidden),
                        nn::ReLU(), nn::Linear(hidden, outputs)};
}

std::optional<ColumnStats> stats_at(const StateDict& state, const std::string& prefix) {
  if (!state.metadata.contains(prefix + "mean")) return std::nullopt;
  return ColumnStats{stored_numbers(state, prefix + "mean").at(0),
                     stored_numbers(state, prefix + "scale").at(0)};
}

}  // namespace

std::string missing_key(std::size_t number) { return text("reading.missing.{}", number); }

EncoderStats::EncoderStats(const TableEncoder& encoder) {
  StateDict state;
  state.metadata = encoder.metadata();
  columns.resize(encoder.columns().size());
  for (std::size_t i = 0; i < columns.size(); ++i)
    columns[i] = stats_at(state, text("table.column.{}.", i));
  target = stats_at(state, "table.target.");
}

TableModel::TableModel(const std::string& kind, TableEncoder encoder, std::int64_t hidden)
    : encoder(std::move(encoder)), network(make_table_network(kind, this->encoder, hidden)) {}

TableModel TableModel::load(const StateDict& state) {
  const nn::SkipInit skip_init;
  TableModel model(stored_text(state, "model"), TableEncoder::from_metadata(state.metadata),
                   state.at("0.weight").size(0));
  model.network.load_state_dict(state);
  return model;
}

}  // namespace wick::cli
