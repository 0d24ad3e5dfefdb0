#include <png.h>
#include <wick/ops/copy.hpp>
#include <wick/ops/creation.hpp>
#include <wick/vision/io.hpp>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

#include "base/fail.hpp"
#include "models/vision/formats.hpp"

namespace wick::vision {
namespace {

using std::int64_t;

struct Chunks {
  int64_t compressed_bytes = 0;
  Bytes exif;
};

/// Walks the chunks, so that a truncated file is refused before anything is allocated. As in
/// Pillow, what follows the picture's data may be missing or malformed.
Chunks scan_chunks(Bytes bytes, const std::string& source) {
  constexpr std::size_t kFrame = 12;
  Chunks chunks;
  for (Bytes rest = bytes.subspan(8);;) {
    const std::size_t length = number_at(rest, 0, 4);
    if (length + kFrame > rest.size()) {
      const bool is_needed = has_at(rest, 4, "IDAT") || has_at(rest, 4, "eXIf");
      if (chunks.compressed_bytes > 0 && !is_needed) return chunks;
      fail(ErrorKind::Format, "{} is a broken PNG file: it is cut off", source);
    }
    if (has_at(rest, 4, "IEND")) return chunks;
    if (has_at(rest, 4, "IDAT")) chunks.compressed_bytes += static_cast<int64_t>(length);
    if (has_at(rest, 4, "eXIf")) chunks.exif = rest.subspan(8, length);
    rest = rest.subspan(length + kFrame);
  }
}

class PngReader : detail::Pinned {
 public:
  PngReader(Bytes bytes, const std::string& source)
      : rest_(bytes),
        source_(source),
        png_(png_create_read_struct_2(PNG_LIBPNG_VER_STRING, this, stop, on_warning, this, allocate,
                                      nullptr)),
        info_(png_create_info_struct(png_)) {
    if (info_ != nullptr) return;
    png_destroy_read_struct(&png_, nullptr, nullptr);
    throw std::bad_alloc();
  }
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Tensor read(int64_t compressed_bytes) {
    attempt([&] {
      png_set_read_fn(png_, this, supply);
      png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
      // Text chunks and colour profiles are never decompressed, so their size needs no limit. Of
      // the ancillary chunks, libpng still reads only tRNS.
      png_set_chunk_malloc_max(png_, 0);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      // Some encoders declare a smaller window than they use.
      png_set_option(png_, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
      png_read_info(png_, info_);
      // Pillow ignores the CRCs from here on. The pixels still have zlib's own checksum.
      png_set_crc_action(png_, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    });
    const int64_t height = png_get_image_height(png_, info_);
    const int64_t width = png_get_image_width(png_, info_);
    check_pixel_count(height, width, source_);
    constexpr int64_t kBestDeflateRatio = 1032;
    const int64_t bits = png_get_bit_depth(png_, info_) * png_get_channels(png_, info_);
    if (height * width * bits / 8 > compressed_bytes * kBestDeflateRatio) {
      fail(ErrorKind::Format, "{} is a broken PNG file: {} bytes cannot hold {} x {} pixels",
           source_, compressed_bytes, width, height);
    }

    int passes = 0;
    attempt([&] {
      png_set_expand(png_);
      png_set_scale_16(png_);
      passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
    const int64_t channels = png_get_channels(png_, info_);
    Tensor pixels = empty({height, width, channels}, {DType::UInt8, Device::cpu()});
    auto* rows = pixels.data_ptr<std::uint8_t>();
    attempt([&] {
      for (int64_t row = 0; row < passes * height; ++row)
        png_read_row(png_, rows + row % height * width * channels, nullptr);
    });
    return pixels;
  }

 private:
  /// libpng jumps back here from an error, so `calls` must make nothing that has a destructor.
  template <class Calls>
  void attempt(const Calls& calls) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(png_jmpbuf(png_)) != 0) {
      if (out_of_memory_) throw std::bad_alloc();
      fail(ErrorKind::Format, "{} is a broken PNG file: {}", source_, message_.data());
    }
    calls();
  }

  /// libpng's errors do not tell a lack of memory from a broken file.
  static void* allocate(png_structp png, png_alloc_size_t bytes) {
    void* block = std::malloc(bytes);
    if (block == nullptr) static_cast<PngReader*>(png_get_mem_ptr(png))->out_of_memory_ = true;
    return block;
  }

  static void stop(png_structp png, png_const_charp message) {
    auto& kept = static_cast<PngReader*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(png, 1);
  }

  /// A broken zlib stream is only a warning if libpng finds that out after the last row.
  static void on_warning(png_structp png, png_const_charp message) {
    const std::string_view said = message;
    const bool is_surplus = said.ends_with("image data") || said.ends_with("compressed data");
    if (said.starts_with("IDAT") && !is_surplus) stop(png, message);
  }

  static void supply(png_structp png, png_bytep to, std::size_t count) {
    Bytes& rest = static_cast<PngReader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is cut off");
    std::memcpy(to, rest.data(), count);
    rest = rest.subspan(count);
  }

  Bytes rest_;
  const std::string& source_;
  std::array<char, 200> message_{};
  bool out_of_memory_ = false;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Decoded decode_png(Bytes bytes, const std::string& source) {
  const Chunks chunks = scan_chunks(bytes, source);
  return {PngReader(bytes, source).read(chunks.compressed_bytes), exif_orientation(chunks.exif)};
}

std::vector<std::uint8_t> encode_png(const Tensor& image) {
  if (image.dtype() != DType::UInt8) {
    fail(ErrorKind::DType, "encode_png: the picture must be uint8, not {}: see convert_image_dtype",
         image.dtype());
  }
  if (image.dim() != 3 || image.size(0) > 4 || image.numel() == 0) {
    fail(ErrorKind::Shape, "encode_png: the picture must be [1 to 4, H, W] and not empty, not {}",
         image.shape());
  }
  check_pixel_count(image.size(1), image.size(2), "encode_png: the picture");
  const Tensor pixels = image.to(Device::cpu()).permute({1, 2, 0}).contiguous();
  constexpr std::array<png_uint_32, 4> kFormats{PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB,
                                                PNG_FORMAT_RGBA};
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = image.size(1);
  png.width = image.size(2);
  png.format = kFormats[image.size(0) - 1];
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::vector<std::uint8_t> bytes(size);
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, pixels.const_data_ptr<std::uint8_t>(),
                                0, nullptr) == 0) {
    fail(ErrorKind::Value, "encode_png: cannot encode {}: {}", image.shape(), &png.message[0]);
  }
  bytes.resize(size);
  bytes.shrink_to_fit();
  return bytes;
}

}  // namespace wick::vision
