#pragma once

#include <wick/nn/sequential.hpp>
#include <wick/table.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace wick::cli {

/// The mean and standard deviation of a numeric column, over the training rows.
struct ColumnStats {
  double mean;
  double scale;
};

struct EncoderStats {
  explicit EncoderStats(const TableEncoder& encoder);

  /// For each of the encoder's columns. Categories have none.
  std::vector<std::optional<ColumnStats>> columns;
  std::optional<ColumnStats> target;
};

/// The key of one of the texts that `--missing` gave in training.
std::string missing_key(std::size_t number);

struct TableModel {
  /// `kind` is "mlp" or "linear".
  TableModel(const std::string& kind, TableEncoder encoder, std::int64_t hidden);
  static bool is_in(const StateDict& state) { return state.metadata.contains("table.version"); }
  static TableModel load(const StateDict& state);

  TableEncoder encoder;
  nn::Sequential network;
};

}  // namespace wick::cli
