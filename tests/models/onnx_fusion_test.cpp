#include <numbers>

#include "models/onnx_optimized.hpp"

namespace wick::onnx {
namespace {

/// The net becomes these nodes, and its results and gradients stay as they were.
void expect_fused(Net net, const Shape& shape, const Names& nodes) {
  net.output("y");
  EXPECT_EQ(optimized_nodes(net), nodes);
  const Model fused = net.load();
  const Model plain = net.load(false);
  const Tensor x = randn(shape, {.requires_grad = true});
  const Tensor expected = plain(x);
  const Tensor upstream = randn(expected.shape());
  const auto gradients = [&](const Model& model) {
    std::vector<Tensor> leaves = model.parameters();
    leaves.push_back(x);
    return grad(model(x), leaves, {.grad_outputs = {upstream}});
  };
  const std::vector<Tensor> actual = gradients(fused);
  const std::vector<Tensor> wanted = gradients(plain);
  ASSERT_EQ(actual.size(), wanted.size());
  for (std::size_t i = 0; i < actual.size(); ++i) EXPECT_THAT(actual[i], IsNear(wanted[i], 1e-4));
  const NoGrad no_grad;
  EXPECT_THAT(fused(x), IsNear(expected, 1e-4));
}

Net with_numbers() {
  manual_seed(0);
  Net net;
  net.input("x");
  const std::map<std::string, double> numbers{{"1", 1},
                                              {"2", 2},
                                              {"3", 3},
                                              {"half", 0.5},
                                              {"eps", 1e-5},
                                              {"root2", std::numbers::sqrt2},
                                              {"cubic", 0.044715},
                                              {"slope", std::sqrt(2 / std::numbers::pi)}};
  for (const auto& [name, value] : numbers) net.store(name, tensor(value));
  return net;
}

Net& erf_gelu(Net& net, const std::string& x, const std::string& divisor = "root2") {
  return net.node("Div", {x, divisor}, {"g1"})
      .node("Erf", {"g1"}, {"g2"})
      .node("Add", {"g2", "1"}, {"g3"})
      .node("Mul", {x, "g3"}, {"g4"})
      .node("Mul", {"g4", "half"}, {"y"});
}

TEST(OnnxFusion, ALinearLayerTakesInItsBiasResidualAndGelu) {
  const auto layer = [](const Tensor& residual) {
    Net net = with_numbers();
    net.store("w", randn({4, 4}))
        .store("b", randn({4}))
        .store("r", residual)
        .node("MatMul", {"x", "w"}, {"a"})
        .node("Add", {"b", "a"}, {"c"})
        .node("Add", {"c", "r"}, {"d"});
    return erf_gelu(net, "d");
  };
  expect_fused(layer(randn({2, 3, 4})), {2, 3, 4}, {"FusedLinear"});
  // The kernel cannot take a residual that broadcasts.
  expect_fused(layer(randn({5, 1, 1, 4})), {2, 3, 4}, {"FusedLinear"});
}

TEST(OnnxFusion, WhatOnlyResemblesAFormulaStays) {
  Net net = with_numbers();
  expect_fused(erf_gelu(net, "x", "2"), {5}, {"Div", "Erf", "Add", "Mul", "Mul"});
  Net shared = with_numbers();
  shared.store("w", randn({4, 4}))
      .node("MatMul", {"x", "w"}, {"a"})
      .node("Relu", {"a"}, {"b"})
      .node("Sub", {"a", "b"}, {"y"});
  expect_fused(shared, {3, 4}, {"FusedLinear", "Relu", "Sub"});
}

TEST(OnnxFusion, GeluByTanhAndSwishAreRecognised) {
  Net net = with_numbers();
  net.node("Mul", {"x", "half"}, {"a"})
      .node("Pow", {"x", "3"}, {"b"})
      .node("Mul", {"b", "cubic"}, {"c"})
      .node("Add", {"x", "c"}, {"d"})
      .node("Mul", {"d", "slope"}, {"e"})
      .node("Tanh", {"e"}, {"f"})
      .node("Add", {"f", "1"}, {"g"})
      .node("Mul", {"a", "g"}, {"h"})
      .node("Sigmoid", {"h"}, {"i"})
      .node("Mul", {"h", "i"}, {"y"});
  expect_fused(net, {7}, {"Gelu", "Swish"});
}

TEST(OnnxFusion, ALayerNormIsRecognisedOverTheLastAxis) {
  const auto norm = [](int64_t axis, const Shape& scale) {
    Net net = with_numbers();
    net.store("scale", randn(scale))
        .store("shift", randn({4}))
        .node("ReduceMean", {"x"}, {"a"}, {{"axes", List{axis}}})
        .node("Sub", {"x", "a"}, {"b"})
        .node("Pow", {"b", "2"}, {"c"})
        .node("ReduceMean", {"c"}, {"d"}, {{"axes", List{axis}}})
        .node("Add", {"d", "eps"}, {"e"})
        .node("Sqrt", {"e"}, {"f"})
        .node("Div", {"b", "f"}, {"g"})
        .node("Mul", {"g", "scale"}, {"h"})
        .node("Add", {"h", "shift"}, {"y"});
    return net;
  };
  expect_fused(norm(-1, {4}), {3, 4}, {"LayerNormalization"});
  expect_fused(norm(-1, {3, 1}), {3, 4}, {"LayerNormalization"});
  EXPECT_EQ(optimized_nodes(norm(0, {4}).output("y")).size(), 9);
}

TEST(OnnxFusion, AConvolutionTakesInItsNormResidualAndActivation) {
  for (const List& pads : {List{1, 1, 1, 1}, List{0, 2, 2, 0}}) {
    Net net = with_numbers();
    for (const char* name : {"b", "scale", "shift", "mean", "var"})
      net.store(name, rand({2}) + 0.5);
    net.store("w", randn({2, 2, 3, 3}) / 4)
        .node("Conv", {"x", "w", "b"}, {"a"}, {{"pads", pads}})
        .node("BatchNormalization", {"a", "scale", "shift", "mean", "var"}, {"c"},
              {{"epsilon", 0.1}})
        .node("Add", {"x", "c"}, {"d"})
        .node("Relu", {"d"}, {"y"});
    const bool tf32 = cuda::cudnn_allow_tf32();
    cuda::set_cudnn_allow_tf32(false);
    expect_fused(net, {2, 2, 4, 4}, {"FusedConv"});
    cuda::set_cudnn_allow_tf32(tf32);
  }
}

TEST(OnnxFusion, AConvolutionTakesInTheActivationsOfMobileNetworks) {
  const auto convolved = [] {
    Net net = with_numbers();
    net.store("w", randint(-4, 5, {2, 1, 1, 1}).to(DType::Float32) * 2)
        .store("low", zeros({}))
        .store("six", full({}, 6.0))
        .node("Conv", {"x", "w"}, {"a"}, {{"group", 2}});
    return net;
  };
  const Shape shape{2, 2, 4, 4};
  const bool tf32 = cuda::cudnn_allow_tf32();
  cuda::set_cudnn_allow_tf32(false);
  expect_fused(convolved().node("Clip", {"a", "low", "six"}, {"y"}), shape, {"FusedConv"});
  expect_fused(convolved().node("HardSwish", {"a"}, {"y"}), shape, {"FusedConv"});
  expect_fused(convolved().node("HardSigmoid", {"a"}, {"y"}, {{"alpha", 1.0 / 6}}), shape,
               {"FusedConv"});
  expect_fused(convolved().node("Clip", {"a", "low", "3"}, {"y"}), shape, {"FusedConv", "Clip"});
  expect_fused(convolved().node("HardSigmoid", {"a"}, {"y"}), shape, {"FusedConv", "HardSigmoid"});
  cuda::set_cudnn_allow_tf32(tf32);
}

TEST(OnnxFusion, AttentionIsRecognisedWhateverItsMaskAndScale) {
  const auto attention = [](const Tensor& mask, const Tensor& divisor, int axis) {
    Net net = with_numbers();
    net.store("mask", mask)
        .store("divisor", divisor)
        .node("Transpose", {"x"}, {"k"}, {{"perm", List{0, 1, 3, 2}}})
        .node("Mul", {"x", "half"}, {"q"})
        .node("MatMul", {"q", "k"}, {"a"})
        .node("Div", {"a", "divisor"}, {"b"})
        .node("Add", {"mask", "b"}, {"c"})
        .node("Softmax", {"c"}, {"d"}, {{"axis", axis}})
        .node("MatMul", {"d", "x"}, {"y"});
    return net;
  };
  const Names fused{"Transpose", "FusedAttention"};
  const Shape shape{1, 2, 3, 4};
  constexpr double kLeast = std::numeric_limits<float>::lowest();
  expect_fused(attention(tensor({0.0, 0.0, -kInf}), tensor(2.0), -1), shape, fused);
  // A query for which every key is padding weighs them all alike.
  expect_fused(attention(tensor({{0.0}, {kLeast}, {0.0}}), tensor(2.0), 3), shape, fused);
  // These three are beyond the kernel.
  expect_fused(attention(randn({5, 1, 1, 3}), tensor(2.0), -1), shape, fused);
  expect_fused(attention(randn({3}), rand({2, 1, 1}) + 1, -1), shape, fused);
  expect_fused(attention(randn({3}), tensor(2.0), 2), shape, fused);
}

/// softmax(q * k / divisor) * [0, 1], with a cast to each of `casts` before the softmax.
Tensor second_weight(const Tensor& q, const Tensor& k, const Tensor& divisor,
                     const std::vector<DType>& casts) {
  Net net;
  net.input("x", {}, q.dtype())
      .store("k", k)
      .store("d", divisor)
      .store("v", tensor({{0.0}, {1.0}}));
  net.node("MatMul", {"x", "k"}, {"product"}).node("Div", {"product", "d"}, {"s"});
  std::string scores = "s";
  for (const DType dtype : casts) {
    net.node("Cast", {scores}, {scores + "s"}, {{"to", code_of(dtype)}});
    scores += "s";
  }
  net.node("Softmax", {scores}, {"p"})
      .node("Cast", {"p"}, {"weights"}, {{"to", 1}})
      .node("MatMul", {"weights", "v"}, {"y"});
  return net.output("y").load()(q);
}

TEST(OnnxFusion, WhatResemblesAttentionKeepsItsOwnArithmetic) {
  // In integers, 2 / 2 and 3 / 2 are both 1.
  EXPECT_THAT(second_weight(tensor({{1}}), tensor({{2, 3}}), tensor(2), {DType::Float32}),
              HasValues({0.5}));
  // In float16, 4096 and 4097 are one number.
  const Tensor close = tensor({{4096.0, 4097.0}});
  EXPECT_THAT(second_weight(ones({1, 1}), close, tensor(1.0), {DType::Float16}), HasValues({0.5}));
  EXPECT_THAT(second_weight(ones({1, 1}), close, tensor(1.0), {DType::Float16, DType::Float32}),
              HasValues({0.5}));
}

TEST(OnnxFusion, AGuardAfterTheSoftmaxZeroesEveryNan) {
  Net net;
  net.input("x")
      .store("k", ones({1, 2}))
      .store("v", ones({2, 1}))
      .store("zero", tensor(0.0))
      .node("MatMul", {"x", "k"}, {"s"})
      .node("Softmax", {"s"}, {"p"})
      .node("IsNaN", {"p"}, {"bad"})
      .node("Where", {"bad", "zero", "p"}, {"weights"})
      .node("MatMul", {"weights", "v"}, {"y"})
      .output("y");
  EXPECT_EQ(optimized_nodes(net), Names{"FusedAttention"});
  EXPECT_THAT(net.load()(tensor({{kNaN}, {1.0}})), HasValues({0, 1}));
}

TEST(OnnxFusion, AFormulasConstantsMustBeRightToTheirOwnPrecision) {
  const auto nodes_for = [](double root) {
    Net net;
    net.input("x", {}, DType::Float64);
    for (const auto& [name, value] : {std::pair("root2", root), {"1", 1.0}, {"half", 0.5}})
      net.store(name, tensor(value, {DType::Float64}));
    return optimized_nodes(erf_gelu(net, "x").output("y")).size();
  };
  EXPECT_EQ(nodes_for(std::numbers::sqrt2), 1);
  EXPECT_EQ(nodes_for(std::numbers::sqrt2_v<float>), 5);
}

TEST(OnnxFusion, ConstantsAndASizeThatStaysAreWorkedOutAtLoad) {
  const auto reshaping = [](int axis) {
    Net net = with_numbers();
    net.store("axis", tensor(axis))
        .store("first", tensor({0}))
        .store("one", tensor({1}))
        .node("Neg", {"one"}, {"rest"})
        .node("Shape", {"x"}, {"shape"})
        .node("Gather", {"shape", "axis"}, {"size"})
        .node("Unsqueeze", {"size", "first"}, {"sizes"})
        .node("Concat", {"sizes", "rest"}, {"target"}, {{"axis", 0}})
        .node("Dropout", {"x"}, {"kept"})
        .node("Reshape", {"kept", "target"}, {"y"});
    return net;
  };
  expect_fused(reshaping(0), {2, 3, 4}, {"Reshape"});
  expect_fused(reshaping(1), {2, 3, 4}, {"Shape", "Gather", "Unsqueeze", "Concat", "Reshape"});
}

}  // namespace
}  // namespace wick::onnx
