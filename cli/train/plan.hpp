#pragma once

#include <cstdint>

#include "train/job.hpp"

namespace wick::cli {

/// How long and how fast a job trains: its recipe, as the flags override it.
struct Plan {
  Plan(const Job& job, const TrainSettings& settings);

  /// The global batch size, summed over all ranks.
  std::int64_t batch_size;
  std::int64_t epochs;
  /// The peak of the learning rate.
  double rate;
};

}  // namespace wick::cli
