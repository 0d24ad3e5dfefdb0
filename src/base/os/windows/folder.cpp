// Windows can neither exchange nor lock folders, and `AtomicFile` has flushed each file.
#include "base/os/folder.hpp"

#include <filesystem>

namespace wick::os {

std::vector<std::string> names_in_folder(const std::string& path, std::error_code& error) {
  std::vector<std::string> names;
  for (std::filesystem::directory_iterator entry(path, error), end; entry != end;
       entry.increment(error))
    names.push_back(entry->path().filename().string());
  return names;
}

bool exchange_folders(const std::string& /*first*/, const std::string& /*second*/) { return false; }

void flush_path(const std::string& /*path*/) {}

FolderLock::FolderLock(const std::string& /*path*/) {}

FolderLock::~FolderLock() = default;

}  // namespace wick::os
