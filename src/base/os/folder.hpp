// What listing a folder, and replacing its files in one step, take beyond std::filesystem.
#pragma once

#include <wick/api.hpp>

#include <string>
#include <system_error>
#include <vector>

namespace wick::os {

/// The names in a folder. If it cannot be read, there are none, and `error` says why.
std::vector<std::string> names_in_folder(const std::string& path, std::error_code& error);

/// Atomically gives each of two folders the other's name. Returns false, and changes nothing, if
/// the system or the file system cannot.
bool exchange_folders(const std::string& first, const std::string& second);

/// Asks that a file's bytes, or a folder's names, outlast a power cut.
void flush_path(const std::string& path);

/// Whether a path without symbolic links is in a Hugging Face cache.
bool is_in_hub_cache(const std::string& real_folder);

/// An advisory lock on a folder, which ends with its process. It stays with the folder through an
/// exchange.
class FolderLock : detail::Pinned {
 public:
  /// Waits until it has the lock of whichever folder is then at `path`, or is cancelled.
  explicit FolderLock(const std::string& path);
  ~FolderLock();

  /// False if the system has no such locks.
  [[nodiscard]] bool is_held() const { return descriptor_ >= 0; }

 private:
  int descriptor_ = -1;
};

}  // namespace wick::os
