#pragma once

#include <wick/checkpoint.hpp>

#include <filesystem>

#include "train/progress.hpp"
#include "trained/stored.hpp"

namespace wick::cli {

/// Keeps a run's checkpoint. From its making on, SIGINT and SIGTERM are only noted, the first time.
class Checkpointer {
 public:
  Checkpointer(std::filesystem::path file, std::vector<CheckpointPart> parts, Metadata fingerprint,
               double seconds);

  /// On each rank, from the file that rank 0 has.
  void restore();
  /// Only rank 0 does.
  void save();

  /// Whether that share of the time between two checkpoints has passed.
  [[nodiscard]] bool is_due(double share = 1) const;
  /// The signal that has come to this process, or 0.
  [[nodiscard]] static int signal();

 private:
  std::filesystem::path file_;
  std::vector<CheckpointPart> parts_;
  StateDict fingerprint_;
  double seconds_;
  Stopwatch since_saved_;
};

}  // namespace wick::cli
