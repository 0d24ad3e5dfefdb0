#pragma once

#include <string>

#include "train/scores.hpp"

namespace wick::cli {

/// The report's sections on where the model goes wrong. Their size is bounded, whatever the number
/// of classes and examples.
std::string findings(const Job& job, const Scores& scores);

}  // namespace wick::cli
