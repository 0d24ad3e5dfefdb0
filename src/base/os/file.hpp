// The operating system's files. Each failure is an `Error` that names the path and the cause.
#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <string>

namespace wick::os {

/// A regular file, open for reading.
class InputFile : detail::Pinned {
 public:
  explicit InputFile(std::string path);
  ~InputFile();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::int64_t size() const { return size_; }

  /// Reads exactly `bytes`.
  void read_at(std::int64_t offset, void* buffer, std::int64_t bytes) const;

  /// Maps the whole file, copy-on-write. `unmap_pages` ends the mapping, which outlives this
  /// object.
  [[nodiscard]] void* map() const;

 private:
  std::string path_;
  int descriptor_;
  std::int64_t size_ = 0;
};

/// Writes beside `path`, and takes its place only at `commit`, so the old file is never half gone.
class AtomicFile : detail::Pinned {
 public:
  explicit AtomicFile(std::string path);
  ~AtomicFile();

  void write(const void* data, std::int64_t bytes);
  void commit();

 private:
  std::string path_;
  std::string temporary_;
  int descriptor_ = -1;
};

}  // namespace wick::os
