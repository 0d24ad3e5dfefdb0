// The processors and the memory that Linux allows this process.
#include <sched.h>
#include <sys/auxv.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <set>
#include <thread>

#include "base/for_models.hpp"
#include "base/os/control_groups.hpp"
#include "base/os/process.hpp"

namespace wick::os {
namespace {

/// A process of 0 stands for the calling thread.
std::vector<int> affinity_of(pid_t process) {
  cpu_set_t allowed;
  std::vector<int> numbers;
  if (sched_getaffinity(process, sizeof allowed, &allowed) != 0) return numbers;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) numbers.push_back(cpu);
  }
  return numbers;
}

}  // namespace

int cores_among(const std::vector<int>& cpus, const std::string& root) {
  // The threads of one core have the same list of siblings. A CPU with none counts as a core.
  std::set<std::string> cores;
  for (const int cpu : cpus) {
    std::string siblings = std::to_string(cpu);
    std::string path = root + "/sys/devices/system/cpu/cpu";
    path.append(siblings).append("/topology/thread_siblings_list");
    std::ifstream(path) >> siblings;
    cores.insert(siblings);
  }
  return static_cast<int>(cores.size());
}

int usable_cores() {
  const std::vector<int> cpus = affinity_of(0);
  const std::int64_t cores =
      cpus.empty() ? std::max(1U, std::thread::hardware_concurrency()) : cores_among(cpus, "");
  return static_cast<int>(std::min(cores, cpu_quota("").value_or(cores)));
}

std::vector<int> allowed_cpus(bool of_parent) {
  return affinity_of(of_parent ? getppid() : getpid());
}

std::int64_t second_level_cache() {
#ifdef __GLIBC__
  return std::max<std::int64_t>(sysconf(_SC_LEVEL2_CACHE_SIZE), 0);
#else
  std::int64_t kilobytes = 0;
  std::ifstream("/sys/devices/system/cpu/cpu0/cache/index2/size") >> kilobytes;
  return kilobytes * 1024;
#endif
}

WICK_FOR_MODELS std::int64_t usable_memory() {
  const std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * page_size();
  return std::min(bytes, memory_quota().value_or(bytes));
}

bool has_arm_dot_products() {
#if defined(__aarch64__)
  // This is HWCAP_ASIMDDP, which older C libraries do not name.
  constexpr unsigned long kDotProducts = 1UL << 20U;
  return (getauxval(AT_HWCAP) & kDotProducts) != 0;
#else
  return false;
#endif
}

}  // namespace wick::os
