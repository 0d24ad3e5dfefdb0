#include "train/plan.hpp"

#include <algorithm>

namespace wick::cli {
namespace {

std::int64_t ceil_div(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

std::int64_t default_epochs(const Job& job, std::int64_t batch_size) {
  const Recipe& recipe = job.recipe;
  const std::int64_t examples = job.training->size();
  const std::int64_t steps =
      recipe.drop_last ? examples / batch_size : ceil_div(examples, batch_size);
  return std::clamp(ceil_div(recipe.steps, steps), recipe.min_epochs, recipe.max_epochs);
}

}  // namespace

Plan::Plan(const Job& job, const TrainSettings& settings)
    : batch_size(
          std::min(settings.batch_size.value_or(job.recipe.batch_size), job.training->size())),
      epochs(settings.epochs.value_or(default_epochs(job, batch_size))),
      rate(settings.rate.value_or(job.recipe.rate)) {}

}  // namespace wick::cli
