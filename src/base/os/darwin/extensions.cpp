#include "base/os/posix/extensions.hpp"

#include <fcntl.h>
#include <pwd.h>
#include <sys/acl.h>
#include <unistd.h>

#include <cstdio>

namespace wick::os {

// macOS on Arm has no huge pages, and no files without a name.
void ask_for_huge_pages(void* /*pages*/, std::int64_t /*bytes*/) {}

int open_unnamed(const std::string& /*folder*/) { return -1; }

bool name_if_unnamed(int /*descriptor*/, const std::string& /*path*/) { return true; }

void copy_access_list(const std::string& path, int descriptor) {
  acl_t list = acl_get_file(path.c_str(), ACL_TYPE_EXTENDED);
  if (list == nullptr) return;
  acl_set_fd_np(descriptor, list, ACL_TYPE_EXTENDED);
  acl_free(list);
}

bool flush_to_disk(int descriptor) {
  // Here fsync leaves the bytes in the drive's cache, but some file systems have nothing better.
  return fcntl(descriptor, F_FULLFSYNC) == 0 || fsync(descriptor) == 0;
}

bool exchange_names(const std::string& first, const std::string& second) {
  return renamex_np(first.c_str(), second.c_str(), RENAME_SWAP) == 0;
}

std::string account_home() {
  std::string buffer(16 << 10, '\0');
  passwd account{};
  passwd* found = nullptr;
  getpwuid_r(getuid(), &account, buffer.data(), buffer.size(), &found);
  return found != nullptr ? found->pw_dir : "";
}

}  // namespace wick::os
