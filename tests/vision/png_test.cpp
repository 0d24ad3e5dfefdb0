#include "picture_files.hpp"

namespace wick::vision {
namespace {

Tensor unchanged(const Png& png) { return decoded(png.file(), {ImageReadMode::Unchanged}); }

TEST(Png, GreyOfEachDepthFillsTheRange) {
  EXPECT_THAT(unchanged({3, 1, 1, Png::Gray, {{0b10100000}}}), HasValues({255, 0, 255}));
  EXPECT_THAT(unchanged({4, 1, 2, Png::Gray, {{0b00011011}}}), HasValues({0, 85, 170, 255}));
  EXPECT_THAT(unchanged({2, 1, 4, Png::Gray, {{0x1f}}}), HasValues({17, 255}));
  // 0x00ff is nearer to 1 than to its high byte.
  EXPECT_THAT(unchanged({3, 1, 16, Png::Gray, {{0x80, 0, 0, 0xff, 0xff, 0xff}}}),
              HasValues({128, 1, 255}));
  EXPECT_THAT(unchanged({1, 1, 16, Png::RGBAlpha, {{1, 1, 2, 2, 3, 3, 4, 4}}}),
              HasValues({1, 2, 3, 4}));
}

TEST(Png, APaletteAndAClearColourAreApplied) {
  Png png{2, 1, 4, Png::Palette, {{0x10}}, png_chunk("PLTE", bytes({1, 2, 3, 4, 5, 6}))};
  EXPECT_THAT(unchanged(png), HasValues({4, 1, 5, 2, 6, 3}));
  png.before += png_chunk("tRNS", bytes({9}));
  EXPECT_THAT(unchanged(png), HasValues({4, 1, 5, 2, 6, 3, 255, 9}));
  EXPECT_THAT(unchanged({2, 1, 8, Png::Gray, {{7, 8}}, png_chunk("tRNS", bytes({0, 7}))}),
              HasValues({7, 8, 0, 255}));
}

TEST(Png, InterlacedPassesFindTheirPlaces) {
  const Png png{
      .width = 3, .height = 3, .rows = {{0}, {2}, {6, 8}, {1}, {7}, {3, 4, 5}}, .interlaced = true};
  EXPECT_THAT(unchanged(png), HasValues({0, 1, 2, 3, 4, 5, 6, 7, 8}));
}

TEST(Png, EachModeGivesItsChannels) {
  const std::string gray = Png{1, 1, 8, Png::GrayAlpha, {{50, 9}}}.file();
  const std::string red = Png{1, 1, 8, Png::RGB, {{255, 0, 0}}}.file();
  EXPECT_THAT(decoded(gray), HasValues({50, 50, 50}));
  EXPECT_THAT(decoded(gray, {ImageReadMode::Gray}), HasValues({50}));
  EXPECT_THAT(decoded(gray, {ImageReadMode::RGBAlpha}), HasValues({50, 50, 50, 9}));
  EXPECT_THAT(decoded(red, {ImageReadMode::GrayAlpha}), HasValues({76, 255}));
}

TEST(Png, EachOrientationComesUpright) {
  const std::vector<Tensor> upright{
      tensor({{1, 2, 3}, {4, 5, 6}}),   tensor({{3, 2, 1}, {6, 5, 4}}),
      tensor({{6, 5, 4}, {3, 2, 1}}),   tensor({{4, 5, 6}, {1, 2, 3}}),
      tensor({{1, 4}, {2, 5}, {3, 6}}), tensor({{4, 1}, {5, 2}, {6, 3}}),
      tensor({{6, 3}, {5, 2}, {4, 1}}), tensor({{3, 6}, {2, 5}, {1, 4}})};
  for (int code = 0; code <= 9; ++code) {
    Png png{3, 2, 8, Png::Gray, {{1, 2, 3}, {4, 5, 6}}};
    (code < 7 ? png.before : png.after) = png_chunk("eXIf", exif_with(code, code % 2 == 0));
    EXPECT_THAT(unchanged(png)[0], IsNear(upright[code == 0 || code == 9 ? 0 : code - 1])) << code;
    EXPECT_THAT(decoded(png.file(), {.apply_exif_orientation = false})[0], IsNear(upright[0]));
  }
}

TEST(Png, AnExifBlockThatIsCutOffIsPassedOver) {
  const std::string exif = exif_with(2);
  for (std::size_t length = 0; length < exif.size(); ++length) {
    const Png png{2, 1, 8, Png::Gray, {{1, 2}}, png_chunk("eXIf", exif.substr(0, length))};
    EXPECT_THAT(unchanged(png), HasValues({1, 2})) << length;
  }
}

TEST(Png, OtherChunksOfAnySizeAreSkipped) {
  const std::string chunks =
      png_chunk("iCCP", bytes(std::vector(9'000'000, 1))) + png_chunk("gAMA", "?");
  EXPECT_THAT(unchanged({1, 1, 8, Png::Gray, {{7}}, chunks}), HasValues({7}));
}

TEST(Png, DamageIsRefusedInSilenceUnlessItFollowsThePixels) {
  const std::string file =
      Png{2, 2, 8, Png::Gray, {{1, 2}, {3, 4}}, png_chunk("eXIf", exif_with(3))}.file();
  const std::size_t last_chunk = file.size() - 12;
  const std::size_t last_crc = last_chunk - 4;
  testing::internal::CaptureStderr();
  for (std::size_t i = 0; i < file.size(); ++i) {
    if (i < last_chunk) {
      EXPECT_FAILS(decoded(file.substr(0, i)), Format, i < 8 ? "the input is" : "it is cut off");
    } else {
      EXPECT_THAT(decoded(file.substr(0, i)), IsNear(decoded(file)));
    }
    std::string flipped = file;
    flipped[i] ^= 0x10;
    // The deflate stream's last byte, before zlib's checksum, is mostly padding.
    if (i < last_crc && i != last_crc - 5) {
      EXPECT_FAILS(decoded(flipped), Format, "the input is") << i;
    } else {
      EXPECT_THAT(decoded(flipped), IsNear(decoded(file)));
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Png, WhatAHeaderClaimsIsNotAllocated) {
  reset_peak_memory_stats();
  const int64_t before = memory_stats().peak_allocated_bytes;
  EXPECT_FAILS(unchanged({16'000, 16'000, 8, Png::RGB, {{1, 2, 3}}}), Format,
               "bytes cannot hold 16000 x 16000 pixels");
  EXPECT_FAILS(unchanged({INT32_MAX, INT32_MAX, 8, Png::Gray, {{1}}}), Format,
               "the limit is 268435456");
  EXPECT_EQ(memory_stats().peak_allocated_bytes, before);
  EXPECT_FAILS(unchanged({1, 2, 8, Png::Gray, {{1}}}), Format, "Not enough image data");
}

TEST(Png, TheBestCompressedPictureIsWithinTheLimit) {
  const std::vector<std::uint8_t> file = encode_png(zeros({1, 3000, 3000}, {DType::UInt8}));
  EXPECT_EQ(decode_image(file, {ImageReadMode::Gray}).shape(), Shape({1, 3000, 3000}));
}

using PictureFile = WithFolder;

TEST_F(PictureFile, WhatIsWrittenReadsBack) {
  for (int64_t channels = 1; channels <= 4; ++channels) {
    const Tensor image = randint(0, 256, {channels, 5, 7}).to(DType::UInt8).mT();
    write_png(image, folder / "a.png");
    EXPECT_THAT(read_image(folder / "a.png", {ImageReadMode::Unchanged}), IsNear(image));
  }
  const std::string old = read(folder / "a.png");
  EXPECT_FAILS(write_png(zeros({3, 2, 2}), folder / "a.png"), DType, "see convert_image_dtype");
  EXPECT_FAILS(encode_png(zeros({5, 2, 2}, {DType::UInt8})), Shape, "not [5, 2, 2]");
  EXPECT_EQ(read(folder / "a.png"), old);
}

TEST_F(PictureFile, TheContentDecidesAndErrorsNameTheFile) {
  EXPECT_EQ(read_image(write("a.png", jpeg_of(ramps()))).shape(), Shape({3, 24, 40}));
  EXPECT_FAILS(read_image(write("b.jpg", "RIFF1234WEBPVP8 ")), Format,
               "b.jpg is a broken WebP file");
  EXPECT_FAILS(read_image(write("c.jpg", "1234ftypheic")), Format, "c.jpg is in the HEIC format");
  EXPECT_FAILS(read_image(write("d.jpg", "GIF89a")), Format, "d.jpg is in the GIF format");
  EXPECT_FAILS(read_image(write("e.jpg", "BMI,age,sex")), Format,
               "e.jpg is not a PNG, JPEG or WebP");
  EXPECT_FAILS(read_image(write("f.jpg", "")), Format, "f.jpg is empty");
  EXPECT_FAILS(read_image(folder / "g.jpg"), Io, "g.jpg");
  std::filesystem::resize_file(folder / "a.png", (int64_t{1} << 31) + 1);
  EXPECT_FAILS(read_image(folder / "a.png"), Format, "the limit for a picture is 2147483648");
}

}  // namespace
}  // namespace wick::vision
