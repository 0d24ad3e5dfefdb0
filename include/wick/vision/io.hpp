// PNG, JPEG and WebP files. A picture is a uint8 tensor of [channels, height, width].
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

namespace wick::vision {

/// The channels of the result. Alpha is dropped, or added as opaque. `Unchanged` keeps the file's
/// own channels, except that palette and CMYK images become RGB.
enum class ImageReadMode : std::uint8_t {
  Unchanged = 0,
  Gray = 1,
  GrayAlpha = 2,
  RGB = 3,
  RGBAlpha = 4
};

struct ReadImageOptions {
  ImageReadMode mode = ImageReadMode::RGB;
  /// Turns the picture upright, as viewers show it.
  bool apply_exif_orientation = true;
};

/// Tells the format by content, and reads an animation's first frame. The result is on the CPU,
/// with channels-last strides. A file that is cut off or corrupt is an error.
[[nodiscard]] WICK_API Tensor read_image(const std::filesystem::path& path,
                                         const ReadImageOptions& options = {});
[[nodiscard]] WICK_API Tensor decode_image(std::span<const std::uint8_t> bytes,
                                           const ReadImageOptions& options = {});

/// Converts a uint8 image of 1 to 4 channels to another mode, as `read_image` and Pillow do.
[[nodiscard]] WICK_API Tensor convert_image_mode(const Tensor& image, ImageReadMode mode);

/// The picture has 1 to 4 channels: grey or RGB, and perhaps alpha.
[[nodiscard]] WICK_API std::vector<std::uint8_t> encode_png(const Tensor& image);
/// Replaces an existing file atomically.
WICK_API void write_png(const Tensor& image, const std::filesystem::path& path);

}  // namespace wick::vision
