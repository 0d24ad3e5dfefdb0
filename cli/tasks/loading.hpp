#pragma once

#include <wick/models/adapter.hpp>

#include "tasks/tasks.hpp"

namespace wick::cli {

/// Downloads the model and its adapter, if the cache lacks them.
void prepare_task(const TaskSettings& settings);

/// Throws `BadUsage` if a flag is given that the model has no use for. `needs` follows "is for".
void refuse_flag(bool given, const char* flag, const char* needs);

/// Call `prepare_task` first. `more` is the task's own options.
template <class Task, class... More>
Task load_task(const TaskSettings& settings, const More&... more) {
  Task task = Task::from_pretrained(settings.model, settings.pretrained, more...);
  if (settings.adapter.empty()) return task;
  if constexpr (std::derived_from<Task, nn::Module>) {
    models::load_adapter(task, settings.adapter);
  } else {
    models::load_adapter(task.transformer(), settings.adapter);
  }
  return task;
}

}  // namespace wick::cli
