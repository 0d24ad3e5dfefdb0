#include "base/os/resident.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>

namespace wick::os {

std::int64_t resident_bytes() {
  static const int kFile = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  std::array<char, 128> line{};
  if (pread(kFile, line.data(), line.size() - 1, 0) <= 0) return 0;
  const char* second = std::strchr(line.data(), ' ');
  return second != nullptr ? std::strtoll(second, nullptr, 10) * sysconf(_SC_PAGESIZE) : 0;
}

void trim_heap() {
  // Other C libraries give freed pages back by themselves.
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

}  // namespace wick::os
