#include "models/onnx_optimized.hpp"

namespace wick::onnx {
namespace {

Tensor uint8s(const NestedValues& values) { return tensor(values, {DType::UInt8}); }
Tensor int8s(const NestedValues& values) { return tensor(values, {DType::Int8}); }

/// Adds Q and DQ after a value, and names the result after it, with "'" added.
Net& round_trip(Net& net, const std::string& value, double scale, int zero_point) {
  const std::string grid = value + ".scale";
  const std::string zero = value + ".zero";
  return net.store(grid, tensor(scale))
      .store(zero, uint8s(zero_point))
      .node("QuantizeLinear", {value, grid, zero}, {value + ".levels"})
      .node("DequantizeLinear", {value + ".levels", grid, zero}, {value + "'"});
}

/// The net becomes these nodes, and its results stay as they were.
void expect_integer_nodes(const Net& net, const Tensor& x, const Names& nodes, double tolerance) {
  EXPECT_EQ(optimized_nodes(net), nodes);
  EXPECT_THAT(net.load()(x), IsNear(net.load(false)(x), tolerance));
}

TEST(OnnxQuantized, QuantizeLinearRoundsToEvenAndSaturates) {
  const Tensor x = tensor({{-1000.0, 1.0, 3.0}, {5.0, -3.0, 1000.0}});
  EXPECT_THAT(result_of("QuantizeLinear", {x, tensor(2.0), uint8s(1)}),
              HasValues({0, 1, 3, 3, 0, 255}));
  EXPECT_THAT(result_of("QuantizeLinear", {x, tensor({2.0, 1.0}), int8s({0, 9})}, {{"axis", 0}}),
              HasValues({-128, 0, 2, 14, 6, 127}));
  EXPECT_THAT(result_of("DequantizeLinear", {int8s({{1, 2, 3}}), tensor({{10.0, 0.5}})},
                        {{"block_size", 2}}),
              HasValues({10, 20, 1.5}));
  EXPECT_FAILS(result_of("QuantizeLinear", {x, tensor({2.0, 1.0})}), Shape, "must be [3], not [2]");
}

TEST(OnnxQuantized, DynamicQuantizationSpansTheRangeAndZero) {
  const Tensor x = tensor({-10.0, 0.0, 500.0});
  EXPECT_THAT(result_of("DynamicQuantizeLinear", {x}), HasValues({0, 5, 255}));
  EXPECT_THAT(result_of("DynamicQuantizeLinear", {x}, {}, 1), HasValues({2}));
  EXPECT_THAT(result_of("DynamicQuantizeLinear", {zeros({2})}, {}, 1), HasValues({1}));
}

TEST(OnnxQuantized, ZeroPointsMayVaryByRowAndByColumn) {
  const Tensor a = uint8s({{255, 1}, {2, 3}});
  const Tensor b = int8s({{-128, 1}, {4, 2}});
  EXPECT_THAT(result_of("MatMulInteger", {a, b, uint8s(1), int8s({0, 1})}),
              HasValues({-32512, 0, -120, 2}));
  EXPECT_THAT(result_of("MatMulInteger", {a, b, uint8s({1, 2})}), HasValues({-32512, 254, 4, 2}));
}

TEST(OnnxQuantized, AConvolutionPadsWithItsZeroPoint) {
  const Tensor x = uint8s({{{12, 13}}});
  EXPECT_THAT(result_of("ConvInteger", {x, int8s({{{1, 10}}}), uint8s(10)}, {{"pads", List{1, 1}}}),
              HasValues({20, 32, 3}));
}

TEST(OnnxQuantized, AResidualBlockInTheQdqFormStaysInIntegers) {
  manual_seed(0);
  Net net;
  round_trip(net.input("x"), "x", 0.03125, 127)
      .store("levels", randint(-128, 128, {4, 4, 3, 3}, {.dtype = DType::Int8}))
      .store("scales", tensor({0.0078125, 0.00390625, 0.0078125, 0.015625}))
      .node("DequantizeLinear", {"levels", "scales"}, {"w"}, {{"axis", 0}})
      .node("Conv", {"x'", "w"}, {"conv"}, {{"pads", List{1, 1, 1, 1}}});
  round_trip(net, "conv", 0.125, 128)
      .node("Add", {"x'", "conv'"}, {"sum"})
      .node("Relu", {"sum"}, {"block"});
  round_trip(net, "block", 0.0625, 3)
      .node("MaxPool", {"block'"}, {"top"}, {{"kernel_shape", List{2, 2}}});
  round_trip(net, "top", 0.0625, 3).output("top'");
  expect_integer_nodes(net, randn({2, 4, 5, 6}),
                       {"QuantizeLinear", "FusedIntegerConv", "MaxPool", "DequantizeLinear"}, 0);
}

Net dynamically_quantized_layer() {
  manual_seed(0);
  Net net;
  net.input("x")
      .store("w", randint(-128, 128, {8, 5}, {.dtype = DType::Int8}))
      .store("w.scale", rand({5}) / 100)
      .store("bias", randn({5}))
      .node("DynamicQuantizeLinear", {"x"}, {"levels", "scale", "zero"})
      .node("MatMulInteger", {"levels", "w", "zero"}, {"sums"})
      .node("Cast", {"sums"}, {"floats"}, {{"to", 1}})
      .node("Mul", {"scale", "w.scale"}, {"factor"})
      .node("Mul", {"floats", "factor"}, {"product"})
      .node("Add", {"bias", "product"}, {"sum"})
      .node("Relu", {"sum"}, {"y"})
      .output("y");
  return net;
}

TEST(OnnxQuantized, DynamicQuantizationBecomesOneLayer) {
  expect_integer_nodes(dynamically_quantized_layer(), randn({2, 3, 8}),
                       {"DynamicQuantizeLinear", "Mul", "FusedIntegerMatMul"}, 1e-5);
}

TEST(OnnxQuantized, NoGradientPassesRoundedActivations) {
  const Model model = dynamically_quantized_layer().load();
  EXPECT_TRUE(model.parameters().empty());
  EXPECT_FALSE(model(randn({2, 8}, {.requires_grad = true})).requires_grad());
}

TEST(OnnxQuantized, AModelThatIsGivenLevelsHasNoParameters) {
  Net net;
  net.input("x", {}, DType::UInt8)
      .store("w", int8s({{1, 2}}))
      .store("scales", tensor({0.5, 2.0}))
      .node("MatMulInteger", {"x", "w"}, {"sums"})
      .node("Cast", {"sums"}, {"floats"}, {{"to", 1}})
      .node("Mul", {"floats", "scales"}, {"y"})
      .output("y");
  EXPECT_TRUE(net.load().parameters().empty());
  EXPECT_THAT(net.load()(uint8s({{3}, {1}})), HasValues({1.5, 12, 0.5, 4}));
}

TEST(OnnxQuantized, LoadingLeavesHugeBroadcastConstantsAlone) {
  Net net;
  round_trip(net.input("x"), "x", 1, 0)
      .store("sizes", tensor({int64_t{1} << 50}))
      .store("w", uint8s({{1, 2}}))
      .store("b", tensor({1, 2}, {DType::Int32}))
      .node("Expand", {"x.scale", "sizes"}, {"huge"})
      .node("QuantizeLinear", {"huge", "x.scale"}, {"levels"})
      .node("DequantizeLinear", {"levels", "x.scale"}, {"floats"})
      .node("DequantizeLinear", {"w", "x.scale", "x.zero"}, {"weight"})
      .node("DequantizeLinear", {"b", "huge"}, {"bias"})
      .node("Gemm", {"x'", "weight", "bias"}, {"y"})
      .output("y")
      .output("floats");
  EXPECT_EQ(optimized_nodes(net), (Names{"QuantizeLinear", "QuantizeLinear", "DequantizeLinear",
                                         "DequantizeLinear", "FusedIntegerMatMul"}));
}

TEST(OnnxQuantized, FusionHidesNoMissingInput) {
  Net net;
  round_trip(net.input("x"), "x", 1, 0)
      .node("DequantizeLinear", {"", "x.scale", "x.zero"}, {"nothing"})
      .node("Add", {"x'", "nothing"}, {"sum"});
  round_trip(net, "sum", 1, 0).output("sum'");
  EXPECT_FAILS(net.load()(ones({2})), Format, "its input 0 is missing");
  const Tensor levels = uint8s({{1, 2}, {3, 4}});
  const Tensor one = tensor(1.0);
  const Tensor zero = uint8s(0);
  EXPECT_FAILS(result_of("QLinearMatMul", {levels, one, zero, levels, {}, zero, one, zero}), Format,
               "scale is missing");
}

TEST(OnnxQuantized, AnEmptyBatchGivesAnEmptyResult) {
  EXPECT_EQ(dynamically_quantized_layer().load()(zeros({0, 8})).shape(), (Shape{0, 5}));
  const Tensor weight = ones({3, 2, 1, 1}, {DType::Int8});
  EXPECT_EQ(result_of("ConvInteger", {zeros({0, 2, 4, 4}, {DType::UInt8}), weight}).shape(),
            (Shape{0, 3, 4, 4}));
}

TEST(OnnxQuantized, FourBitWeightsStayPackedAndPassGradients) {
  // The first column has the levels 0 to 15 twice, and the second has only 9s.
  const Tensor pairs = (arange(16) % 8 * 34 + 16).to(DType::UInt8);
  Net net;
  net.input("x")
      .store("w", stack({pairs, full_like(pairs, 0x99)}).unsqueeze(1))
      .store("scales", tensor({0.5, 3.0}))
      .store("bias", tensor({1.0, 2.0}))
      .node("com.microsoft.MatMulNBits", {"x", "w", "scales"}, {"product"},
            {{"K", 32}, {"N", 2}, {"bits", 4}, {"block_size", 32}})
      .node("Add", {"product", "bias"}, {"y"})
      .output("y");
  EXPECT_EQ(optimized_nodes(net), Names{"FusedBlockLinear"});
  for (const bool optimize : {false, true}) {
    const Model model = net.load(optimize);
    const Tensor x = ones({1, 32}, {.requires_grad = true});
    const Tensor y = model(x);
    EXPECT_THAT(y, HasValues({-7, 98}, 1e-4));
    y.sum().backward();
    EXPECT_THAT(x.grad()[0].narrow(0, 0, 3), HasValues({-1, -0.5, 0}));
    ASSERT_EQ(model.parameters().size(), 1);
    EXPECT_THAT(model.parameters()[0].grad(), HasValues({1, 1}));
  }
}

}  // namespace
}  // namespace wick::onnx
