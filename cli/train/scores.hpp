// Evaluates a job's network.
#pragma once

#include <vector>

#include "train/job.hpp"

namespace wick::cli {

Tensor outputs_of(const Job& job, const Tensor& inputs);
Tensor loss_of(const Job& job, const Tensor& outputs, const Tensor& targets);

struct Scores {
  /// One value for each example: a class index, or a number in the data's own units.
  std::vector<double> targets;
  std::vector<double> predictions;
  /// The probability of the predicted class.
  std::vector<double> probabilities;
  double loss = 0;
  double accuracy = 0;
  double rmse = 0;
  double mae = 0;
  /// Not finite if the targets are all alike.
  double r2 = 0;
};

/// The ranks share the work, and each gets the result. It leaves the network in eval mode.
Scores score(const Job& job, const data::SharedDataset& examples, Device device);

/// "test", or "training" if no examples are held out.
const char* eval_split_name(const Job& job);
/// The accuracy of the best constant guess.
double majority_class_accuracy(const Job& job, const Scores& scores);
/// For two classes. NaN if the examples are all of one.
double roc_auc(const Scores& scores);

}  // namespace wick::cli
