// The processors and the memory that Windows allows this process.
#include <windows.h>

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

#include "base/for_models.hpp"
#include "base/os/process.hpp"

namespace wick::os {
namespace {

using MachinePart = SYSTEM_LOGICAL_PROCESSOR_INFORMATION;

/// The cores and the caches. It is empty if the system does not say.
std::vector<MachinePart> machine_parts() {
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<MachinePart> parts(bytes / sizeof(MachinePart));
  if (!GetLogicalProcessorInformation(parts.data(), &bytes)) parts.clear();
  return parts;
}

DWORD_PTR affinity_mask() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  return allowed;
}

}  // namespace

int usable_cores() {
  const DWORD_PTR allowed = affinity_mask();
  const auto cores = std::ranges::count_if(machine_parts(), [&](const MachinePart& part) {
    return part.Relationship == RelationProcessorCore && (part.ProcessorMask & allowed) != 0;
  });
  return cores > 0 ? static_cast<int>(cores)
                   : std::max<int>(std::thread::hardware_concurrency(), 1);
}

// This covers the process's own group of up to 64 processors.
std::vector<int> allowed_cpus(bool /*of_parent*/) {
  DWORD_PTR allowed = affinity_mask();
  std::vector<int> numbers;
  for (int cpu = 0; allowed != 0; ++cpu, allowed >>= 1U) {
    if ((allowed & 1U) != 0) numbers.push_back(cpu);
  }
  return numbers;
}

std::int64_t second_level_cache() {
  const std::vector<MachinePart> parts = machine_parts();
  const auto cache = std::ranges::find_if(parts, [](const MachinePart& part) {
    return part.Relationship == RelationCache && part.Cache.Level == 2;
  });
  return cache != parts.end() ? cache->Cache.Size : 0;
}

WICK_FOR_MODELS std::int64_t usable_memory() {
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

// Wick is built for Windows only on x86-64.
bool has_arm_dot_products() { return false; }

}  // namespace wick::os
