#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <string>

namespace wick::os {

/// A file that is written in place, and that other processes may open too. It is created if it is
/// missing, and keeps its contents otherwise. Each failure is an `Error` that names the path.
class SharedFile : detail::Pinned {
 public:
  explicit SharedFile(std::string path);
  ~SharedFile();

  /// Takes the lock that Python's filelock takes, until this object or its process ends. It never
  /// waits. After a failure, open the file anew, because its holder may remove it.
  [[nodiscard]] bool try_lock() const;

  void write_at(std::int64_t offset, const void* data, std::int64_t bytes) const;
  /// Makes what was written outlast a power cut.
  void flush() const;

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace wick::os
