// Identifies a run by its data and flags, so that `--resume` never continues a different run.
#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "train/job.hpp"

namespace wick::cli {

/// Digests of the data, and the flags that change the result. It is stored with a run, so the names
/// and the spelling of the values stay as they are.
class Fingerprint {
 public:
  /// Reads each of the job's files.
  Fingerprint(const Job& job, const TrainSettings& settings, int format);

  [[nodiscard]] Metadata stored() const { return {entries_.begin(), entries_.end()}; }

  /// Throws an error that names the first difference from the run in `folder`. An entry that
  /// `earlier` lacks is not compared.
  void check_against(const Metadata& earlier, const std::filesystem::path& folder) const;

 private:
  /// Causes come first, so that the error names them: other data also changes the default
  /// `--epochs`.
  std::vector<std::pair<std::string, std::string>> entries_;
  std::string data_;
};

/// The version of the model's format that a run with this stored fingerprint began with.
int format_of(const Metadata& fingerprint);

}  // namespace wick::cli
