// The bytes that tensors are read from.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/os/file.hpp"
#include "base/sizes.hpp"

namespace wick::files {

/// A file, or bytes in memory. Reading past its end is an error.
class Source : detail::Pinned {
 public:
  Source(const std::string& path, bool mmap);
  /// The bytes must outlive this.
  Source(std::string name, std::span<const std::byte> bytes);
  Source(std::string name, std::string bytes);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] bool is_file() const { return file_.has_value(); }
  /// The whole file, or null.
  [[nodiscard]] const std::shared_ptr<std::byte>& mapping() const { return mapping_; }

  void check_range(std::uint64_t offset, std::uint64_t count) const;
  void read(int64_t offset, std::span<std::byte> to) const;
  [[nodiscard]] std::string read(int64_t offset, int64_t count) const;

 private:
  std::string name_;
  std::optional<os::InputFile> file_;
  std::shared_ptr<std::byte> mapping_;
  std::string owned_;
  std::span<const std::byte> memory_;
  int64_t size_;
};

using SharedSource = std::shared_ptr<const Source>;

/// A byte range of a source, such as an entry of a zip archive.
struct Extent {
  /// Reads from offset `skip`. A read that reaches the end also verifies the checksum.
  void read(int64_t skip, std::span<std::byte> to) const;
  [[nodiscard]] std::string read(int64_t skip, int64_t count) const;

  SharedSource source;
  int64_t offset;
  /// The uncompressed size.
  int64_t bytes;
  /// What errors call it.
  std::string name;
  /// The compressed size, if it is deflated.
  std::optional<int64_t> deflated_bytes = {};
  std::optional<std::uint32_t> crc = {};
};

using SharedExtent = std::shared_ptr<const Extent>;

/// Continues the CRC-32 `before` over `bytes`.
std::uint32_t checksum(std::span<const std::byte> bytes, std::uint32_t before = 0);

inline std::span<const std::byte> bytes_in(std::string_view text) {
  return std::as_bytes(std::span(text));
}

/// The little-endian number in up to 8 bytes.
inline std::uint64_t little_endian(std::string_view bytes) {
  std::uint64_t number = 0;
  if (!bytes.empty()) std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

inline void append_little_endian(std::string& to, std::uint64_t number, int width) {
  to.append(reinterpret_cast<const char*>(&number), width);
}

}  // namespace wick::files
