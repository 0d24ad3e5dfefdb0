// The processors and the memory of a Mac. macOS has neither affinity nor quotas.
#include <sys/sysctl.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "base/for_models.hpp"
#include "base/os/process.hpp"

namespace wick::os {
namespace {

/// Returns 0 if there is no such setting. One of 32 bits fills the low half.
std::int64_t system_number(const char* name) {
  std::int64_t number = 0;
  std::size_t bytes = sizeof number;
  return sysctlbyname(name, &number, &bytes, nullptr, 0) == 0 ? number : 0;
}

int all_cpus() { return std::max(static_cast<int>(system_number("hw.logicalcpu")), 1); }

}  // namespace

int usable_cores() {
  // A parallel loop waits for its slowest thread, so the efficiency cores are left out.
  const std::int64_t performance_cores = system_number("hw.perflevel0.physicalcpu");
  return std::max(
      static_cast<int>(performance_cores > 0 ? performance_cores : system_number("hw.physicalcpu")),
      1);
}

std::vector<int> allowed_cpus(bool /*of_parent*/) {
  std::vector<int> numbers(all_cpus());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::int64_t second_level_cache() {
  const std::int64_t sharers = system_number("hw.perflevel0.cpusperl2");
  return sharers > 0 ? system_number("hw.perflevel0.l2cachesize") / sharers : 0;
}

WICK_FOR_MODELS std::int64_t usable_memory() { return system_number("hw.memsize"); }

bool has_arm_dot_products() { return system_number("hw.optional.arm.FEAT_DotProd") != 0; }

}  // namespace wick::os
