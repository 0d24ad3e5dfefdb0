#include "train/ranks.hpp"

#include <wick/distributed.hpp>
#include <wick/runtime.hpp>

#include <iostream>

#include "base/text.hpp"
#include "distributed/world.hpp"

namespace wick::cli {
namespace {

bool leads = true;

}  // namespace

void join_ranks(TrainSettings& settings) {
  distributed::init_process_group({.share_cores = settings.share_cores});
  leads = distributed::get_rank() == 0;
  const auto local_rank = static_cast<int>(distributed::get_local_rank());
  if (settings.device.is_cuda() && local_rank > 0)
    settings.device = Device::cuda(settings.device.index() + local_rank);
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
