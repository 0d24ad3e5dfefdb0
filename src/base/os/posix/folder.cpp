#include "base/os/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <memory>
#include <new>
#include <string_view>
#include <thread>

#include "base/for_models.hpp"
#include "base/os/posix/extensions.hpp"
#include "base/thread_state.hpp"

namespace wick::os {
namespace {

bool is_still_at(int descriptor, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

WICK_FOR_MODELS bool exchange_folders(const std::string& first, const std::string& second) {
  return exchange_names(first, second);
}

WICK_FOR_MODELS std::vector<std::string> names_in_folder(const std::string& path,
                                                         std::error_code& error) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder && errno == ENOMEM) throw std::bad_alloc();
  error.assign(folder ? 0 : errno, std::generic_category());
  std::vector<std::string> names;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream.
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

WICK_FOR_MODELS void flush_path(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  flush_to_disk(descriptor);
  close(descriptor);
}

WICK_FOR_MODELS FolderLock::FolderLock(const std::string& path) {
  for (;; check_cancellation()) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return;
    const int failure = flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (failure == 0 && is_still_at(descriptor, path)) {
      descriptor_ = descriptor;
      return;
    }
    close(descriptor);
    if (failure != 0 && failure != EWOULDBLOCK) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

WICK_FOR_MODELS FolderLock::~FolderLock() {
  if (!is_held()) return;
  // A forked child shares the descriptor, so closing it alone might not end the lock.
  flock(descriptor_, LOCK_UN);
  close(descriptor_);
}

}  // namespace wick::os
