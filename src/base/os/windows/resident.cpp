#include "base/os/resident.hpp"

#include <malloc.h>
#include <windows.h>
// This needs windows.h first.
#include <psapi.h>

namespace wick::os {

std::int64_t resident_bytes() {
  PROCESS_MEMORY_COUNTERS counters{};
  if (!K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters)) return 0;
  return static_cast<std::int64_t>(counters.WorkingSetSize);
}

void trim_heap() { _heapmin(); }

}  // namespace wick::os
