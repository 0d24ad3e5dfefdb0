#include <wick/ops/creation.hpp>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

// These need <cstdio>, and the second needs the first.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

#include "base/fail.hpp"
#include "models/vision/formats.hpp"

namespace wick::vision {
namespace {

using std::int64_t;

/// Encoders write about 10 scans. Each costs a pass over the whole picture however few bytes it
/// has, so their number is limited.
constexpr int kMostScans = 256;

/// JPEG stores CMYK inverted, so each value is the share of light that its ink lets through.
Tensor cmyk_to_rgb(const Tensor& cmyk) {
  Tensor rgb = empty({cmyk.size(0), cmyk.size(1), 3}, {DType::UInt8, Device::cpu()});
  const auto* from = cmyk.const_data_ptr<std::uint8_t>();
  auto* to = rgb.data_ptr<std::uint8_t>();
  for (const auto* end = from + cmyk.numel(); from != end; from += 4) {
    for (int c = 0; c < 3; ++c) *to++ = (from[c] * from[3] + 127) / 255;
  }
  return rgb;
}

class JpegReader : detail::Pinned {
 public:
  JpegReader(Bytes bytes, const std::string& source) : bytes_(bytes), source_(source) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = stop;
    errors_.emit_message = on_warning;
    progress_.progress_monitor = limit_scans;
  }
  ~JpegReader() { jpeg_destroy_decompress(&jpeg_); }

  Decoded read() {
    attempt([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_.progress = &progress_;
      jpeg_mem_src(&jpeg_, bytes_.data(), bytes_.size());
      jpeg_set_marker_processor(&jpeg_, JPEG_APP0 + 1, find_exif);
      jpeg_read_header(&jpeg_, TRUE);
    });
    check_header();
    attempt([&] { jpeg_start_decompress(&jpeg_); });

    const Tensor pixels = empty({jpeg_.output_height, jpeg_.output_width, jpeg_.output_components},
                                {DType::UInt8, Device::cpu()});
    auto* rows = pixels.data_ptr<std::uint8_t>();
    const int64_t stride = pixels.stride(0);
    attempt([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        JSAMPROW row = rows + jpeg_.output_scanline * stride;
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
    });
    // libjpeg reads a few bytes past the last row, but they need not be the end mark.
    return {pixels.size(2) == 4 ? cmyk_to_rgb(pixels) : pixels, exif_orientation(exif_)};
  }

 private:
  [[nodiscard]] std::span<const jpeg_component_info> components() const {
    return {jpeg_.comp_info, static_cast<std::size_t>(jpeg_.num_components)};
  }

  void check_header() const {
    if (jpeg_.out_color_space == JCS_UNKNOWN)
      refuse_feature(text("{} channels", jpeg_.num_components));
    check_pixel_count(jpeg_.image_height, jpeg_.image_width, source_);
    int64_t blocks = 0;
    for (const jpeg_component_info& component : components())
      blocks += int64_t{component.width_in_blocks} * component.height_in_blocks;
    // With Huffman coding, each 8 x 8 block takes at least one bit, so a tiny file cannot claim a
    // huge picture. A small one is spared the check, as it may be arithmetic-coded or incomplete.
    constexpr int64_t kFewBlocks = 1 << 16;
    if (blocks > std::max<int64_t>(8 * std::ssize(bytes_), kFewBlocks)) {
      refuse(text("{} bytes cannot hold {} x {} pixels", bytes_.size(), jpeg_.image_width,
                  jpeg_.image_height));
    }
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    fail(ErrorKind::Format, "{} is a broken JPEG file: {}", source_, cause);
  }

  [[noreturn]] void refuse_feature(std::string_view feature) const {
    fail(ErrorKind::Format, "{} is a JPEG file with {}, which Wick lacks", source_, feature);
  }

  [[noreturn]] void report() {
    if (jpeg_.input_scan_number > kMostScans)
      fail(ErrorKind::Format, "{} has more scans than the limit of {}", source_, kMostScans);
    if (errors_.msg_code == JERR_OUT_OF_MEMORY) throw std::bad_alloc();
    if (errors_.msg_code == JWRN_JPEG_EOF) refuse("it is cut off");
    if (errors_.msg_code == JERR_BAD_PRECISION)
      refuse_feature(text("{}-bit samples", jpeg_.data_precision));
    if (errors_.msg_code == JERR_SOF_UNSUPPORTED) refuse_feature("lossless or hierarchical coding");
    std::array<char, JMSG_LENGTH_MAX> message{};
    errors_.format_message(reinterpret_cast<j_common_ptr>(&jpeg_), message.data());
    refuse(message.data());
  }

  /// libjpeg jumps back here from an error, so `calls` must make nothing that has a destructor.
  template <class Calls>
  void attempt(const Calls& calls) {
    // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
    if (setjmp(start_) != 0) report();
    calls();
  }

  static JpegReader& reader_of(j_common_ptr jpeg) {
    return *static_cast<JpegReader*>(jpeg->client_data);
  }

  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp)
  static void stop(j_common_ptr jpeg) { std::longjmp(reader_of(jpeg).start_, 1); }

  /// As in Pillow, libjpeg is left to recover from all that it only warns about, unless the file
  /// ends while rows still need data.
  static void on_warning(j_common_ptr jpeg, int /*level*/) {
    if (jpeg->err->msg_code == JWRN_JPEG_EOF) stop(jpeg);
  }

  static void limit_scans(j_common_ptr jpeg) {
    if (reader_of(jpeg).jpeg_.input_scan_number > kMostScans) stop(jpeg);
  }

  static boolean find_exif(j_decompress_ptr jpeg) {
    const Bytes rest(jpeg->src->next_input_byte, jpeg->src->bytes_in_buffer);
    const std::size_t length = std::max(number_at(rest, 0, 2), 2U);
    Bytes& exif = static_cast<JpegReader*>(jpeg->client_data)->exif_;
    if (exif.empty() && length <= rest.size() && has_at(rest, 2, "Exif"))
      exif = rest.subspan(2, length - 2);
    jpeg->src->skip_input_data(jpeg, static_cast<long>(length));
    return TRUE;
  }

  Bytes bytes_;
  const std::string& source_;
  Bytes exif_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf start_{};
};

}  // namespace

Decoded decode_jpeg(Bytes bytes, const std::string& source) {
  return JpegReader(bytes, source).read();
}

}  // namespace wick::vision
