// Each gives the whole output, so that an error leaves no part of one behind.
#pragma once

#include <wick/state_dict.hpp>

#include <string>

#include "commands.hpp"

namespace wick::cli {

/// Whether the predictions for pictures are CSV, as those for tables always are.
bool is_csv_asked_for(const PredictSettings& settings);

std::string predict_tables(const StateDict& state, const PredictSettings& settings);
std::string predict_pictures(const StateDict& state, const PredictSettings& settings);

}  // namespace wick::cli
