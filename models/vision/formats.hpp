// What the picture decoders share: format detection, size limits and EXIF orientation.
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

/// This limit of 268 million pixels is above a phone's largest photos, which have 200 million.
constexpr std::int64_t kMostPixels = std::int64_t{1} << 28;

struct Decoded {
  /// The pixels, as uint8 [H, W, C].
  Tensor pixels;
  /// The EXIF orientation, from 1 to 8.
  int orientation = 1;
};

/// `source` names the input in error messages.
Decoded decode_png(Bytes bytes, const std::string& source);
Decoded decode_jpeg(Bytes bytes, const std::string& source);
Decoded decode_webp(Bytes bytes, const std::string& source);

/// Names the format, such as "PNG" or "WebP", by its magic bytes. An unknown one gives "".
std::string_view format_of(Bytes bytes);
std::string_view format_of(const os::InputFile& file);
/// Refuses all formats but PNG, JPEG and WebP.
void check_format(std::string_view format, const std::string& source);

void check_pixel_count(std::int64_t height, std::int64_t width, const std::string& source);

/// Reads the orientation in an EXIF block. As in image viewers, a missing or malformed one gives 1.
int exif_orientation(Bytes exif);

inline bool has_at(Bytes bytes, std::size_t offset, std::string_view expected) {
  const std::string_view all(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  return offset <= all.size() && all.substr(offset).starts_with(expected);
}

/// Reads an unsigned integer of `size` bytes. It is 0 if it would run past the end.
std::uint32_t number_at(Bytes bytes, std::size_t offset, std::size_t size, bool big_endian = true);

}  // namespace wick::vision
