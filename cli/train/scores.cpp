#include "train/scores.hpp"

#include <wick/autograd.hpp>
#include <wick/distributed.hpp>
#include <wick/from_values.hpp>
#include <wick/ops.hpp>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace wick::cli {
namespace {

void append(std::vector<double>& values, const Tensor& more) {
  const std::vector<double> added = more.to_vector<double>();
  values.insert(values.end(), added.begin(), added.end());
}

/// Returns this rank's contiguous shard of the examples.
data::SharedDataset local_shard(const data::SharedDataset& examples) {
  const std::int64_t ranks = distributed::get_world_size();
  if (ranks == 1) return examples;
  const std::int64_t first = examples->size() * distributed::get_rank() / ranks;
  std::vector<std::int64_t> indices(examples->size() * (distributed::get_rank() + 1) / ranks -
                                    first);
  std::iota(indices.begin(), indices.end(), first);
  return data::Subset(examples, indices);
}

/// Gives each rank the results for all `count` examples, by an all-reduce of zero-padded shards.
void gather_shards(Scores& scores, std::int64_t count, bool classifies) {
  const auto total = [](std::vector<double>& values) {
    distributed::all_reduce(from_blob(values.data(), {std::ssize(values)}));
  };
  for (std::vector<double>* values :
       {&scores.targets, &scores.predictions, &scores.probabilities}) {
    if (values == &scores.probabilities && !classifies) continue;
    values->insert(values->begin(), count * distributed::get_rank() / distributed::get_world_size(),
                   0);
    values->resize(count);
    total(*values);
  }
  std::vector loss{scores.loss};
  total(loss);
  scores.loss = loss[0];
}

void summarise(Scores& scores) {
  const auto count = static_cast<double>(scores.targets.size());
  const double mean = std::accumulate(scores.targets.begin(), scores.targets.end(), 0.0) / count;
  double right = 0;
  double distances = 0;
  double squares = 0;
  double spread = 0;
  for (std::size_t i = 0; i < scores.targets.size(); ++i) {
    const double error = scores.predictions[i] - scores.targets[i];
    right += error == 0 ? 1 : 0;
    distances += std::abs(error);
    squares += error * error;
    spread += (scores.targets[i] - mean) * (scores.targets[i] - mean);
  }
  scores.loss /= count;
  scores.accuracy = right / count;
  scores.mae = distances / count;
  scores.rmse = std::sqrt(squares / count);
  scores.r2 = 1 - squares / spread;
}

}  // namespace

Tensor outputs_of(const Job& job, const Tensor& inputs) {
  return (*job.network)(job.prepare(inputs));
}

Tensor loss_of(const Job& job, const Tensor& outputs, const Tensor& targets) {
  return job.classes.empty() ? mse_loss(outputs, targets) : cross_entropy(outputs, targets);
}

Scores score(const Job& job, const data::SharedDataset& examples, Device device) {
  const NoGrad no_grad;
  job.network->eval();
  Scores scores;
  for (const data::Batch& batch :
       data::DataLoader(local_shard(examples),
                        {.batch_size = job.recipe.batch_size, .num_workers = job.recipe.workers})) {
    const Tensor outputs = outputs_of(job, batch[0].to(device)).to(Device::cpu());
    const Tensor targets = batch[1].to(Device::cpu());
    scores.loss +=
        loss_of(job, outputs, targets).item<double>() * static_cast<double>(targets.size(0));
    if (job.classes.empty()) {
      append(scores.targets, job.decode(targets));
      append(scores.predictions, job.decode(outputs));
    } else {
      const auto [values, indices] = outputs.softmax(1).max(1);
      append(scores.targets, targets);
      append(scores.predictions, indices);
      append(scores.probabilities, values);
    }
  }
  gather_shards(scores, examples->size(), !job.classes.empty());
  summarise(scores);
  return scores;
}

const char* eval_split_name(const Job& job) { return job.held_out ? "test" : "training"; }

double majority_class_accuracy(const Job& job, const Scores& scores) {
  std::vector<double> counts(job.classes.size());
  for (const double target : scores.targets) ++counts[static_cast<std::size_t>(target)];
  return std::ranges::max(counts) / static_cast<double>(scores.targets.size());
}

double roc_auc(const Scores& scores) {
  struct Counts {
    double negative = 0;
    double positive = 0;
  };
  std::map<double, Counts> by_probability;
  for (std::size_t i = 0; i < scores.targets.size(); ++i) {
    const double confidence = scores.probabilities[i];
    Counts& counts = by_probability[scores.predictions[i] == 1 ? confidence : 1 - confidence];
    ++(scores.targets[i] == 1 ? counts.positive : counts.negative);
  }
  // The AUC is the fraction of positive-negative pairs that are ranked correctly. A tie counts
  // half.
  Counts below;
  double pairs = 0;
  for (const auto& [probability, counts] : by_probability) {
    pairs += counts.positive * (below.negative + counts.negative / 2);
    below = {below.negative + counts.negative, below.positive + counts.positive};
  }
  return pairs / (below.negative * below.positive);
}

}  // namespace wick::cli
