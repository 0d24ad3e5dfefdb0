// Windows can neither exchange nor lock folders, and `AtomicFile` has flushed each file.
#include "base/os/folder.hpp"

namespace wick::os {

bool exchange_folders(const std::string& /*first*/, const std::string& /*second*/) { return false; }

void flush_path(const std::string& /*path*/) {}

FolderLock::FolderLock(const std::string& /*path*/) {}

FolderLock::~FolderLock() = default;

}  // namespace wick::os
