#include "base/os/posix/extensions.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>

namespace wick::os {
namespace {

constexpr const char* kDescriptors = "/proc/self/fd";

}  // namespace

void ask_for_huge_pages(void* pages, std::int64_t bytes) { madvise(pages, bytes, MADV_HUGEPAGE); }

int open_unnamed(const std::string& folder) {
  // Naming the file later needs /proc.
  if (access(kDescriptors, X_OK) != 0) return -1;
  return open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
}

bool name_if_unnamed(int descriptor, const std::string& path) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0 || status.st_nlink != 0) return true;
  const std::string unnamed = std::string(kDescriptors) + '/' + std::to_string(descriptor);
  return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void copy_access_list(const std::string& path, int descriptor) {
  // With an access control list, the mode alone would give its widest rights to the whole group.
  constexpr const char* kAcl = "system.posix_acl_access";
  std::array<char, 4096> acl{};  // 511 entries
  const ssize_t size = getxattr(path.c_str(), kAcl, acl.data(), acl.size());
  if (size > 0) fsetxattr(descriptor, kAcl, acl.data(), size, 0);
}

bool flush_to_disk(int descriptor) { return fsync(descriptor) == 0; }

bool exchange_names(const std::string& first, const std::string& second) {
  // Neither musl nor an old glibc has renameat2, or this name for its flag RENAME_EXCHANGE.
  constexpr unsigned kExchange = 2;
  return syscall(SYS_renameat2, AT_FDCWD, first.c_str(), AT_FDCWD, second.c_str(), kExchange) == 0;
}

// glibc's getpwuid_r loads shared libraries, which a static program cannot rely on.
std::string account_home() {
  std::ifstream accounts("/etc/passwd");
  for (std::string line; std::getline(accounts, line);) {
    // The fields are the name, password, user id, group id, comment, home and shell.
    std::array<std::string, 6> fields;
    std::istringstream rest(line);
    for (std::string& field : fields) std::getline(rest, field, ':');
    if (fields[2] == std::to_string(getuid())) return fields[5];
  }
  return {};
}

}  // namespace wick::os
