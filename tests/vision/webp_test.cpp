#include <webp/encode.h>

#include "vision/picture_files.hpp"

namespace wick::vision {
namespace {

std::string little_endian(std::uint32_t number, int count = 4) {
  const std::string reversed = big_endian(number, count);
  return {reversed.rbegin(), reversed.rend()};
}

std::string webp_chunk(const std::string& name, const std::string& data) {
  return name + little_endian(data.size()) + data + std::string(data.size() % 2, '\0');
}

/// Of [C, H, W] with 3 or 4 channels. A lossy file has 3.
std::string webp_of(const Tensor& image, bool lossless = true) {
  const auto pixels = image.permute({1, 2, 0}).to_vector<std::uint8_t>();
  const int height = static_cast<int>(image.size(1));
  const int width = static_cast<int>(image.size(2));
  const int stride = width * static_cast<int>(image.size(0));
  const auto encode = image.size(0) == 4 ? WebPEncodeLosslessRGBA : WebPEncodeLosslessRGB;
  std::uint8_t* encoded = nullptr;
  const std::size_t size = lossless
                               ? encode(pixels.data(), width, height, stride, &encoded)
                               : WebPEncodeRGB(pixels.data(), width, height, stride, 100, &encoded);
  std::string file(encoded, encoded + size);
  WebPFree(encoded);
  return file;
}

enum WebpFlag : std::uint8_t { kAnimated = 2, kHasExif = 8, kHasAlpha = 16 };

std::string extended_webp(int flags, int width, int height, const std::string& chunks) {
  const std::string header =
      little_endian(flags) + little_endian(width - 1, 3) + little_endian(height - 1, 3);
  return webp_chunk("RIFF", "WEBP" + webp_chunk("VP8X", header) + chunks);
}

std::string webp_frame(const Tensor& image, int left, int top) {
  return webp_chunk("ANMF", little_endian(left / 2, 3) + little_endian(top / 2, 3) +
                                little_endian(image.size(2) - 1, 3) +
                                little_endian(image.size(1) - 1, 3) + little_endian(0) +
                                webp_of(image).substr(12));
}

TEST(Webp, GivesThePixelsThatWereEncoded) {
  EXPECT_THAT(decoded(webp_of(ramps()), {ImageReadMode::Unchanged}), IsNear(ramps()));
  EXPECT_THAT(decoded(webp_of(ramps(), false)), IsNear(ramps(), 6));
  const Tensor clear = cat({ramps(), ramps().narrow(0, 1, 1)});
  EXPECT_THAT(decoded(webp_of(clear), {ImageReadMode::Unchanged}), IsNear(clear));
  EXPECT_THAT(decoded(webp_of(clear)), IsNear(ramps()));
}

TEST(Webp, IsTurnedUpright) {
  const std::string exif = webp_chunk("EXIF", exif_with(6));
  const std::string file = extended_webp(kHasExif, 40, 24, webp_of(ramps()).substr(12) + exif);
  EXPECT_THAT(decoded(file), IsNear(ramps().transpose(1, 2).flip(2)));
  EXPECT_THAT(decoded(file, {.apply_exif_orientation = false}), IsNear(ramps()));
}

TEST(Webp, AnAnimationGivesItsFirstFrameOnAClearCanvas) {
  const std::string frames =
      webp_chunk("ANIM", "abcdef") + webp_frame(ramps(3, 5), 4, 2) + webp_frame(ramps(5, 9), 0, 0);
  const Tensor expected = zeros({4, 5, 9}, {DType::UInt8});
  expected.narrow(1, 2, 3).narrow(2, 4, 5).copy_(
      convert_image_mode(ramps(3, 5), ImageReadMode::RGBAlpha));
  EXPECT_THAT(
      decoded(extended_webp(kAnimated | kHasAlpha, 9, 5, frames), {ImageReadMode::Unchanged}),
      IsNear(expected));
  EXPECT_FAILS(decoded(extended_webp(kAnimated, 8, 5, frames)), Format, "outside its canvas");
  EXPECT_FAILS(decoded(extended_webp(kAnimated, 9, 5, "")), Format, "has no frame");
  EXPECT_FAILS(decoded(extended_webp(kAnimated, 20000, 20000, frames)), Format, "the limit is");
}

TEST(Webp, ABrokenFileIsAnError) {
  std::string file = webp_of(ramps(), false);
  for (std::size_t size = 15; size < file.size(); ++size)
    EXPECT_FAILS(decoded(file.substr(0, size)), Format, "broken WebP file: it is cut off") << size;
  EXPECT_FAILS(decoded(file.replace(26, 4, "\xff\x3f\xff\x3f")), Format,
               "cannot hold 16383 x 16383");
  EXPECT_FAILS(decoded(file.replace(23, 3, "abc")), Format, "it is corrupt");
}

}  // namespace
}  // namespace wick::vision
