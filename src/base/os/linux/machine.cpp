// The processors and the memory that Linux allows this process.
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <thread>

#include "base/os/control_groups.hpp"
#include "base/os/process.hpp"

namespace wick::os {

int usable_cpus() {
  cpu_set_t allowed;
  const std::int64_t cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                ? CPU_COUNT(&allowed)
                                : std::max(1U, std::thread::hardware_concurrency());
  return static_cast<int>(std::min(cpus, cpu_quota("").value_or(cpus)));
}

std::vector<int> allowed_cpus(bool of_parent) {
  cpu_set_t allowed;
  std::vector<int> numbers;
  if (sched_getaffinity(of_parent ? getppid() : getpid(), sizeof allowed, &allowed) != 0)
    return numbers;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) numbers.push_back(cpu);
  }
  return numbers;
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

std::int64_t usable_memory() {
  const std::int64_t bytes = sysconf(_SC_PHYS_PAGES) * page_size();
  return std::min(bytes, memory_quota().value_or(bytes));
}

}  // namespace wick::os
