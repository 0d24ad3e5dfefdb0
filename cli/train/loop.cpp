#include "train/loop.hpp"

#include <wick/ops.hpp>
#include <wick/schedules.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "base/fail.hpp"
#include "train/progress.hpp"
#include "train/stepper.hpp"

namespace wick::cli {
namespace {

/// Holds losses back until several are due, since reading one waits for a GPU.
class LossLog {
 public:
  LossLog(Run& run, Progress& progress) : run_(run), progress_(progress) {}

  void add(const Tensor& loss, std::int64_t examples) {
    losses_.push_back(loss);
    examples_.push_back(examples);
    if (loss.device().is_cpu() || losses_.size() == kMostHeld) flush();
  }

  void flush() {
    if (losses_.empty()) return;
    const std::vector<double> values = stack(losses_).to_vector<double>();
    for (std::size_t i = 0; i < values.size(); ++i) progress_.step(values[i], examples_[i]);
    run_.losses.insert(run_.losses.end(), values.begin(), values.end());
    losses_.clear();
    examples_.clear();
  }

 private:
  static constexpr std::size_t kMostHeld = 32;

  Run& run_;
  Progress& progress_;
  std::vector<Tensor> losses_;
  std::vector<std::int64_t> examples_;
};

/// Remembers the weights of the epoch that did best on the validation examples.
struct BestEpoch {
  void consider(const Job& job, Device device, std::int64_t number) {
    const double candidate = score(job, *job.validation, device).loss;
    if (!(candidate < loss)) return;
    loss = candidate;
    epoch = number;
    for (const auto& [name, weight] : job.network->state_dict()) weights.set(name, weight.clone());
  }

  double loss = HUGE_VAL;
  std::int64_t epoch = 0;
  StateDict weights;
};

optim::AdamW make_optimizer(const Job& job) {
  const std::vector<Tensor>& pretrained = job.recipe.pretrained;
  std::vector<Tensor> fresh = job.network->parameters();
  std::erase_if(fresh, [&](const Tensor& parameter) {
    return std::ranges::any_of(pretrained,
                               [&](const Tensor& old) { return old.is_same(parameter); });
  });
  optim::AdamW optimizer(fresh, {.weight_decay = job.recipe.weight_decay});
  if (!pretrained.empty()) optimizer.add_param_group(pretrained);
  return optimizer;
}

}  // namespace

std::string headline(const Job& job, const Scores& scores) {
  if (!job.classes.empty()) return text("accuracy {:.2f}%", 100 * scores.accuracy);
  return text("RMSE {:.5g}", scores.rmse) +
         (std::isfinite(scores.r2) ? text(", R² {:.3f}", scores.r2) : "");
}

void run_epochs(const Job& job, const TrainSettings& settings, Run& run) {
  const Recipe& recipe = job.recipe;
  const Device device = settings.device;
  job.network->to(device);
  data::DataLoader loader(job.training,
                          {.batch_size = std::min(settings.batch_size.value_or(recipe.batch_size),
                                                  job.training->size()),
                           .shuffle = true,
                           .num_workers = recipe.workers,
                           .drop_last = recipe.drop_last});
  const std::int64_t epochs = settings.epochs.value_or(std::clamp(
      (recipe.steps + loader.size() - 1) / loader.size(), recipe.least_epochs, recipe.most_epochs));
  optim::AdamW optimizer = make_optimizer(job);
  Floats rates = settings.rate.value_or(recipe.rate);
  if (!recipe.pretrained.empty()) rates.push_back(rates[0] / 10);
  optim::OneCycleLR schedule(optimizer, rates, epochs * loader.size());

  Progress progress(epochs, loader.size(), job.unit);
  LossLog log(run, progress);
  Stepper stepper(job, device, optimizer);
  BestEpoch best;
  for (std::int64_t epoch = 1; epoch <= epochs; ++epoch) {
    job.network->train();
    for (const data::Batch& batch : loader) {
      log.add(stepper.step(batch), batch[1].size(0));
      run.rates.push_back(optimizer.lr());
      schedule.step();
    }
    log.flush();
    run.scores = score(job, job.scored, device);
    if (!std::isfinite(run.scores.loss)) {
      fail(ErrorKind::Value, "training diverged: the {} loss is not finite. Try a lower --lr",
           scored_part(job));
    }
    run.scored_losses.push_back(run.scores.loss);
    run.headlines.push_back(job.classes.empty() ? run.scores.rmse : run.scores.accuracy);
    if (job.validation) best.consider(job, device, epoch);
    progress.end_epoch(text("{0} loss {1:.4f}  {0} {2}", scored_part(job), run.scores.loss,
                            headline(job, run.scores)));
  }
  run.examples_per_second = progress.examples_per_second();
  if (best.weights.empty() || best.epoch == epochs) return;
  job.network->load_state_dict(best.weights);
  run.scores = score(job, job.scored, device);
  run.notes.push_back(
      text("The weights are those of epoch {}, which did best in validation", best.epoch));
  std::cerr << run.notes.back() << '\n';
}

}  // namespace wick::cli
