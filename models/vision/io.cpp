#include <wick/vision/io.hpp>

#include "base/fail.hpp"
#include "models/vision/formats.hpp"
#include "models/vision/image.hpp"

namespace wick::vision {
namespace {

constexpr std::int64_t kMostBytes = std::int64_t{1} << 31;

void check_size(std::int64_t bytes, const std::string& source) {
  if (bytes == 0) fail(ErrorKind::Format, "{} is empty", source);
  if (bytes > kMostBytes) {
    fail(ErrorKind::Format, "{} has {} bytes, and the limit for a picture is {}", source, bytes,
         kMostBytes);
  }
}

/// Applies an EXIF orientation. Codes 5 to 8 are codes 1 to 4 after a transpose.
Tensor apply_orientation(const Tensor& pixels, int orientation) {
  Tensor turned = orientation > 4 ? pixels.transpose(0, 1) : pixels;
  switch ((orientation - 1) % 4) {
    case 1: return turned.flip(1);
    case 2: return turned.flip({0, 1});
    case 3: return turned.flip(0);
    default: return turned;
  }
}

Decoded decode_pixels(Bytes bytes, const std::string& source) {
  const std::string_view format = format_of(bytes);
  if (format == "PNG") return decode_png(bytes, source);
  return format == "WebP" ? decode_webp(bytes, source) : decode_jpeg(bytes, source);
}

Tensor decode(Bytes bytes, const std::string& source, const ReadImageOptions& options) {
  const Decoded decoded = decode_pixels(bytes, source);
  const Tensor pixels =
      apply_orientation(decoded.pixels, options.apply_exif_orientation ? decoded.orientation : 1);
  const Tensor image = in_mode(pixels.permute({2, 0, 1}), options.mode);
  return image.permute({1, 2, 0}).contiguous().permute({2, 0, 1});
}

}  // namespace

Tensor read_image(const std::filesystem::path& path, const ReadImageOptions& options) {
  const os::InputFile file(path.string());
  check_size(file.size(), file.path());
  check_format(format_of(file), file.path());
  std::vector<std::uint8_t> bytes(file.size());
  file.read_at(0, bytes.data(), file.size());
  return decode(bytes, file.path(), options);
}

Tensor decode_image(std::span<const std::uint8_t> bytes, const ReadImageOptions& options) {
  const std::string source = "decode_image: the input";
  check_size(std::ssize(bytes), source);
  check_format(format_of(bytes), source);
  return decode(bytes, source, options);
}

void write_png(const Tensor& image, const std::filesystem::path& path) {
  const std::vector<std::uint8_t> bytes = encode_png(image);
  os::AtomicFile file(path.string());
  file.write(bytes.data(), std::ssize(bytes));
  file.commit();
}

}  // namespace wick::vision
