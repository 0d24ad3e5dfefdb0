// Zip archives, as far as NumPy and PyTorch use them: stored or deflated, and zip64.
#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "io/source.hpp"

namespace wick::files {

namespace zip {

constexpr std::string_view kLocalHeader = "PK\3\4";
constexpr std::string_view kDirectoryHeader = "PK\1\2";
constexpr std::string_view kEnd = "PK\5\6";
constexpr std::string_view kEnd64 = "PK\6\6";
constexpr std::string_view kEnd64Locator = "PK\6\7";
constexpr int64_t kLocalHeaderBytes = 30;

/// The id of the zip64 extra field, and the sentinel that marks a value as stored in that field.
constexpr std::uint64_t kZip64ExtraField = 1;
constexpr std::uint64_t kZip64Sentinel = 0xffff'ffff;

}  // namespace zip

/// The entries, in the order of the central directory.
using ZipEntries = std::vector<SharedExtent>;

/// Checks that no entries overlap, and that none claims a size beyond deflate's maximum ratio.
ZipEntries read_zip_entries(const SharedSource& source);

/// Stores each entry as it is, aligned to 64 bytes so that it can be mapped.
class ZipWriter {
 public:
  explicit ZipWriter(const std::string& path) : file_(path) {}

  /// The entry holds the parts one after another.
  void add(const std::string& name, std::initializer_list<std::span<const std::byte>> parts);
  void commit();

 private:
  void write(std::span<const std::byte> bytes);

  os::AtomicFile file_;
  std::uint64_t position_ = 0;
  std::uint64_t count_ = 0;
  std::string directory_;
};

}  // namespace wick::files
