#include "report/html.hpp"

#include <wick/vision/io.hpp>
#include <wick/vision/transforms.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

#include "format.hpp"
#include "printable.hpp"

namespace wick::cli {
namespace {

constexpr std::int64_t kThumbnailSide = 128;

std::string base64(const std::vector<std::uint8_t>& bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    std::uint32_t group = 0;
    for (std::size_t i = at; i < at + 3; ++i)
      group = group << 8U | (i < bytes.size() ? bytes[i] : 0U);
    for (std::size_t i = 0; i < 4; ++i)
      text += at + i <= bytes.size() ? kDigits[group >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

}  // namespace

std::string escaped(std::string_view plain) {
  std::string html;
  for (const char c : replace_invalid_bytes(plain)) {
    switch (c) {
      case '&': html += "&amp;"; break;
      case '<': html += "&lt;"; break;
      case '>': html += "&gt;"; break;
      case '"': html += "&quot;"; break;
      case '\'': html += "&#39;"; break;
      default: html += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return html;
}

std::string thumbnail(const Tensor& picture, std::string_view description) {
  const std::int64_t side = std::min(picture.size(1), picture.size(2));
  const Tensor square = vision::center_crop(picture, side);
  return text(R"(<img{} src="data:image/png;base64,{}" alt="{}">)",
              side < kThumbnailSide / 2 ? R"( class="coarse")" : "",
              base64(vision::encode_png(vision::resize(square, std::min(side, kThumbnailSide)))),
              escaped(description));
}

}  // namespace wick::cli
