#include <wick/vision.hpp>

#include <set>

#include "support/testing.hpp"

namespace wick::vision {
namespace {

Tensor bytes_of(const NestedValues& values) { return tensor(values, {DType::UInt8}); }
Tensor counting(int64_t height, int64_t width) {
  return arange(1, height * width + 1).to(DType::UInt8).view({1, height, width});
}
Tensor pixel(int red, int green, int blue) { return bytes_of({red, green, blue}).view({3, 1, 1}); }

TEST(Transforms, ResizeKeepsTheAspectAndAverages) {
  EXPECT_EQ(resize(zeros({3, 10, 25}), 4).shape(), Shape({3, 4, 10}));
  EXPECT_EQ(resize(zeros({3, 11, 7}), 3).shape(), Shape({3, 4, 3}));
  EXPECT_THAT(resize(bytes_of({{{0, 0, 0, 200}}}), {1, 1}), HasValues({42}));
  EXPECT_THAT(resize(counting(1, 6), {1, 2}, {Interpolation::Nearest}), HasValues({2, 5}));
  EXPECT_FAILS(resize(zeros({4, 4}), 2), Shape, "resize: a picture is [..., C, H, W]");
  EXPECT_FAILS(resize(counting(2, 2), {1, 2, 3}), Value, "one or two positive numbers");
  EXPECT_FAILS(resize(counting(2, 2), 1, {Interpolation::Area}), Value,
               "must be Nearest, Bilinear");
  EXPECT_FAILS(resize(counting(2, 2).to(DType::Int64), 1), DType, "uint8 or floats, not int64");
}

TEST(Transforms, CropsPadWithZeros) {
  EXPECT_THAT(crop(counting(2, 3), 1, -1, 2, 3), HasValues({0, 4, 5, 0, 0, 0}));
  EXPECT_THAT(crop(counting(2, 3), INT64_MIN, INT64_MAX, 1, 2), HasValues({0, 0}));
  // Margins of 0.5 and 1.5 round to even.
  EXPECT_THAT(center_crop(counting(2, 4), 1), HasValues({3}));
  EXPECT_THAT(center_crop(counting(1, 2), {1, 5}), HasValues({0, 1, 2, 0, 0}));
}

TEST(Transforms, DtypesScaleAndNormalizeGoesByChannel) {
  const Tensor all = arange(256).to(DType::UInt8);
  EXPECT_THAT(convert_image_dtype(convert_image_dtype(all), DType::UInt8), IsNear(all));
  EXPECT_THAT(convert_image_dtype(tensor({-1.0, 1.0, 2.0}, {DType::Float16}), DType::UInt8),
              HasValues({0, 255, 255}));
  const Tensor x = convert_image_dtype(pixel(255, 0, 51));
  EXPECT_THAT(vision::normalize(x, {0.5, 1, 0}, 0.5), HasValues({1, -2, 0.4}, 1e-6));
  EXPECT_FAILS(vision::normalize(x, {0, 0}, 1), Shape, "mean has 2 numbers");
  EXPECT_FAILS(vision::normalize(x, 0, {1, 0, 1}), Value, "std cannot be 0");
  EXPECT_FAILS(vision::normalize(pixel(1, 2, 3), 0, 1), DType, "see convert_image_dtype");
}

TEST(Transforms, ColoursMoveAndClamp) {
  EXPECT_THAT(adjust_brightness(pixel(200, 10, 0), 1.5), HasValues({255, 15, 0}));
  EXPECT_THAT(adjust_contrast(bytes_of({{{10, 30}}}), 2), HasValues({0, 40}));
  EXPECT_THAT(adjust_saturation(pixel(0, 255, 0), 0), HasValues({149, 149, 149}));
  EXPECT_THAT(adjust_hue(pixel(200, 100, 50), 1.0 / 3), HasValues({50, 200, 100}));
  EXPECT_THAT(adjust_hue(pixel(9, 9, 9), -0.2), HasValues({9, 9, 9}));
  EXPECT_FAILS(adjust_brightness(pixel(1, 2, 3), kNaN), Value, "must be 0 or more");
  EXPECT_FAILS(rgb_to_grayscale(zeros({4, 1, 1})), Shape, "1 or 3 channels");
}

TEST(Transforms, RotationsGoAsTorchvisionsDo) {
  EXPECT_THAT(rotate(counting(2, 2), 90), HasValues({2, 4, 1, 3}));
  EXPECT_THAT(affine(counting(2, 2), {.angle = 90}), HasValues({3, 1, 4, 2}));
  EXPECT_THAT(affine(counting(2, 2), {.translate = {0, 1}, .fill = 9}), HasValues({9, 9, 1, 2}));
  EXPECT_FAILS(rotate(counting(2, 2), kInf), Value, "is not finite");
  EXPECT_FAILS(rotate(counting(2, 2), 1, {.fill = 256}), Value, "uint8 is from 0 to 255");
}

TEST(Augmentations, ACropReachesEveryPlace) {
  const Generator generator(1);
  std::set<int> seen;
  for (int i = 0; i < 100; ++i) {
    seen.insert(
        random_crop(counting(2, 2), 1, {.padding = {1, 0}, .fill = 9, .generator = generator})
            .item<int>());
  }
  EXPECT_THAT(seen, ElementsAre(1, 2, 3, 4, 9));
  EXPECT_THAT(random_crop(counting(1, 1), {3, 2}, {.padding = {1, 2, 0, 0}}),
              HasValues({0, 0, 0, 0, 0, 1}));
  EXPECT_THAT(random_crop(counting(1, 2), 4, {.pad_if_needed = true}).sum(), HasValues({3}));
  EXPECT_FAILS(random_crop(counting(1, 2), 2), Shape, "too small for a crop of [2]");
}

TEST(Augmentations, FlipsComeAsOftenAsAsked) {
  const Generator generator(2);
  int flips = 0;
  for (int i = 0; i < 400; ++i)
    flips += random_horizontal_flip(counting(1, 2), {0.25, generator})[0][0][0].item<int>() - 1;
  // The tolerance is over three standard deviations of the binomial distribution.
  EXPECT_NEAR(flips, 100, 30);
  EXPECT_FAILS(random_vertical_flip(counting(1, 2), {1.5}), Value,
               "p must be from 0 to 1, not 1.5");
}

TEST(Augmentations, RectanglesHaveTheAreaAndShapeAskedFor) {
  const Tensor x = counting(8, 8);
  const Tensor part = random_resized_crop(x, {2, 8}, {{0.25, 0.25}, {4, 4}});
  EXPECT_THAT(part - part.min(), IsNear(counting(2, 8) - 1));
  // No crop of that area fits, so the centre crop is taken.
  EXPECT_THAT(random_resized_crop(x, {2, 8}, {{1, 1}, {4, 4}}), IsNear(x.narrow(1, 3, 2)));
  const Tensor erased = random_erasing(x, {1, {0.1875, 0.1875}, {3, 3}}).eq(0);
  EXPECT_THAT(stack({erased.sum(), erased.sum(1).max()}), HasValues({12, 6}));
  EXPECT_THAT(x, IsNear(counting(8, 8)));
  EXPECT_FAILS(random_resized_crop(x, 2, {.scale = {1, 0.5}}), Value, "scale cannot run from 1 to");
  EXPECT_FAILS(random_affine(x, {1, 2, 3}), Value, "degrees cannot have 3 numbers");
}

TEST(Augmentations, JitterSpansItsRange) {
  const Generator generator(3);
  std::set<int> seen;
  for (int i = 0; i < 100; ++i)
    seen.insert(
        color_jitter(bytes_of({{{10}}}), {.brightness = 0.2, .generator = generator}).item<int>());
  EXPECT_THAT(seen, ElementsAre(8, 9, 10, 11));
  EXPECT_FAILS(color_jitter(pixel(1, 2, 3), {.hue = 0.6}), Value, "hue must be from 0 to 0.5");
}

}  // namespace
}  // namespace wick::vision
