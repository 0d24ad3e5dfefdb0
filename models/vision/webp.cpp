// WebP files. libwebp decodes a picture, and the RIFF chunks around it are read here.
#include <webp/decode.h>
#include <wick/ops/creation.hpp>

#include <cerrno>
#include <new>
#include <optional>

#include "base/fail.hpp"
#include "models/vision/formats.hpp"

namespace wick::vision {
namespace {

using std::int64_t;

[[noreturn]] void refuse_webp(const std::string& source, std::string_view cause) {
  fail(ErrorKind::Format, "{} is a broken WebP file: {}", source, cause);
}

/// Gives the contents of the first chunk of a name. It refuses a file that is cut off.
std::optional<Bytes> find_webp_chunk(Bytes file, std::string_view name, const std::string& source) {
  constexpr std::size_t kHeader = 8;
  const std::size_t end = kHeader + number_at(file, 4, 4, false);
  if (end > file.size()) refuse_webp(source, "it is cut off");
  for (std::size_t offset = 12; offset + kHeader <= end;) {
    const std::size_t length = number_at(file, offset + 4, 4, false);
    if (offset + kHeader + length > end) refuse_webp(source, "it is cut off");
    if (has_at(file, offset, name)) return file.subspan(offset + kHeader, length);
    offset += kHeader + length + length % 2;
  }
  return std::nullopt;
}

void check_webp_status(VP8StatusCode status, const std::string& source) {
  if (status == VP8_STATUS_OK) return;
  // libwebp reports some of its failed allocations as corruption.
  if (status == VP8_STATUS_OUT_OF_MEMORY || errno == ENOMEM) throw std::bad_alloc();
  refuse_webp(source, status == VP8_STATUS_NOT_ENOUGH_DATA ? "it is cut off" : "it is corrupt");
}

/// The whole of a still picture, or the first frame of an animation, which may cover only a part of
/// the canvas.
struct WebpFrame {
  Bytes bytes;
  int64_t left = 0;
  int64_t top = 0;
};

WebpFrame first_webp_frame(Bytes file, const std::string& source) {
  constexpr std::size_t kFrameHeader = 16;
  const std::optional<Bytes> chunk = find_webp_chunk(file, "ANMF", source);
  if (!chunk || chunk->size() < kFrameHeader) refuse_webp(source, "its animation has no frame");
  return {chunk->subspan(kFrameHeader), int64_t{2} * number_at(*chunk, 0, 3, false),
          int64_t{2} * number_at(*chunk, 3, 3, false)};
}

WebPBitstreamFeatures webp_features(Bytes bytes, const std::string& source) {
  WebPBitstreamFeatures features{};
  errno = 0;
  check_webp_status(WebPGetFeatures(bytes.data(), bytes.size(), &features), source);
  check_pixel_count(features.height, features.width, source);
  // A lossy macroblock of 16 x 16 takes at least one bit. A lossless file has no such bound.
  constexpr int kLossy = 1;
  if (features.format == kLossy &&
      int64_t{features.width / 16} * (features.height / 16) > 8 * std::ssize(bytes)) {
    refuse_webp(source, text("{} bytes cannot hold {} x {} pixels", bytes.size(), features.width,
                             features.height));
  }
  return features;
}

}  // namespace

Decoded decode_webp(Bytes bytes, const std::string& source) {
  const std::optional<Bytes> exif = find_webp_chunk(bytes, "EXIF", source);
  const WebPBitstreamFeatures canvas = webp_features(bytes, source);
  const bool animated = canvas.has_animation != 0;
  const WebpFrame frame = animated ? first_webp_frame(bytes, source) : WebpFrame{bytes};
  const WebPBitstreamFeatures inner = webp_features(frame.bytes, source);
  if (frame.left + inner.width > canvas.width || frame.top + inner.height > canvas.height)
    refuse_webp(source, "its first frame lies outside its canvas");

  // As in Pillow and browsers, the canvas starts as transparent black, whatever the file suggests.
  const int channels = canvas.has_alpha != 0 ? 4 : 3;
  const Shape shape{canvas.height, canvas.width, channels};
  const TensorOptions options{DType::UInt8, Device::cpu()};
  Tensor pixels = animated ? zeros(shape, options) : empty(shape, options);
  const int64_t start = (frame.top * canvas.width + frame.left) * channels;

  WebPDecoderConfig config;
  if (WebPInitDecoderConfig(&config) == 0)
    fail(ErrorKind::Io, "the installed libwebp does not match the one that Wick was built with");
  config.output.colorspace = channels == 4 ? MODE_RGBA : MODE_RGB;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {pixels.data_ptr<std::uint8_t>() + start, canvas.width * channels,
                          static_cast<std::size_t>(pixels.numel() - start)};
  errno = 0;
  check_webp_status(WebPDecode(frame.bytes.data(), frame.bytes.size(), &config), source);
  return {pixels, exif ? exif_orientation(*exif) : 1};
}

}  // namespace wick::vision
