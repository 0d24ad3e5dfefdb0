#pragma once

#include <wick/api.hpp>

#include <string>

namespace wick::cli {

/// An exclusive lock among processes, which ends with this object or with its process, however that
/// ends. The file is made for it, and removed afterwards.
class LockFile : detail::Pinned {
 public:
  /// Never waits.
  explicit LockFile(std::string path);
  ~LockFile();

  /// False if another process has the lock.
  [[nodiscard]] bool is_held() const { return descriptor_ >= 0; }

 private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace wick::cli
