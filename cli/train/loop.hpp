// The one training loop.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "train/job.hpp"
#include "train/progress.hpp"
#include "train/scores.hpp"

namespace wick::cli {

/// The results of a training run, for the report.
struct Run {
  std::string data;
  std::uint64_t seed = 0;
  /// What it ran on.
  std::string machine;
  std::int64_t parameters = 0;
  std::vector<std::string> notes = {};
  /// For each step.
  std::vector<double> losses = {};
  std::vector<double> rates = {};
  /// One value for each epoch. The metric is the accuracy, or for regression the RMSE.
  std::vector<double> eval_losses = {};
  std::vector<double> metrics = {};
  /// The scores of the weights that are saved.
  Scores scores = {};
  /// `clock` counts from the start of this process. `seconds` also includes the time before a
  /// resume.
  Stopwatch clock = {};
  double seconds = 0;
  double examples_per_second = 0;
};

/// Trains the job's network, shows the progress, keeps a checkpoint in `folder`, and fills in the
/// rest of `run`.
void run_epochs(const Job& job, const TrainSettings& settings, const std::filesystem::path& folder,
                const Metadata& fingerprint, bool resumes, Run& run);

/// Such as "accuracy 92.08%".
std::string format_metric(const Job& job, const Scores& scores);

}  // namespace wick::cli
