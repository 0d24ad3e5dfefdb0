// Joining and leaving a job, and sharing a host's cores.
#include <wick/distributed.hpp>
#include <wick/runtime.hpp>

#include <algorithm>

#include "base/os/process.hpp"
#include "distributed/group.hpp"
#include "distributed/launcher.hpp"
#include "distributed/world.hpp"

namespace wick::distributed {
namespace {

struct World {
  std::mutex mutex;
  std::shared_ptr<Group> group;
  int idle_cores = 0;
  /// Whether `init_process_group` has ever succeeded.
  bool has_started = false;
};

// Never destroyed: the group's thread may outlive `main`.
World& world() {
  static auto* const instance = new World;
  return *instance;
}

struct CoreClaim {
  static constexpr int kMaxCpus = 1024;

  int host;
  std::array<bool, kMaxCpus> allowed;
};

struct CoreShare {
  int threads;
  int idle;
};

/// Each CPU is divided equally among the ranks whose affinity masks include it.
CoreShare share_of_cores(Group& group) {
  CoreClaim own{group.place().host, {}};
  for (const int cpu : os::allowed_cpus()) own.allowed.at(cpu) = true;
  std::vector<CoreClaim> claims(group.place().size);
  group.network().all_gather(claims.data(), &own, sizeof own);
  std::erase_if(claims, [&](const CoreClaim& claim) { return claim.host != own.host; });
  const auto ranks_on = [&](int cpu) {
    return std::ranges::count_if(claims,
                                 [&](const CoreClaim& claim) { return claim.allowed.at(cpu); });
  };
  double share = 0;
  for (const int cpu : os::allowed_cpus()) share += 1 / static_cast<double>(ranks_on(cpu));
  // The launcher's own affinity mask has all the CPUs that the job may use.
  const std::vector<int> of_the_job = os::allowed_cpus(true);
  const int64_t claimed = std::ranges::count_if(of_the_job, ranks_on);
  const int64_t usable =
      std::min<int64_t>(std::ssize(of_the_job), os::cpu_quota("").value_or(INT64_MAX));
  if (usable > 0)
    share = std::min(share, static_cast<double>(usable) / static_cast<double>(claims.size()));
  return {std::max(1, static_cast<int>(share + 1e-6)),
          static_cast<int>(std::max<int64_t>(usable - claimed, 0))};
}

/// Returns null for a process that was launched alone.
std::shared_ptr<Group> join_launched(double timeout_seconds) {
  const Launch launch = find_launch();
  if (!launch.offers_mpi) {
    if (launch.several) fail_isolated_tasks(launch, "their launcher does not speak to MPI");
    return nullptr;
  }
  if (!launch.several && !Group::has_plugin()) return nullptr;
  std::shared_ptr<Group> group = Group::join(timeout_seconds);
  if (launch.several && group->place().size == 1) {
    group->post([&] { group->leave(); }).get();
    fail_isolated_tasks(launch, "MPI sees only this one");
  }
  return group;
}

kernel::Network::Place own_place() {
  const std::shared_ptr<Group> group = current_group();
  return group ? group->place() : kernel::Network::Place();
}

}  // namespace

std::shared_ptr<Group> current_group() {
  const std::scoped_lock lock(world().mutex);
  return world().group;
}

std::shared_ptr<Group> group_for_call() {
  const std::scoped_lock lock(world().mutex);
  if (!world().has_started) {
    if (const Launch launch = find_launch(); launch.several) {
      fail(ErrorKind::Value,
           "{} says that this is one of several tasks: call init_process_group first",
           *launch.several);
    }
  }
  return world().group;
}

void abandon_call(const std::exception& error) noexcept try {
  const std::shared_ptr<Group> group = current_group();
  if (!group) return;
  // Nothing waits for it, so a cancelled rank is not held up by a slow one.
  (void)group->post([&own = *group, call = text("a call that has failed ({})", error.what())] {
    own.agree_on(call);
  });
} catch (const std::exception&) {
  // The group has ended, or memory has run out. The caller has an error to report already.
  return;
}

void init_process_group(const InitOptions& options) {
  const Op op("init_process_group");
  if (!(options.timeout_seconds > 0))
    fail(ErrorKind::Value, "timeout_seconds must be positive, not {}", options.timeout_seconds);
  const std::scoped_lock lock(world().mutex);
  if (world().group) fail(ErrorKind::Value, "this process has joined its group already");
  world().group = join_launched(options.timeout_seconds);
  world().has_started = true;
  if (!world().group) return;
  Group& group = *world().group;
  CoreShare share{};
  group.post([&] { share = share_of_cores(group); }).get();
  world().idle_cores = share.idle;
  if (options.share_cores && !os::environment("WICK_NUM_THREADS"))
    set_num_threads(std::min(get_num_threads(), share.threads));
}

void destroy_process_group() {
  const Op op("destroy_process_group");
  const std::shared_ptr<Group> group = current_group();
  if (!group) return;
  group
      ->post([&] {
        group->agree_on("destroy_process_group");
        group->leave();
      })
      .get();
  const std::scoped_lock lock(world().mutex);
  world().group = nullptr;
}

std::int64_t get_rank() { return own_place().rank; }
std::int64_t get_world_size() { return own_place().size; }
std::int64_t get_local_rank() { return own_place().local_rank; }

Device get_local_gpu(Device first) {
  const Op op("get_local_gpu");
  if (!first.is_cuda()) fail(ErrorKind::Device, "first must be a CUDA device, not {}", first);
  return gpu_of_rank(first, static_cast<int>(get_local_rank()), cuda::device_count());
}

IdleResources get_idle_resources() {
  const std::scoped_lock lock(world().mutex);
  return {.tasks = find_launch().unused_tasks, .cores = world().idle_cores};
}

}  // namespace wick::distributed
