#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

Tensor ramp(int64_t size) { return arange(size, {DType::Float32}); }

Tensor scaled(const Tensor& x, double scale, const Settings& settings) {
  return result_of("Resize", {x, {}, tensor({scale})}, settings);
}

Settings pytorchs_nearest() {
  return {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}};
}

TEST(OnnxResize, NearestIsNotMisledByTheRoundingOfItsScale) {
  EXPECT_THAT(scaled(ramp(20), 0.2, pytorchs_nearest()), HasValues({0, 5, 10, 15}));
  EXPECT_THAT(scaled(ramp(10), 0.7, pytorchs_nearest()), HasValues({0, 1, 2, 4, 5, 7, 8}));
  EXPECT_THAT(scaled(ramp(20), 0.2, {{"nearest_mode", "floor"}}), HasValues({2, 7, 12, 17}));
  EXPECT_THAT(scaled(ramp(10), 0.1, {{"nearest_mode", "round_prefer_ceil"}}), HasValues({5}));
}

// PyTorch's rule is floor(i * spacing) in float32, with the spacing and the size from float64.
TEST(OnnxResize, NearestGivesPyTorchsPixelsForEverySizeAndScale) {
  const auto pixels = [](int64_t size, int64_t count, double spacing) {
    std::vector<double> values;
    for (int64_t i = 0; i < count; ++i) {
      const float place = static_cast<float>(i) * static_cast<float>(spacing);
      values.push_back(std::min<double>(std::floor(place), static_cast<double>(size - 1)));
    }
    return HasValues(values);
  };
  for (const int size : {10, 14, 26, 45, 100}) {
    for (const double scale : {0.1, 0.29, 0.3, 1.0 / 3, 0.6, 0.7, 6.0 / 7, 1.1, 1.3, 2.2, 3.7}) {
      EXPECT_THAT(scaled(ramp(size), scale, pytorchs_nearest()),
                  pixels(size, static_cast<int64_t>(size * scale), 1 / scale))
          << size << " by " << scale;
    }
    for (int count = 1; count <= 90; ++count) {
      EXPECT_THAT(result_of("Resize", {ramp(size), {}, {}, tensor({count})}, pytorchs_nearest()),
                  pixels(size, count, 1.0 * size / count))
          << size << " to " << count;
    }
  }
}

TEST(OnnxResize, AScaleGivesTheSizeThatTheFilesProducerMeant) {
  const auto resized = [](const char* producer, int64_t size, double scale) {
    Net net;
    net.input("x").store("scales", tensor({scale})).produced_by(producer);
    net.node("Resize", {"x", "", "scales"}, {"y"}, {{"mode", "linear"}}).output("y");
    return net.load()(ramp(size)).numel();
  };
  EXPECT_EQ(resized("pytorch", 10, 0.7), 7);
  EXPECT_EQ(resized("pytorch", 30, 2.1), 63);
  // These are ONNX Runtime's.
  EXPECT_EQ(resized("other", 10, 0.7), 7);
  EXPECT_EQ(resized("other", 30, 2.1), 62);
  EXPECT_THAT(scaled(ramp(3), 1.2, {{"mode", "linear"}}), HasValues({0, 1, 2}));
}

TEST(OnnxResize, AnAspectRatioRoundsHalfAnElementUp) {
  const Tensor y = result_of("Resize", {ones({25, 10}), {}, {}, tensor({16, 23})},
                             {{"keep_aspect_ratio_policy", "not_smaller"}});
  EXPECT_EQ(y.shape(), (Shape{58, 23}));
}

TEST(OnnxResize, CornersAlignWithTheWholeNumberOfNewElements) {
  const auto linear = [](const char* transformation) {
    return Settings{{"mode", "linear"}, {"coordinate_transformation_mode", transformation}};
  };
  EXPECT_THAT(scaled(ramp(7), 0.5, linear("align_corners")), HasValues({0, 3, 6}));
  EXPECT_THAT(result_of("Resize", {ramp(7), tensor({0.5, 1.0}), tensor({0.5})},
                        linear("tf_crop_and_resize")),
              HasValues({3, 4.5, 6}));
}

TEST(OnnxResize, AnElementOfNoWeightIsNotRead) {
  const Settings settings{{"mode", "linear"}, {"coordinate_transformation_mode", "asymmetric"}};
  EXPECT_THAT(scaled(tensor({1.0, kNaN, 3.0, kNaN}), 0.5, settings), HasValues({1, 3}));
}

TEST(OnnxResize, IntegersSaturateWhereACubicOvershoots) {
  const Tensor y = scaled(tensor({-128, -128, 127, 127}, {DType::Int8}), 2, {{"mode", "cubic"}});
  EXPECT_THAT(y.narrow(0, 0, 3), HasValues({-128, -128, -128}));
  EXPECT_THAT(y.narrow(0, 5, 3), HasValues({127, 127, 127}));
}

}  // namespace
}  // namespace wick::onnx
