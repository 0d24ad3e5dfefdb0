// What the readers of picture files share.
#pragma once

#include <wick/tensor.hpp>

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/os/file.hpp"

namespace wick::vision {

using Bytes = std::span<const std::uint8_t>;

/// A phone's largest photos have 200 million.
constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;

struct Decoded {
  /// uint8 [H, W, C].
  Tensor pixels;
  /// EXIF's code, from 1 to 8.
  int orientation = 1;
};

/// `source` is what errors call the bytes.
Decoded decode_png(Bytes bytes, const std::string& source);
Decoded decode_jpeg(Bytes bytes, const std::string& source);

/// Such as "PNG" or "WebP", by the first bytes. It is empty for what is no known kind of picture.
std::string_view format_of(Bytes bytes);
std::string_view format_of(const os::InputFile& file);
/// Refuses all formats but PNG and JPEG.
void check_format(std::string_view format, const std::string& source);

void check_pixel_count(std::int64_t height, std::int64_t width, const std::string& source);

/// The orientation in an EXIF block, or 1. As viewers do, it passes over a block that is malformed.
int exif_orientation(Bytes exif);

inline bool has_at(Bytes bytes, std::size_t offset, std::string_view expected) {
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return offset <= all.size() && all.substr(offset).starts_with(expected);
}

/// 0 if it is not all within the bytes.
std::uint32_t number_at(Bytes bytes, std::size_t offset, std::size_t size, bool big_endian = true);

}  // namespace wick::vision
