#include "tasks/loading.hpp"

#include "bad_usage.hpp"
#include "format.hpp"
#include "pretrained.hpp"

namespace wick::cli {

void prepare_task(const TaskSettings& settings) {
  prepare_model(settings.model);
  if (!settings.adapter.empty()) prepare_model(settings.adapter);
}

void refuse_flag(bool given, const char* flag, const char* needs) {
  if (given) throw BadUsage(text("{} is for {}", flag, needs));
}

}  // namespace wick::cli
