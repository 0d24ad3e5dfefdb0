#include <wick/vision.hpp>

#include "support/testing.hpp"

namespace wick::vision {
namespace {

using enum Interpolation;

Tensor random_picture(const Shape& shape) {
  return randint(0, 256, shape, {Generator(1)}).to(DType::UInt8);
}

// The values are those of Pillow 12.
TEST(Resize, BytesComeOutAsPillows) {
  const Tensor x = (arange(35) * 97).remainder(256).to(DType::UInt8).view({1, 5, 7});
  EXPECT_THAT(resize(x, {2, 3}, {Nearest}), HasValues({8, 202, 140, 86, 24, 218}));
  EXPECT_THAT(resize(x, {1, 9}, {Nearest}), HasValues({78, 175, 175, 16, 113, 210, 51, 51, 148}));
  EXPECT_THAT(resize(x, {2, 3}, {Bilinear}), HasValues({93, 117, 145, 154, 114, 137}));
  EXPECT_THAT(resize(x, {1, 9}, {Bilinear}),
              HasValues({132, 125, 116, 111, 113, 115, 132, 146, 148}));
  EXPECT_THAT(resize(x, {2, 3}, {Bicubic}), HasValues({88, 117, 146, 159, 109, 137}));
  EXPECT_THAT(resize(x, {1, 9}, {Bicubic}),
              HasValues({135, 124, 116, 113, 113, 110, 133, 151, 148}));
  EXPECT_THAT(resize(x, {2, 3}, {Lanczos}), HasValues({85, 116, 146, 161, 108, 138}));
  EXPECT_THAT(resize(x, {1, 9}, {Lanczos}),
              HasValues({134, 125, 116, 114, 113, 108, 133, 153, 147}));
}

TEST(Resize, AnyLayoutAndBatchGivesTheSameBytes) {
  const Tensor x = random_picture({2, 2, 50, 31, 3}).permute({0, 1, 4, 3, 2});
  const Tensor y = resize(x, {7, 64}, {Bicubic});
  EXPECT_THAT(y[1][0], IsNear(resize(x[1][0].contiguous(), {7, 64}, {Bicubic})));
  EXPECT_THAT(resize(x, {7, 64}), IsNear(resize(x.to(DType::Float32), {7, 64}), 1));
  EXPECT_EQ(resize(x.narrow(0, 0, 0), 4).shape(), Shape({0, 2, 3, 4, 6}));
}

TEST(Resize, AMillionTapsDoNotOverflow) {
  EXPECT_THAT(resize(full({1, 1, 1 << 20}, 255, {DType::UInt8}), {1, 1}), HasValues({255}));
}

TEST(Preprocessing, EqualsItsStepsOneByOne) {
  const Tensor x = random_picture({3, 41, 67});
  for (const Interpolation mode : {Nearest, Bicubic}) {
    for (const Ints& size : {Ints(20), Ints{19, 25}, Ints{30, 70}}) {
      const Preprocessing steps{ImageReadMode::RGB, 23, mode, size, false, {0.1, 0.2, 0.3}, 0.5};
      const Tensor sized = center_crop(resize(x, 23, {mode}), size);
      EXPECT_THAT(steps(x), IsNear(normalize(convert_image_dtype(sized), steps.mean, steps.std)));
    }
  }
  EXPECT_FAILS(Preprocessing()(zeros({3, 2, 2})), DType, "must be uint8, not float32");
  EXPECT_FAILS(Preprocessing()(random_picture({8, 8, 3})), Shape,
               "with 1 to 4 channels, not [8, 8, 3]");
}

TEST(Preprocessing, AThinPictureCostsOnlyItsCrop) {
  const Tensor line = full({1, 1, 20'000}, 255, {DType::UInt8});
  EXPECT_FAILS(resize(line, 256), Value, "over the limit of 268435456 pixels");
  const Preprocessing steps{.resize_size = 256, .crop_size = 224};
  EXPECT_THAT(steps(line), IsNear(ones({3, 224, 224})));
}

}  // namespace
}  // namespace wick::vision
