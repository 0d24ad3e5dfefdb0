#pragma once

#include <wick/api.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace wick::models {

/// Files that are not on disk, such as those in an archive or in the program itself. Give one to a
/// `from_pretrained` as the option `files`. Only the calling thread uses it, and only during the
/// call. An exception that it throws reaches the caller unchanged.
///
/// A path is relative to the root, with slashes between its parts, none of which is "." or "..".
class WICK_API FileSystem {
 public:
  virtual ~FileSystem() = default;

  /// The size of a file in bytes, or nothing if there is no such file.
  [[nodiscard]] virtual std::optional<std::int64_t> size(const std::string& path) const = 0;
  /// Copies a whole file into `contents`, whose length is what `size` returned.
  virtual void read(const std::string& path, std::span<std::byte> contents) const = 0;
};

struct FolderOptions {
  /// As `PretrainedOptions::files`.
  const FileSystem* files = nullptr;
};

}  // namespace wick::models
