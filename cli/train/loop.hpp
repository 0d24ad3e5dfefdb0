// The one training loop.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "train/job.hpp"
#include "train/progress.hpp"
#include "train/scores.hpp"

namespace wick::cli {

/// What a training run leaves to tell.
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
  /// For each epoch. A headline is the accuracy, or the RMSE.
  std::vector<double> eval_losses = {};
  std::vector<double> metrics = {};
  /// Of the weights that are kept.
  Scores scores = {};
  /// Since this process began the run, and in all, with the time before it was resumed.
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
