#include "base/os/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tuple>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "base/os/posix/extensions.hpp"
#include "base/os/process.hpp"
#include "base/os/shared_file.hpp"
#include "base/os/write_target.hpp"

namespace wick::os {
namespace {

[[noreturn]] void fail_io(const char* action, const std::string& path) {
  const int code = errno;
  fail(ErrorKind::Io, "cannot {} {}: {}", action, path, std::generic_category().message(code));
}

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1) + '.'; }

/// Gives a new file the owner and the permissions of the one at `path`, as far as this user may.
void copy_permissions(const std::string& path, int descriptor) {
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return;
  if (fchown(descriptor, old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(descriptor, static_cast<uid_t>(-1), old.st_gid);
  fchmod(descriptor, old.st_mode & 0777U);
  copy_access_list(path, descriptor);
}

void write_all(int descriptor, const std::string& path, const void* data, std::int64_t bytes) {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t count = ::write(descriptor, static_cast<const char*>(data) + done, bytes - done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_io("write", path);
    done += count;
  }
}

}  // namespace

WICK_FOR_MODELS InputFile::InputFile(std::string path)
    // Without O_NONBLOCK, opening a pipe would hang before it could be refused.
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_io("open", path_);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(ErrorKind::Io, "cannot read {}: it is not a regular file", path_);
  }
  size_ = status.st_size;
}

WICK_FOR_MODELS InputFile::~InputFile() { close(descriptor_); }

WICK_FOR_MODELS void InputFile::read_at(std::int64_t offset, void* buffer,
                                        std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(buffer) + done, bytes - done, offset + done);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_io("read", path_);
    if (count == 0) {
      fail(ErrorKind::Format, "{} is cut off: it ends before byte {}", path_, offset + bytes);
    }
    done += count;
  }
}

void* InputFile::map() const {
  // Linux would otherwise reserve memory for a copy of every page, and so refuse a larger file.
  void* pages =
      mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor_, 0);
  if (pages == MAP_FAILED) fail_io("map", path_);
  return pages;
}

WICK_FOR_MODELS SharedFile::SharedFile(std::string path)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_io("write", path_);
}

WICK_FOR_MODELS SharedFile::~SharedFile() { close(descriptor_); }

WICK_FOR_MODELS bool SharedFile::try_lock() const {
  // Any other failure means a file system with no locks, which should still be usable.
  if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0) return errno != EWOULDBLOCK;
  // A lock on a file that its last holder has removed would keep nobody out.
  struct stat status{};
  return fstat(descriptor_, &status) != 0 || status.st_nlink > 0;
}

WICK_FOR_MODELS void SharedFile::write_at(std::int64_t offset, const void* data,
                                          std::int64_t bytes) const {
  if (lseek(descriptor_, offset, SEEK_SET) < 0) fail_io("write", path_);
  write_all(descriptor_, path_, data, bytes);
}

WICK_FOR_MODELS void SharedFile::flush() const {
  if (!flush_to_disk(descriptor_)) fail_io("write", path_);
}

std::optional<std::string> why_not_replaceable(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT) return std::nullopt;
    return std::generic_category().message(errno);
  }
  if (!S_ISREG(status.st_mode)) return "it is not a regular file";
  // The system would let root write any file, so the mode counts too.
  if ((status.st_mode & 0222U) == 0 || faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0)
    return "it is read-only";
  return std::nullopt;
}

WICK_FOR_MODELS AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  path_ = write_target(path_);
  temporary_ = text("{}wick-{:016x}.tmp", folder_of(path_), random_seed());
  // A file with no name is gone with its process, even a killed one.
  descriptor_ = open_unnamed(folder_of(path_));
  if (descriptor_ < 0)
    descriptor_ = open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_io("write", path_);
  copy_permissions(path_, descriptor_);
}

WICK_FOR_MODELS AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

WICK_FOR_MODELS void AtomicFile::write(const void* data, std::int64_t bytes) {
  write_all(descriptor_, path_, data, bytes);
}

WICK_FOR_MODELS void AtomicFile::commit() {
  if (!flush_to_disk(descriptor_)) fail_io("write", path_);
  if (!name_if_unnamed(descriptor_, temporary_)) fail_io("write", path_);
  if (rename(temporary_.c_str(), path_.c_str()) != 0) fail_io("replace", path_);
  temporary_.clear();
  // The new name outlasts a power cut only once its folder is on disk too.
  const int folder = open(folder_of(path_).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

}  // namespace wick::os
