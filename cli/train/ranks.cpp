#include "train/ranks.hpp"

#include <wick/distributed.hpp>

#include <iostream>

#include "format.hpp"
#include "printable.hpp"

namespace wick::cli {
namespace {

bool is_rank_zero = true;

}  // namespace

void join_ranks(TrainSettings& settings) {
  distributed::init_process_group({.share_cores = settings.share_cores});
  is_rank_zero = distributed::get_rank() == 0;
  if (settings.device.is_cuda()) settings.device = distributed::get_local_gpu(settings.device);
  const distributed::IdleResources idle = distributed::get_idle_resources();
  if (idle.tasks > 0) {
    log_line(
        text("Slurm has granted {} tasks, but this is one process. To use them all, start it with "
             "mpirun",
             idle.tasks));
  }
  if (idle.cores > 0 && settings.device.is_cpu()) {
    log_line(
        text("The ranks are pinned, and leave {} of this host's cores idle. To use them: mpirun "
             "--bind-to none",
             idle.cores));
  }
}

bool is_main_rank() { return is_rank_zero; }

void log_line(const std::string& line) {
  if (is_rank_zero) std::cerr << for_terminal(line) + '\n';
}

}  // namespace wick::cli
