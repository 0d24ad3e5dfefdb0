// Reads a model from the caller's `FileSystem`. Each file is read whole and from its start, which
// is all that a compressed archive can do quickly, and one file at a time is held in memory.
#include <wick/io.hpp>

#include <algorithm>
#include <new>

#include "base/fail.hpp"
#include "base/thread_state.hpp"
#include "io/lazy_tensor.hpp"
#include "models/hub/file_source.hpp"
#include "models/hub/shard_index.hpp"

namespace wick::models {
namespace {

/// Drops the empty and "." parts of a path, and refuses one that could lead out of the root.
std::string clean_path(std::string_view path) {
  if (path.find('\0') != std::string_view::npos)
    fail(ErrorKind::Value, "a path in a file system cannot have a zero byte");
  std::string clean;
  for (std::string_view rest = path; !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    if (part == ".." || path.starts_with('/')) {
      fail(ErrorKind::Value,
           R"("{}" is not a path in the file system, which has no ".." and no leading slash)",
           path);
    }
    if (!part.empty() && part != ".") clean.append(clean.empty() ? "" : "/").append(part);
  }
  return clean.empty() ? "." : clean;
}

class FileSystemSource final : public FileSource {
 public:
  explicit FileSystemSource(const FileSystem& files) : files_(files) {}

  std::string join(std::string_view folder, std::string_view file) const override {
    return clean_path(text("{}/{}", clean_path(folder), clean_path(file)));
  }

  bool has(const std::string& path) const override { return files_.size(path).has_value(); }

  std::string contents(const std::string& path, std::int64_t limit,
                       std::string_view kind) const override {
    const std::int64_t size = size_of_file(path);
    check_limit(path, size, limit, kind);
    std::string bytes(size, ' ');
    files_.read(path, std::as_writable_bytes(std::span(bytes)));
    return bytes;
  }

  StateDict tensors(const std::string& path, Device device) const override {
    return path.ends_with(kIndexSuffix) ? load_shards(path, device) : load_file(path, device);
  }

 private:
  [[nodiscard]] std::int64_t size_of_file(const std::string& path) const {
    const std::optional<std::int64_t> size = files_.size(path);
    if (!size) fail(ErrorKind::Io, "the file system has no {}", path);
    if (*size < 0) fail(ErrorKind::Value, "the file system says that {} has {} bytes", path, *size);
    return *size;
  }

  [[nodiscard]] StateDict load_file(const std::string& path, Device device) const {
    check_cancellation();
    const auto size = static_cast<std::size_t>(size_of_file(path));
    // The buffer is not cleared, so a size that an archive merely claims takes no physical memory.
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    const std::unique_ptr<std::byte[]> buffer(new (std::nothrow) std::byte[size]);
    if (!buffer) fail(ErrorKind::Memory, "there is no memory for the {} bytes of {}", size, path);
    files_.read(path, {buffer.get(), size});
    try {
      StateDict state = load_bytes({buffer.get(), size}, {device});
      files::refuse_skipped_weights(state.source, state.skipped);
      state.source = path;
      return state;
    } catch (const Error& error) {
      // `load_bytes` does not know the file's name.
      throw Error(error.kind(), text("{}: {}", path, error.what()));
    }
  }

  /// Gives the tensors in the order in which `load` does.
  [[nodiscard]] StateDict load_shards(const std::string& index, Device device) const {
    const std::string folder = index.substr(0, index.rfind('/') + 1);
    StateDict all;
    all.source = index;
    for (const auto& [file, names] : tensors_by_shard(json(index))) {
      const StateDict shard = load_file(folder + file, device);
      for (const std::string& name : names) {
        if (shard.contains(name)) continue;
        fail(ErrorKind::Format, R"({} puts "{}" in {}, which has no such tensor)", index, name,
             shard.source);
      }
      for (const auto& [name, tensor] : shard) {
        if (names.contains(name)) all.set(name, tensor);
      }
      all.metadata.insert(shard.metadata.begin(), shard.metadata.end());
    }
    return all;
  }

  const FileSystem& files_;
};

}  // namespace

std::unique_ptr<const FileSource> file_system_source(const FileSystem& files) {
  return std::make_unique<FileSystemSource>(files);
}

}  // namespace wick::models
