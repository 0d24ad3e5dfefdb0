#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace wick::models {

/// SHA-1 and SHA-256, of FIPS 180-4. The hub names git's files by the first, and LFS's by the
/// other.
class Sha {
 public:
  enum class Kind : std::uint8_t { Sha1, Sha256 };

  explicit Sha(Kind kind);

  void add(std::string_view bytes);
  /// The digest in lowercase hexadecimal. Nothing can be added afterwards.
  [[nodiscard]] std::string finish();

 private:
  Kind kind_;
  std::array<std::uint32_t, 8> state_{};
  /// The start of a block that is not full yet.
  std::string pending_;
  std::uint64_t length_ = 0;
};

}  // namespace wick::models
