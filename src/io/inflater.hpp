#pragma once

#include <zlib.h>

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/sizes.hpp"

namespace wick {

/// Deflate's maximum compression ratio.
constexpr int64_t kMaxDeflateRatio = 1032;

/// Decompresses deflated data incrementally.
class Inflater : detail::Pinned {
 public:
  enum class Wrapping : std::uint8_t { None, Gzip };
  /// Fills the buffer with compressed bytes, and returns their count, which is 0 at the end.
  using Input = std::function<int64_t(std::span<std::byte>)>;

  /// Errors start with `name`.
  Inflater(Wrapping wrapping, std::string name, Input input);
  ~Inflater();

  /// Returns the number of bytes decompressed, which is short only at the end.
  int64_t read(std::span<std::byte> buffer);

 private:
  Wrapping wrapping_;
  std::string name_;
  Input input_;
  bool ended_ = false;
  z_stream zlib_{};
  std::vector<std::byte> packed_;
};

}  // namespace wick
