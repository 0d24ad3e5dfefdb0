#pragma once

#include <wick/checkpoint.hpp>

#include <filesystem>

#include "train/progress.hpp"
#include "trained/stored.hpp"

namespace wick::cli {

/// Saves and restores a run's checkpoint. Once it is constructed, the first SIGINT or SIGTERM only
/// sets a flag, so that the loop can save before it stops.
class Checkpointer {
 public:
  Checkpointer(std::filesystem::path file, std::vector<CheckpointPart> parts, Metadata fingerprint,
               double seconds);

  /// Restores every rank from the file that rank 0 has.
  void restore();
  /// Only rank 0 writes the file.
  void save();

  /// Whether this fraction of the checkpoint interval has passed since the last save.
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
