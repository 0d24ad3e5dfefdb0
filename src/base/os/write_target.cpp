#include "base/os/write_target.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include "base/fail.hpp"
#include "base/for_models.hpp"
#include "base/os/folder.hpp"

namespace wick::os {
namespace {

namespace fs = std::filesystem;

/// Linux's own limit for one path.
constexpr int kMaxLinks = 40;

[[noreturn]] void refuse(const std::string& path, const std::string& reason) {
  fail(ErrorKind::Io, "cannot write {}: {}", path, reason);
}

bool is_cached_repository(const fs::path& folder) {
  const std::string name = folder.filename().string();
  return name.starts_with("models--") || name.starts_with("datasets--") ||
         name.starts_with("spaces--") || name.starts_with("kernels--");
}

}  // namespace

// A cache can be anywhere, so it is known by its layout. Each repository has `snapshots`, `refs`
// and `blobs`, and a `blobs` beside the repositories is shared by them all.
WICK_FOR_MODELS bool is_in_hub_cache(const std::string& real_folder) {
  for (fs::path folder = real_folder; folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::path name = folder.filename();
    if (name != "blobs" && name != "snapshots" && name != "refs") continue;
    if (is_cached_repository(folder.parent_path())) return true;
    std::error_code ignored;
    if (name == "blobs" &&
        std::ranges::any_of(names_in_folder(folder.parent_path().string(), ignored),
                            is_cached_repository)) {
      return true;
    }
  }
  return false;
}

std::string write_target(const std::string& path) {
  std::error_code error;
  if (path.empty()) fail(ErrorKind::Io, "cannot write a file whose name is empty");
  if (fs::symlink_status(path, error).type() == fs::file_type::not_found) return path;
  if (const auto reason = why_not_replaceable(path)) refuse(path, *reason);
  fs::path file = path;
  for (int links = 0; links <= kMaxLinks; ++links) {
    const fs::path folder = fs::canonical(fs::path(".") / file.parent_path(), error);
    if (error == std::errc::not_enough_memory) throw std::bad_alloc();
    if (error) refuse(path, error.message());
    if (is_in_hub_cache(folder.string())) {
      refuse(path, text("that would change {} in the Hugging Face cache, which other programs "
                        "share. Choose another name",
                        (folder / file.filename()).string()));
    }
    // /dev/stdout leads through one of these to the file that a shell may be appending to.
    if (folder.string().starts_with("/proc/") || folder == "/dev/fd")
      refuse(path, "it stands for an open stream. Give the name of a file");
    const fs::path next = fs::read_symlink(file, error);
    if (error) return file.string();
    file = folder / next;
  }
  refuse(path, std::generic_category().message(ELOOP));
}

}  // namespace wick::os
