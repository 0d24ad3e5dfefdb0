#pragma once

#include <wick/nn/sequential.hpp>
#include <wick/table.hpp>

#include <cstdint>
#include <string>

namespace wick::cli {

struct TableModel {
  /// `kind` is "mlp" or "linear".
  TableModel(const std::string& kind, TableEncoder encoder, std::int64_t hidden);
  static bool is_in(const StateDict& state) { return state.metadata.contains("table.version"); }
  static TableModel load(const StateDict& state);

  TableEncoder encoder;
  nn::Sequential network;
};

}  // namespace wick::cli
