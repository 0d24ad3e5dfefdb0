// Each gives the whole output, so that an error leaves no part of one behind.
#pragma once

#include <wick/state_dict.hpp>

#include <string>
#include <vector>

#include "commands.hpp"

namespace wick::cli {

std::string predict_tables(const StateDict& state, const PredictSettings& settings);
/// The files of `settings`, with each folder replaced by the pictures in it.
std::vector<std::string> picture_files(const PredictSettings& settings);
/// `settings` names no folder.
std::string predict_pictures(const StateDict& state, const PredictSettings& settings);

/// Whether the output is CSV, as it is for tables, and for pictures if `--out` ends in .csv.
bool is_csv(const PredictSettings& settings, bool table);

}  // namespace wick::cli
