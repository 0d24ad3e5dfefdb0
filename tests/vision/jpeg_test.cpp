#include "picture_files.hpp"

namespace wick::vision {
namespace {

void progressive(jpeg_compress_struct& jpeg) { jpeg_simple_progression(&jpeg); }

std::string with_segment(std::string file, int marker, const std::string& data) {
  return file.insert(2, bytes({0xff, marker}) + big_endian(data.size() + 2, 2) + data);
}

Tensor noise() { return randint(0, 256, {3, 32, 32}, {Generator(1)}).to(DType::UInt8); }

TEST(Jpeg, AnySubsamplingReadsBackWhetherProgressiveOrNot) {
  for (const auto& sampling : {std::pair{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {3, 2}}) {
    for (const bool in_passes : {false, true}) {
      const std::string file = jpeg_of(ramps(), [&](jpeg_compress_struct& jpeg) {
        std::tie(jpeg.comp_info[0].h_samp_factor, jpeg.comp_info[0].v_samp_factor) = sampling;
        if (in_passes) progressive(jpeg);
      });
      // Rounding costs up to 3, and each pixel that shares its colour 1 more along the ramp.
      EXPECT_THAT(decoded(file), IsNear(ramps(), 3 + sampling.first));
    }
  }
}

TEST(Jpeg, GreyAndInksBecomeRgb) {
  const std::string gray = jpeg_of(full({1, 1, 1}, 77, {DType::UInt8}));
  EXPECT_THAT(decoded(gray), HasValues({77, 77, 77}));
  EXPECT_THAT(decoded(gray, {ImageReadMode::Unchanged}), HasValues({77}));
  // Inverted: no cyan, half magenta, all yellow, and a fifth of black.
  const Tensor inks = tensor({255, 128, 0, 204}, {DType::UInt8}).view({4, 1, 1});
  EXPECT_THAT(decoded(jpeg_of(inks)), HasValues({204, 102, 0}));
  const auto ycck = [](jpeg_compress_struct& jpeg) { jpeg_set_colorspace(&jpeg, JCS_YCCK); };
  EXPECT_THAT(decoded(jpeg_of(inks, ycck), {ImageReadMode::Unchanged}),
              HasValues({204, 102, 0}, 1));
}

TEST(Jpeg, TheOrientationIsFoundBehindOtherSegments) {
  const std::string plain = jpeg_of(ramps());
  std::string file = with_segment(plain, 0xe1, "Exif" + bytes({0, 0}) + exif_with(6));
  file = with_segment(with_segment(file, 0xe1, "some XMP"), 0xe1, "");
  EXPECT_THAT(decoded(file), IsNear(decoded(plain).rot90(-1, {1, 2})));
}

TEST(Jpeg, EveryCutIsRefusedAndNoFlippedByteCrashesOrPrints) {
  testing::internal::CaptureStderr();
  const std::string tagged = with_segment(jpeg_of(ramps()), 0xe1, "Exif" + exif_with(1));
  for (const std::string& file : {tagged, jpeg_of(ramps(), progressive)}) {
    std::size_t refused = 0;
    for (std::size_t i = 0; i < file.size(); ++i) {
      EXPECT_FAILS(decoded(file.substr(0, i)), Format, i < 3 ? "the input is" : "it is cut off");
      std::string flipped = file;
      flipped[i] ^= 0x55;
      try {
        (void)decoded(flipped);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::Format);
        ++refused;
      }
    }
    // JPEG has no checksum, so some flips only change the picture.
    EXPECT_GT(refused, 0);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Jpeg, AScanThatEndsEarlyKeepsWhatItHas) {
  const std::string end = "\xff\xd9";
  const std::string file = jpeg_of(noise());
  const Tensor partial = decoded(file.substr(0, file.size() * 3 / 4) + end);
  EXPECT_THAT(partial.narrow(1, 0, 8), IsNear(decoded(file).narrow(1, 0, 8)));
  EXPECT_THAT(partial.select(1, 31).select(1, 31), HasValues({128, 128, 128}));

  // The last scan has only the lowest bit of the luminance.
  const std::string passes = jpeg_of(ramps(), progressive);
  EXPECT_THAT(decoded(passes.substr(0, passes.rfind("\xff\xda") + 12) + end), IsNear(ramps(), 6));

  const std::array<jpeg_scan_info, 3> scans{
      {{1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}}};
  const std::string apart = jpeg_of(ramps(), [&](jpeg_compress_struct& jpeg) {
    jpeg.scan_info = scans.data();
    jpeg.num_scans = scans.size();
  });
  EXPECT_THAT(decoded(apart), IsNear(ramps(), 4));
  // With no chroma, the picture is grey.
  const Tensor grey =
      decoded(apart.substr(0, apart.find("\xff\xda", apart.find("\xff\xda") + 2)) + end);
  EXPECT_THAT(grey.select(0, 0), IsNear(grey.select(0, 2)));
}

TEST(Jpeg, PaddingAndTrailersAreHarmless) {
  const std::string file = jpeg_of(noise());
  const auto with = [&](std::size_t place, const std::string& extra) {
    return decoded(std::string(file).insert(place, extra));
  };
  EXPECT_THAT(with(file.size(), "a video follows"), IsNear(decoded(file)));
  EXPECT_THAT(with(file.find("\xff\xdb"), "stray bytes in the header"), IsNear(decoded(file)));
  EXPECT_THAT(with(file.size() - 2, "abcdefg"), IsNear(decoded(file)));
  EXPECT_THAT(with(file.size() - 2, std::string(500, '\0')), IsNear(decoded(file)));
  EXPECT_THAT(with(file.size() - 2, std::string(500, 'x')), IsNear(decoded(file)));
  EXPECT_THAT(decoded(file.substr(0, file.size() - 2) + "a trailer and no end mark"),
              IsNear(decoded(file)));
}

TEST(Jpeg, ArithmeticCodingAndImpliedHuffmanTablesGiveTheSamePixels) {
  const std::string file = jpeg_of(noise());
  EXPECT_THAT(decoded(jpeg_of(noise(), [](jpeg_compress_struct& jpeg) { jpeg.arith_code = TRUE; })),
              IsNear(decoded(file)));
  // A frame of Motion JPEG leaves out the standard tables.
  const std::string frame =
      file.substr(0, file.find("\xff\xc4")) + file.substr(file.find("\xff\xda"));
  EXPECT_THAT(decoded(frame), IsNear(decoded(file)));
}

TEST(Jpeg, WhatAHeaderClaimsIsRefusedAtOnce) {
  const std::string file = jpeg_of(ramps(), progressive);
  const auto with = [&](std::size_t offset, const std::string& claim) {
    return decoded(std::string(file).replace(file.find("\xff\xc2") + offset, claim.size(), claim));
  };
  EXPECT_FAILS(with(5, bytes({60, 0, 60, 0})), Format, "bytes cannot hold 15360 x 15360 pixels");
  EXPECT_FAILS(with(5, bytes({250, 0, 250, 0})), Format, "the limit is 268435456");
  EXPECT_FAILS(with(4, bytes({12})), Format, "12-bit samples, which Wick lacks");
  EXPECT_FAILS(with(1, "\xc5"), Format, "hierarchical coding, which Wick lacks");
}

TEST(Jpeg, EndlessScansAreRefused) {
  std::vector<jpeg_scan_info> scans{{1, {0}, 0, 0, 0, 0}};
  for (int k = 1; k < 64; ++k) {
    scans.push_back({1, {0}, k, k, 0, 4});
    for (int bit = 4; bit > 0; --bit) scans.push_back({1, {0}, k, k, bit, bit - 1});
  }
  const std::string file = jpeg_of(ramps().narrow(0, 0, 1), [&](jpeg_compress_struct& jpeg) {
    jpeg.scan_info = scans.data();
    jpeg.num_scans = static_cast<int>(scans.size());
  });
  EXPECT_FAILS(decoded(file), Format, "more scans than the limit of 256");
}

}  // namespace
}  // namespace wick::vision
