// The names that become paths in the cache. None that passes these checks can lead out of it.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace wick::models {

constexpr std::size_t kSha1Digits = 40;
constexpr std::size_t kSha256Digits = 64;

/// Whether the text is that many lowercase hexadecimal digits.
bool is_digest(std::string_view digest, std::size_t digits);
inline bool is_commit(std::string_view revision) { return is_digest(revision, kSha1Digits); }

/// Whether it has only letters, digits and "-_.+", with single slashes between parts that neither
/// start nor end with a dot. Such a path means the same on each platform, and in a URL.
bool is_plain_path(std::string_view path);

struct HubName {
  /// Splits "REPOSITORY@REVISION" or "OWNER/NAME/FILE@REVISION", where the file is GGUF or ONNX. It
  /// returns nothing for what the hub could not have.
  static std::optional<HubName> parse(std::string_view name);

  std::string repository;
  std::string revision;
  /// The path of a file in the repository, or empty.
  std::string file = {};
  /// Whether the revision was given, and is not "main" by default.
  bool is_pinned = false;
};

}  // namespace wick::models
