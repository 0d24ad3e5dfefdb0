#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/os/file.hpp"
#include "io/inflater.hpp"

namespace wick {

/// Reads a file from start to end, and unpacks it if it is gzipped, whatever its name.
class FileStream : detail::Pinned {
 public:
  explicit FileStream(const std::string& path);

  /// The bytes read: fewer than asked for only at the end.
  int64_t read(std::span<std::byte> buffer);

  /// The most that the whole stream can hold, so that a false header is not believed.
  [[nodiscard]] int64_t size_limit() const;

 private:
  int64_t read_stored(std::span<std::byte> buffer);

  os::InputFile file_;
  int64_t position_ = 0;
  std::optional<Inflater> gzip_;
};

}  // namespace wick
