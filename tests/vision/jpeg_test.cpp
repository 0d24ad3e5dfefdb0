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
    EXPECT_GT(refused, file.size() / 10);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST(Jpeg, MissingDataAreNotFilledIn) {
  const std::string file = jpeg_of(noise());
  const std::string end = "\xff\xd9";
  EXPECT_FAILS(decoded(file.substr(0, file.size() / 2) + end), Format, "premature end");
  // As a download leaves a file for which it made room.
  const std::string zeroed = file.substr(0, file.size() / 2) + std::string(file.size(), '\0');
  EXPECT_FAILS(decoded(zeroed), Format, "it is cut off");
  EXPECT_FAILS(decoded(zeroed + end), Format, "extraneous bytes");

  const std::array<jpeg_scan_info, 3> scans{
      {{1, {0}, 0, 63, 0, 0}, {1, {1}, 0, 63, 0, 0}, {1, {2}, 0, 63, 0, 0}}};
  const std::string apart = jpeg_of(ramps(), [&](jpeg_compress_struct& jpeg) {
    jpeg.scan_info = scans.data();
    jpeg.num_scans = scans.size();
  });
  EXPECT_THAT(decoded(apart), IsNear(ramps(), 4));
  EXPECT_FAILS(decoded(apart.substr(0, apart.rfind("\xff\xda")) + end), Format,
               "one of its channels has no data");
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
  EXPECT_FAILS(with(file.size() - 2, std::string(500, 'x')), Format, "extraneous bytes");
}

TEST(Jpeg, WhatAHeaderClaimsIsRefusedAtOnce) {
  const std::string file = jpeg_of(ramps(), progressive);
  const auto with = [&](std::size_t offset, const std::string& claim) {
    return decoded(std::string(file).replace(file.find("\xff\xc2") + offset, claim.size(), claim));
  };
  EXPECT_FAILS(with(5, bytes({60, 0, 60, 0})), Format, "bytes cannot hold 15360 x 15360 pixels");
  EXPECT_FAILS(with(5, bytes({250, 0, 250, 0})), Format, "the limit is 268435456");
  EXPECT_FAILS(with(4, bytes({12})), Format, "12-bit samples, which Wick lacks");
  EXPECT_FAILS(with(1, "\xca"), Format, "arithmetic coding, which Wick lacks");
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
