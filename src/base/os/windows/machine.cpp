// The processors and the memory that Windows allows this process.
#include <windows.h>

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

#include "base/os/process.hpp"

namespace wick::os {

int usable_cpus() {
  const auto allowed = static_cast<int>(allowed_cpus().size());
  return allowed > 0 ? allowed : std::max<int>(std::thread::hardware_concurrency(), 1);
}

// This covers the process's own group of up to 64 processors.
std::vector<int> allowed_cpus(bool /*of_parent*/) {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  std::vector<int> numbers;
  for (int cpu = 0; allowed != 0; ++cpu, allowed >>= 1U) {
    if ((allowed & 1U) != 0) numbers.push_back(cpu);
  }
  return numbers;
}

std::int64_t second_level_cache() {
  using Part = SYSTEM_LOGICAL_PROCESSOR_INFORMATION;
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<Part> parts(bytes / sizeof(Part));
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) return 0;
  const auto cache = std::ranges::find_if(parts, [](const Part& part) {
    return part.Relationship == RelationCache && part.Cache.Level == 2;
  });
  return cache != parts.end() ? cache->Cache.Size : 0;
}

std::int64_t usable_memory() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  GlobalMemoryStatusEx(&status);
  auto bytes = status.ullTotalPhys;
  // A container is a job object.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job, nullptr);
  const DWORD limits = job.BasicLimitInformation.LimitFlags;
  if ((limits & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) bytes = std::min(bytes, job.JobMemoryLimit);
  if ((limits & JOB_OBJECT_LIMIT_PROCESS_MEMORY) != 0)
    bytes = std::min(bytes, job.ProcessMemoryLimit);
  return static_cast<std::int64_t>(bytes);
}

}  // namespace wick::os
