#pragma once

#include <zlib.h>

#include <span>
#include <string>
#include <vector>

#include "base/os/file.hpp"
#include "base/sizes.hpp"

namespace wick {

/// Reads a file from start to end, and unpacks it if it is gzipped, whatever its name.
class FileStream : detail::Pinned {
 public:
  explicit FileStream(const std::string& path);
  ~FileStream();

  /// The bytes read: fewer than asked for only at the end.
  int64_t read(std::span<std::byte> buffer);

  /// The most that the whole stream can hold, so that a false header is not believed.
  [[nodiscard]] int64_t size_limit() const;

 private:
  int64_t read_stored(std::span<std::byte> buffer);
  int64_t unpack(std::span<std::byte> buffer);

  os::InputFile file_;
  int64_t position_ = 0;
  bool gzipped_ = false;
  bool between_members_ = false;
  z_stream zlib_{};
  std::vector<std::byte> packed_;
};

}  // namespace wick
