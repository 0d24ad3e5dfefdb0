// What the environment says about the launcher that started this process.
#pragma once

#include <wick/device.hpp>

#include <cstdint>
#include <optional>
#include <string>

namespace wick::distributed {

struct Launch {
  /// The variable which shows that several tasks were started, such as "PMI_SIZE=2".
  std::optional<std::string> several;
  /// Whether the launcher speaks to MPI, and has not said that this task is its only one.
  bool offers_mpi = false;
  /// The tasks that Slurm has granted a batch script which runs this process by itself, or 0.
  std::int64_t unused_tasks = 0;
};

Launch find_launch();

/// The error for tasks that would each work alone. `cause` says why they cannot meet.
[[noreturn]] void fail_isolated_tasks(const Launch& launch, const std::string& cause);

/// The ranks on a host take the GPUs from `first` on. A launcher that assigns the GPUs itself makes
/// only one visible to each rank.
inline Device gpu_of_rank(Device first, int local_rank, int visible_gpus) {
  return visible_gpus == 1 ? first : Device::cuda(first.index() + local_rank);
}

}  // namespace wick::distributed
