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

  /// Returns the number of bytes read, which is short only at the end of the file.
  int64_t read(std::span<std::byte> buffer);

  /// An upper bound on the uncompressed size, against which a header's claims are checked.
  [[nodiscard]] int64_t size_limit() const;

 private:
  int64_t read_stored(std::span<std::byte> buffer);

  os::InputFile file_;
  int64_t position_ = 0;
  std::optional<Inflater> gzip_;
};

}  // namespace wick
