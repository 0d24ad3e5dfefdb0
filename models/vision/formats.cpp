#include "models/vision/formats.hpp"

#include <algorithm>
#include <array>

#include "base/fail.hpp"

namespace wick::vision {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view format;
  std::size_t offset;
  std::string_view bytes;
};

constexpr auto kSignatures = std::to_array<Signature>({
    {"PNG", 0, "\x89PNG\r\n\x1a\n"},
    {"JPEG", 0, "\xff\xd8\xff"},
    {"GIF", 0, "GIF87a"},
    {"GIF", 0, "GIF89a"},
    {"WebP", 8, "WEBPVP8"},
    {"HEIC", 4, "ftyphei"},
    {"HEIC", 4, "ftyphev"},
    {"HEIF", 4, "ftypmif1"},
    {"AVIF", 4, "ftypavi"},
    {"TIFF", 0, "II*\0"sv},
    {"TIFF", 0, "MM\0*"sv},
    {"JPEG XL", 0, "\xff\x0a"},
    {"JPEG XL", 4, "JXL \r\n"},
    {"JPEG 2000", 4, "jP  \r\n"},
    {"Netpbm", 0, "P5\n"},
    {"Netpbm", 0, "P6\n"},
});

}  // namespace

std::string_view format_of(Bytes bytes) {
  for (const Signature& signature : kSignatures) {
    if (has_at(bytes, signature.offset, signature.bytes)) return signature.format;
  }
  // A text file could start with "BM" too, so BMP's reserved zeros are checked as well.
  return has_at(bytes, 0, "BM") && has_at(bytes, 6, "\0\0\0\0"sv) ? "BMP" : "";
}

std::string_view format_of(const os::InputFile& file) {
  std::array<std::uint8_t, 16> start{};
  const std::int64_t count = std::min<std::int64_t>(file.size(), start.size());
  file.read_at(0, start.data(), count);
  return format_of(Bytes(start).first(count));
}

void check_format(std::string_view format, const std::string& source) {
  if (format == "PNG" || format == "JPEG" || format == "WebP") return;
  if (format.empty()) fail(ErrorKind::Format, "{} is not a PNG, JPEG or WebP picture", source);
  fail(ErrorKind::Format, "{} is in the {} format, which Wick lacks: convert it to PNG or JPEG",
       source, format);
}

void check_pixel_count(std::int64_t height, std::int64_t width, const std::string& source) {
  if (width > 0 && height > kMostPixels / width) {
    fail(ErrorKind::Format, "{} has {} x {} pixels, and the limit is {} in all", source, width,
         height, kMostPixels);
  }
}

std::uint32_t number_at(Bytes bytes, std::size_t offset, std::size_t size, bool big_endian) {
  if (offset + size > bytes.size()) return 0;
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < size; ++i)
    number = number << 8U | bytes[offset + (big_endian ? i : size - 1 - i)];
  return number;
}

int exif_orientation(Bytes exif) {
  constexpr std::uint32_t kOrientationTag = 0x112;
  constexpr std::uint32_t kLongType = 4;
  if (has_at(exif, 0, "Exif\0\0"sv)) exif = exif.subspan(6);
  if (format_of(exif) != "TIFF") return 1;
  const auto number = [&](std::size_t offset, std::size_t size) {
    return number_at(exif, offset, size, exif[0] == 'M');
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) != kOrientationTag) continue;
    const std::uint32_t code = number(entry + 8, number(entry + 2, 2) == kLongType ? 4 : 2);
    return code >= 1 && code <= 8 ? static_cast<int>(code) : 1;
  }
  return 1;
}

}  // namespace wick::vision
