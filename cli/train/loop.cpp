#include "train/loop.hpp"

#include <wick/from_values.hpp>
#include <wick/ops.hpp>
#include <wick/schedules.hpp>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "format.hpp"
#include "train/checkpointer.hpp"
#include "train/history.hpp"
#include "train/plan.hpp"
#include "train/ranks.hpp"
#include "train/train_step.hpp"

namespace wick::cli {
namespace {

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

Floats peak_rates(const Job& job, double rate) {
  Floats rates = rate;
  if (!job.recipe.pretrained.empty()) rates.push_back(rates[0] / job.recipe.pretrained_slowdown);
  return rates;
}

class Training {
 public:
  Training(const Job& job, const TrainSettings& settings, const std::filesystem::path& folder,
           const Metadata& fingerprint, Run& run)
      : job_(job),
        settings_(settings),
        folder_(folder),
        run_(run),
        plan_(job, settings),
        loader_(job.training, {.batch_size = plan_.batch_size,
                               .shuffle = true,
                               .num_workers = job.recipe.workers,
                               .drop_last = job.recipe.drop_last,
                               .rank = distributed::get_rank(),
                               .world_size = distributed::get_world_size()}),
        optimizer_(make_optimizer(job)),
        schedule_(optimizer_, peak_rates(job, plan_.rate), plan_.epochs * loader_.size(),
                  job.recipe.schedule),
        progress_(plan_.epochs, loader_.size(), job.unit),
        history_(run, progress_),
        train_step_(job, settings.device, optimizer_),
        checkpointer_(folder / kCheckpointFile,
                      {{"model", *job.network},
                       {"optimizer", optimizer_},
                       {"schedule", schedule_},
                       {"loader", loader_},
                       {"progress", progress_},
                       {"history", history_}},
                      fingerprint,
                      settings.checkpoint_seconds.value_or(job.recipe.checkpoint_seconds)) {}

  void run(bool resumes) {
    if (resumes) {
      checkpointer_.restore();
      log_line(
          text("Resuming after step {} of {}", schedule_.steps(), plan_.epochs * loader_.size()));
    } else if (settings_.overwrite) {
      // Until there is a checkpoint, the old results would pass for this run's.
      checkpointer_.save();
    }
    while (loader_.epoch() < plan_.epochs) {
      job_.network->train();
      for (const data::Batch& batch : loader_) step(batch);
      end_epoch();
    }
    restore_best_weights();
    run_.examples_per_second = progress_.examples_per_second();
    run_.seconds = history_.seconds();
  }

 private:
  void step(const data::Batch& batch) {
    Tensor loss = train_step_.step(batch);
    std::int64_t examples = batch[1].size(0);
    bool stops = Checkpointer::signal() != 0;
    if (distributed::get_world_size() > 1) {
      const auto share = static_cast<double>(examples);
      std::array sums{share > 0 ? share * loss.item<double>() : 0, share, stops ? 1.0 : 0.0};
      distributed::all_reduce(from_blob(sums.data(), {std::ssize(sums)}));
      loss = tensor(sums[0] / sums[1]);
      examples = std::llround(sums[1]);
      stops = sums[2] > 0;
    }
    history_.add_loss(loss, examples);
    run_.rates.push_back(optimizer_.lr());
    schedule_.step();
    if (!stops && !checkpointer_.is_due()) return;
    history_.flush();
    checkpointer_.save();
    if (!stops) return;
    progress_.clear();
    log_line(text("Stopped after step {}. To go on, give the same command --resume --out {}",
                  schedule_.steps(), folder_.string()));
    throw Interrupted{Checkpointer::signal() != 0 ? Checkpointer::signal() : SIGTERM};
  }

  void end_epoch() {
    history_.flush();
    train_step_.broadcast_buffers();
    const Scores& scores = run_.scores = score(job_, job_.scored, settings_.device);
    if (!std::isfinite(scores.loss)) {
      progress_.clear();
      fail(ErrorKind::Value, "training diverged: the {} loss is not finite. Try a lower --lr",
           eval_split_name(job_));
    }
    run_.eval_losses.push_back(scores.loss);
    run_.metrics.push_back(job_.classes.empty() ? scores.rmse : scores.accuracy);
    if (job_.validation)
      history_.update_best(*job_.network, score(job_, *job_.validation, settings_.device).loss,
                           loader_.epoch());
    progress_.end_epoch(text("{0} loss {1:.4f}  {0} {2}", eval_split_name(job_), scores.loss,
                             format_metric(job_, scores)));
    // A small table's epochs are too short for a checkpoint after each one.
    if (checkpointer_.is_due(0.1)) checkpointer_.save();
  }

  void restore_best_weights() {
    const bool goes_back =
        !history_.best_weights().empty() && history_.best_epoch() != plan_.epochs;
    if (goes_back) {
      job_.network->load_state_dict(history_.best_weights());
      run_.notes.push_back(text("The weights are those of epoch {}, which did best in validation",
                                history_.best_epoch()));
      log_line(run_.notes.back());
    }
    // A run that is resumed after its last epoch has no scores yet.
    if (goes_back || run_.scores.targets.empty())
      run_.scores = score(job_, job_.scored, settings_.device);
  }

  const Job& job_;
  const TrainSettings& settings_;
  std::filesystem::path folder_;
  Run& run_;
  Plan plan_;
  data::DataLoader loader_;
  optim::AdamW optimizer_;
  optim::OneCycleLR schedule_;
  Progress progress_;
  History history_;
  TrainStep train_step_;
  Checkpointer checkpointer_;
};

}  // namespace

std::string format_metric(const Job& job, const Scores& scores) {
  if (!job.classes.empty()) return text("accuracy {:.2f}%", 100 * scores.accuracy);
  return text("RMSE {:.5g}", scores.rmse) +
         (std::isfinite(scores.r2) ? text(", R² {:.3f}", scores.r2) : "");
}

void run_epochs(const Job& job, const TrainSettings& settings, const std::filesystem::path& folder,
                const Metadata& fingerprint, bool resumes, Run& run) {
  job.network->to(settings.device);
  Training(job, settings, folder, fingerprint, run).run(resumes);
}

}  // namespace wick::cli
