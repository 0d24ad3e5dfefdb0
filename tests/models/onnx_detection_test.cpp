// The expected values follow from the specification by arithmetic.
#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

/// Three boxes of 2 by 2. The first two have an IoU of 1/3, and the second's corners are flipped.
Tensor suppressed(const Tensor& scores, int64_t most, double overlap, const Tensor& least = {}) {
  const Tensor boxes = tensor({{{0.0, 0.0, 2.0, 2.0}, {2.0, 3.0, 0.0, 1.0}, {5.0, 5.0, 7.0, 7.0}}});
  return result_of("NonMaxSuppression",
                   {boxes, scores.view({1, -1, 3}), tensor(most), tensor(overlap), least});
}

TEST(OnnxSuppression, KeepsTheBestOfOverlappingBoxesInEachClass) {
  const Tensor scores = tensor({{0.5, 0.9, 0.1}, {0.7, 0.7, 0.8}});
  EXPECT_THAT(suppressed(scores, 9, 0.3), HasValues({0, 0, 1, 0, 0, 2, 0, 1, 2, 0, 1, 0}));
  EXPECT_THAT(suppressed(scores[0], 9, 0.4), HasValues({0, 0, 1, 0, 0, 0, 0, 0, 2}));
  EXPECT_THAT(suppressed(scores, 1, 0.3), HasValues({0, 0, 1, 0, 1, 2}));
  EXPECT_THAT(suppressed(scores[0], 9, 1, tensor(0.5)), HasValues({0, 0, 1}));
  EXPECT_EQ(suppressed(scores, 0, 0.3).shape(), (Shape{0, 3}));
}

TEST(OnnxSuppression, AScoreOfNaNComesLast) {
  EXPECT_THAT(suppressed(tensor({kNaN, 0.2, kNaN}), 9, 0.3), HasValues({0, 0, 1, 0, 0, 2}));
}

TEST(OnnxSuppression, ComparesABoxWithAllThatWereKept) {
  // A row of 100 boxes that do not touch, and then a copy of each with a lower score.
  const Tensor left = arange(200.0) % 100 * 3;
  const Tensor boxes = stack({zeros_like(left), left, ones_like(left), left + 1}, 1).unsqueeze(0);
  const Tensor kept =
      result_of("NonMaxSuppression", {boxes, -arange(200.0).view({1, 1, 200}), tensor(500)});
  EXPECT_THAT(kept.select(1, 2), IsNear(arange(100)));
}

TEST(OnnxSuppression, RefusesInputsThatDoNotFit) {
  EXPECT_FAILS(suppressed(ones({3}), 1, 1.5), Value, "iou_threshold must be from 0 to 1");
  EXPECT_FAILS(result_of("NonMaxSuppression", {ones({1, 2, 4}), ones({1, 1, 3})}), Shape,
               "not [1, 2, 4] and [1, 1, 3]");
}

/// Each pixel is 4 times its row, plus its column.
Tensor pixel_ramp() { return arange(16.0).view({1, 1, 4, 4}); }

TEST(OnnxRegions, RoiAlignAveragesInterpolatedSamples) {
  const Tensor x = pixel_ramp().requires_grad_();
  const Settings settings{{"output_height", 1}, {"output_width", 2}, {"spatial_scale", 0.5}};
  const Tensor y =
      result_of("RoiAlign", {x, tensor({{0.0, 2.0, 8.0, 6.0}}), tensor({0})}, settings);
  EXPECT_THAT(y, HasValues({6.5, 8.5}, 1e-6));
  y.sum().backward();
  EXPECT_THAT(x.grad().sum(-1), HasValues({0, 1, 1, 0}, 1e-6));
}

TEST(OnnxRegions, RoiAlignTakesNoRegionsAndRefusesBadOnes) {
  const auto aligned = [](const Tensor& regions, const Tensor& images) {
    return result_of("RoiAlign", {pixel_ramp(), regions, images});
  };
  EXPECT_EQ(aligned(zeros({0, 4}), zeros({0}, {DType::Int64})).shape(), (Shape{0, 1, 1, 1}));
  EXPECT_FAILS(aligned(ones({1, 4}), tensor({1})), Index, "in image 1 of a batch of 1");
  EXPECT_FAILS(aligned(tensor({{0.0, 0.0, 1e30, 1.0}}), tensor({0})), Value, "the limit is 2048");
}

TEST(OnnxRegions, MaxRoiPoolGivesZeroForABinOutsideThePicture) {
  const Tensor y = result_of("MaxRoiPool", {-pixel_ramp(), tensor({{0.0, 2.0, 1.0, 5.0, 2.0}})},
                             {{"pooled_shape", List{2, 2}}});
  EXPECT_THAT(y, HasValues({-6, 0, -10, 0}));
}

TEST(OnnxPatches, Col2ImAddsOverlapsAndDropsThePadding) {
  const Tensor columns = tensor({{{1.0, 2.0, 3.0}, {10.0, 20.0, 30.0}}});
  EXPECT_THAT(result_of("Col2Im", {columns, tensor({3}), tensor({2})}, {{"pads", List{1, 0}}}),
              HasValues({12, 23, 30}));
  EXPECT_FAILS(result_of("Col2Im", {columns, tensor({9}), tensor({2})}), Shape,
               "does not hold 8 blocks");
}

TEST(OnnxPatches, DeformConvSamplesAtItsOffsetsAndLearnsThem) {
  const Tensor offsets = tensor({0.5, 0.25}).view({1, 2, 1, 1}).requires_grad_();
  const Tensor y =
      result_of("DeformConv", {pixel_ramp(), full({1, 1, 1, 1}, 2.0), offsets, tensor({1.0})},
                {{"strides", List{4, 4}}});
  EXPECT_THAT(y, HasValues({5.5}));
  y.sum().backward();
  EXPECT_THAT(offsets.grad(), HasValues({8, 2}));
}

TEST(OnnxPatches, AffineGridMapsTheCentresOfPixels) {
  const Tensor theta = tensor({{{2.0, 0.0, 1.0}, {0.0, 1.0, 3.0}}});
  EXPECT_THAT(result_of("AffineGrid", {theta, tensor({1, 1, 1, 2})}), HasValues({0, 3, 2, 3}));
}

}  // namespace
}  // namespace wick::onnx
