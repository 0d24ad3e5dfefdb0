// The target column of a table, for the jobs that read one.
#pragma once

#include <wick/table.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "commands.hpp"

namespace wick::cli {

using Rows = std::vector<std::int64_t>;

struct Targets {
  /// As the table spells it.
  std::string column;
  /// The rows that have a target.
  Rows rows;
  /// For each row of the table. Regression has only the class 0.
  Rows classes;
  /// The classes' names. It is empty for regression.
  std::vector<std::string> names;
  /// What the encoder has to say, as of spellings that it merged.
  std::vector<std::string> notes;
};

Targets read_targets(const Table& table, const TrainSettings& settings);

std::string note_on_target(const Targets& targets);
/// Call it only if some row has no target.
std::string note_on_rows_left_out(const Table& table, const Targets& targets);

}  // namespace wick::cli
