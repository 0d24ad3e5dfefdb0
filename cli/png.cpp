#include "png.hpp"

#include <zlib.h>
#include <wick/ops.hpp>

#include <string_view>

namespace wick::cli {
namespace {

std::string big_endian(std::uint64_t word) {
  return {static_cast<char>(word >> 24U), static_cast<char>(word >> 16U),
          static_cast<char>(word >> 8U), static_cast<char>(word)};
}

std::string chunk(const char* type, const std::string& data) {
  const std::string body = type + data;
  return big_endian(data.size()) + body +
         big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

std::string base64(const std::string& bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    std::uint32_t group = 0;
    for (std::size_t i = at; i < at + 3; ++i)
      group = group << 8U | (i < bytes.size() ? static_cast<std::uint8_t>(bytes[i]) : 0U);
    for (std::size_t i = 0; i < 4; ++i)
      text += at + i <= bytes.size() ? kDigits[group >> (18 - 6 * i) & 63U] : '=';
  }
  return text;
}

}  // namespace

std::string png_data_url(const Tensor& picture) {
  // Each row starts with the number of its filter, and 0 is none.
  const auto rows =
      cat({zeros({picture.size(0), 1}, {DType::UInt8}), picture}, 1).to_vector<std::uint8_t>();
  uLongf size = compressBound(rows.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size, rows.data(), rows.size()) != Z_OK) {
    throw Error(ErrorKind::Memory, "out of memory: cannot compress a picture");
  }
  packed.resize(size);
  const std::string eight_bit_grey{8, 0, 0, 0, 0};
  const std::string header =
      big_endian(picture.size(1)) + big_endian(picture.size(0)) + eight_bit_grey;
  return "data:image/png;base64," + base64("\x89PNG\r\n\x1a\n" + chunk("IHDR", header) +
                                           chunk("IDAT", packed) + chunk("IEND", ""));
}

}  // namespace wick::cli
