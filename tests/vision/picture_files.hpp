// PNG and JPEG files, built in code.
#pragma once

#include <zlib.h>
#include <wick/vision.hpp>

#include <cstdio>
#include <cstdlib>

// This needs <cstdio>.
#include <jpeglib.h>

#include "support/testing.hpp"

namespace wick::vision {

inline Tensor decoded(const std::string& file, const ReadImageOptions& options = {}) {
  return decode_image({reinterpret_cast<const std::uint8_t*>(file.data()), file.size()}, options);
}

inline std::string bytes(const std::vector<int>& values) { return {values.begin(), values.end()}; }

inline std::string big_endian(std::uint32_t number, int count = 4) {
  std::string result;
  while (count-- > 0) result += static_cast<char>(number >> (8 * count));
  return result;
}

inline std::string exif_with(int orientation, bool big = true) {
  if (big)
    return "MM" + bytes({0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, orientation});
  return "II" + bytes({42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, orientation, 0});
}

inline std::string png_chunk(const std::string& type, const std::string& data) {
  const std::string both = type + data;
  return big_endian(data.size()) + both +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(both.data()), both.size()));
}

struct Png {
  enum Colour : std::uint8_t { Gray = 0, RGB = 2, Palette = 3, GrayAlpha = 4, RGBAlpha = 6 };

  [[nodiscard]] std::string file() const {
    std::string raw;
    for (const std::vector<int>& row : rows) raw += '\0' + bytes(row);
    uLongf size = compressBound(raw.size());
    std::string packed(size, ' ');
    compress(reinterpret_cast<Bytef*>(packed.data()), &size,
             reinterpret_cast<const Bytef*>(raw.data()), raw.size());
    const std::string header =
        big_endian(width) + big_endian(height) + bytes({depth, colour, 0, 0, interlaced ? 1 : 0});
    return "\x89PNG\r\n\x1a\n" + png_chunk("IHDR", header) + before +
           png_chunk("IDAT", packed.substr(0, size)) + after + png_chunk("IEND", "");
  }

  int width = 1;
  int height = 1;
  int depth = 8;
  Colour colour = Gray;
  std::vector<std::vector<int>> rows = {};
  /// Chunks on either side of the pixels.
  std::string before = {};
  std::string after = {};
  bool interlaced = false;
};

/// Of [C, H, W] with 1, 3 or 4 channels, at the best quality. `adjust` changes the settings.
inline std::string jpeg_of(const Tensor& image,
                           const std::function<void(jpeg_compress_struct&)>& adjust = {}) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* buffer = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.input_components = static_cast<int>(image.size(0));
  jpeg.image_height = image.size(1);
  jpeg.image_width = image.size(2);
  jpeg.in_color_space =
      std::array{JCS_GRAYSCALE, JCS_UNKNOWN, JCS_RGB, JCS_CMYK}[image.size(0) - 1];
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (adjust) adjust(jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (int64_t y = 0; y < image.size(1); ++y) {
    auto samples = image.select(1, y).t().to_vector<std::uint8_t>();
    JSAMPROW row = samples.data();
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(buffer, buffer + size);
  std::free(buffer);
  return file;
}

/// Smooth, so that JPEG keeps it well.
inline Tensor ramps(int64_t height = 24, int64_t width = 40) {
  const Tensor y = arange(height).view({1, -1, 1});
  const Tensor x = arange(width);
  return (tensor({1, 2, 0}).view({3, 1, 1}) * x + tensor({2, -1, 1}).view({3, 1, 1}) * y + 90)
      .to(DType::UInt8);
}

}  // namespace wick::vision
