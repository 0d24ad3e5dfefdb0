// Each function returns the whole output, so that an error never leaves a partial result.
#pragma once

#include <wick/state_dict.hpp>

#include <string>
#include <vector>

#include "commands.hpp"

namespace wick::cli {

std::string predict_tables(const StateDict& state, const PredictSettings& settings);
std::string predict_texts(const std::filesystem::path& folder, const PredictSettings& settings);
/// The files of `settings`, with each folder replaced by the pictures in it.
std::vector<std::string> picture_files(const PredictSettings& settings);
/// `settings.files` must have no folders. `picture_files` expands them.
std::string predict_pictures(const StateDict& state, const PredictSettings& settings);

/// Whether the output is CSV, as it is for tables, and for pictures if `--out` ends in .csv.
bool is_csv(const PredictSettings& settings, bool table);

}  // namespace wick::cli
