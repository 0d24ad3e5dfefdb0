#include "train/ranks.hpp"

#include <wick/distributed.hpp>
#include <wick/runtime.hpp>

#include <iostream>

#include "base/text.hpp"
#include "distributed/launcher.hpp"
#include "distributed/world.hpp"

namespace wick::cli {
namespace {

bool leads = true;

}  // namespace

void join_ranks(TrainSettings& settings) {
  distributed::init_process_group({.share_cores = settings.share_cores});
  leads = distributed::get_rank() == 0;
  const auto local_rank = static_cast<int>(distributed::get_local_rank());
  if (settings.device.is_cuda())
    settings.device = distributed::gpu_of_rank(settings.device, local_rank, cuda::device_count());
  if (const std::int64_t tasks = distributed::find_launch().unused_tasks; tasks > 0) {
    say(
        text("Slurm has granted {} tasks, but this is one process. To use them all, start it with "
             "mpirun",
             tasks));
  }
  if (const int idle = distributed::idle_cores(); idle > 0 && settings.device.is_cpu()) {
    say(
        text("The ranks are pinned, and leave {} of this host's cores idle. To use them: mpirun "
             "--bind-to none",
             idle));
  }
}

bool is_leader() { return leads; }

void say(const std::string& line) {
  if (leads) std::cerr << line + '\n';
}

}  // namespace wick::cli
