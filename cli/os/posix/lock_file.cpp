#include "os/lock_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "format.hpp"

namespace wick::cli {
namespace {

bool has_lost_its_name(int descriptor, const std::string& path) {
  struct stat opened{};
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return errno == ENOENT;
  return fstat(descriptor, &opened) == 0 && opened.st_ino != named.st_ino;
}

}  // namespace

LockFile::LockFile(std::string path) : path_(std::move(path)) {
  while (descriptor_ < 0) {
    // NFS locks only a file that is open for writing.
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (descriptor_ < 0)
      fail(ErrorKind::Io, "cannot write {}: {}", path_, std::generic_category().message(errno));
    // Any other failure means a file system with no locks, which should still be usable.
    const bool taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    // The last holder may have removed the file between the two calls above.
    if (taken || has_lost_its_name(descriptor_, path_)) close(std::exchange(descriptor_, -1));
    if (taken) return;
  }
}

LockFile::~LockFile() {
  if (!is_held()) return;
  unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace wick::cli
