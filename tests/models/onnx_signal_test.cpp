// The expected values follow from the specification by arithmetic.
#include <numbers>

#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

Tensor short_signal() { return tensor({1.0, 2.0, 3.0, 4.0}).view({1, 4, 1}); }

TEST(OnnxFourier, ARealSignalHasASymmetricSpectrum) {
  const Tensor whole = result_of("DFT", {short_signal()});
  EXPECT_THAT(whole, HasValues({10, 0, -2, 2, -2, 0, -2, -2}, 1e-6));
  EXPECT_THAT(result_of("DFT", {whole}, {{"inverse", 1}}),
              HasValues({1, 0, 2, 0, 3, 0, 4, 0}, 1e-6));
  const Tensor half = result_of("DFT", {short_signal()}, {{"onesided", 1}});
  EXPECT_THAT(half, HasValues({10, 0, -2, 2, -2, 0}, 1e-6));
  EXPECT_THAT(result_of("DFT", {half}, {{"inverse", 1}, {"onesided", 1}}),
              IsNear(short_signal(), 1e-6));
  EXPECT_THAT(result_of("DFT", {short_signal(), tensor(2)}), HasValues({3, 0, -1, 0}, 1e-6));
}

TEST(OnnxFourier, TheGradientIsTheAdjointTransform) {
  const Tensor x = short_signal().requires_grad_();
  // The imaginary part of the first frequency is x[3] - x[1].
  result_of("DFT", {x})[0][1][1].backward();
  EXPECT_THAT(x.grad(), HasValues({0, -1, 0, 1}, 1e-6));
}

TEST(OnnxFourier, StftTransformsWindowedFrames) {
  for (const Tensor& x : {short_signal(), short_signal().squeeze(2)}) {
    EXPECT_THAT(result_of("STFT", {x, tensor(2), tensor({1.0, 0.5})}),
                HasValues({2, 0, 0, 0, 5, 0, 1, 0}, 1e-6));
  }
  EXPECT_FAILS(result_of("STFT", {short_signal(), tensor(0)}), Value,
               "frame_step must be positive");
}

TEST(OnnxFourier, TheExportedPhaseOfAnEmptyFrequencyIsZero) {
  Net net;
  net.input("x").store("0", tensor(0)).store("1", tensor(1));
  net.store("zero", tensor(0.0)).node("Constant", {}, {"pi"}, {{"value_float", std::numbers::pi}});
  net.node("DFT", {"x"}, {"exact"}, {{"onesided", 1}})
      .node("Cast", {"exact"}, {"spectrum"}, {{"to", 1}})
      .node("Gather", {"spectrum", "0"}, {"real"}, {{"axis", 2}})
      .node("Gather", {"spectrum", "1"}, {"imaginary"}, {{"axis", 2}})
      .node("Div", {"imaginary", "real"}, {"ratio"})
      .node("Atan", {"ratio"}, {"slope"})
      .node("Add", {"slope", "pi"}, {"above"})
      .node("Sub", {"slope", "pi"}, {"below"})
      .node("Greater", {"imaginary", "zero"}, {"is_above"})
      .node("Less", {"real", "zero"}, {"is_left"})
      .node("Where", {"is_above", "above", "below"}, {"turned"})
      .node("Where", {"is_left", "turned", "slope"}, {"y"})
      .output("y");
  for (const bool optimize : {false, true}) {
    const Model model = net.load(optimize, 20);
    EXPECT_THAT(model(-ones({1, 4, 1})), HasValues({std::numbers::pi, 0, 0}, 1e-6));
    EXPECT_THAT(model(short_signal())[0][1], HasValues({0.75 * std::numbers::pi}, 1e-6));
  }
}

TEST(OnnxFourier, WindowsArePeriodicUnlessAskedOtherwise) {
  EXPECT_THAT(result_of("HannWindow", {tensor(4)}), HasValues({0, 0.5, 1, 0.5}, 1e-7));
  EXPECT_THAT(result_of("BlackmanWindow", {tensor(5)}, {{"periodic", 0}}),
              HasValues({0, 0.34, 1, 0.34, 0}, 1e-7));
}

TEST(OnnxFourier, AMelFilterIsATriangleOnWholeBins) {
  // The corners are at 0, 700 and 2,100 Hz, which are in the bins 0, 1 and 3.
  const Tensor weights = result_of(
      "MelWeightMatrix", {tensor(1), tensor(8), tensor(5000), tensor(0.0), tensor(4900.0)});
  EXPECT_THAT(weights, HasValues({0, 1, 0.5, 0, 0}));
}

}  // namespace
}  // namespace wick::onnx
