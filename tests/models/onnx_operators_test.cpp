// The expected values are ONNX Runtime's, or follow from the specification by arithmetic.
#include <cmath>

#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

Tensor halves(const std::vector<double>& values) { return tensor(values, {DType::Float16}); }

/// Four keys of zeros, whose values are 0, 100, 200 and 300. `rest` starts at the mask.
Tensor attended(int64_t queries, const Settings& settings, std::vector<Tensor> rest = {}) {
  rest.insert(rest.begin(), {zeros({1, 1, queries, 2}), zeros({1, 1, 4, 2}),
                             tensor({0.0, 100.0, 200.0, 300.0}).view({1, 1, 4, 1})});
  return result_of("Attention", rest, settings);
}

TEST(OnnxAttention, ASoftCapLeavesHiddenKeysHidden) {
  EXPECT_THAT(attended(4, {{"is_causal", 1}, {"softcap", 2.0}}),
              HasValues({0, 50, 100, 150}, 1e-4));
  EXPECT_THAT(attended(1, {{"softcap", 2.0}}, {tensor({{true, false, true, false}})}),
              HasValues({100}, 1e-4));
}

TEST(OnnxAttention, CausalQueriesAreTheLastTokensOfAPaddedCache) {
  const auto with_length = [](int64_t queries, int length) {
    return attended(queries, {{"is_causal", 1}}, {{}, {}, {}, tensor({length})});
  };
  EXPECT_THAT(with_length(1, 4), HasValues({150}, 1e-4));
  EXPECT_THAT(with_length(2, 3), HasValues({50, 100}, 1e-4));
}

TEST(OnnxAttention, TheUnusedEndOfACacheIsNotRead) {
  const Tensor cache = tensor({1.0, 1.0, kNaN}).view({1, 1, 3, 1});
  const std::vector<Tensor> inputs{ones({1, 1, 1, 1}), cache, cache, {}, {}, {}, tensor({2})};
  for (const double cap : {0.0, 2.0})
    EXPECT_THAT(result_of("Attention", inputs, {{"softcap", cap}}), HasValues({1}));
}

TEST(OnnxAttention, AQueryThatSeesNoKeyGivesZero) {
  const Tensor mask = tensor({{-kInf, -kInf, -kInf, -kInf}, {0.0, 0.0, -kInf, -kInf}});
  for (const double cap : {0.0, 2.0})
    EXPECT_THAT(attended(2, {{"softcap", cap}}, {mask}), HasValues({0, 50}, 1e-4));
}

TEST(OnnxAttention, ItsFourthOutputIsTheStageThatTheModeNames) {
  const auto stage = [](int mode) {
    const Tensor x = full({1, 1, 2, 1}, 2.0);
    const Settings settings{{"softcap", 4.0}, {"qk_matmul_output_mode", mode}};
    return result_of("Attention", {x, x, x, tensor({{1.0, 1.0}, {-kInf, -kInf}})}, settings, 3);
  };
  const double capped = 4 * std::tanh(1.0);
  EXPECT_THAT(stage(0), HasValues({4, 4, 4, 4}));
  EXPECT_THAT(stage(1), HasValues({capped, capped, capped, capped}, 1e-6));
  EXPECT_THAT(stage(2), HasValues({capped + 1, capped + 1, -kInf, -kInf}, 1e-6));
  EXPECT_THAT(stage(3), HasValues({0.5, 0.5, 0, 0}));
}

TEST(OnnxOperators, NothingToDivideByGivesZero) {
  const Tensor rows = tensor({{0.0, 0.0}, {3.0, 4.0}, {3e30, 4e30}, {3e-30, 4e-30}});
  EXPECT_THAT(result_of("LpNormalization", {rows}),
              HasValues({0, 0, 0.6, 0.8, 0.6, 0.8, 0.6, 0.8}, 1e-6));
  EXPECT_THAT(result_of("MeanVarianceNormalization", {halves({5, 5})}, {{"axes", List{0}}}),
              HasValues({0, 0}));
  EXPECT_THAT(result_of("ReduceMean", {zeros({0})}), HasValues({0}));
  const Settings around{{"kernel_shape", List{2}}, {"dilations", List{2}}, {"pads", List{1, 1}}};
  EXPECT_THAT(result_of("AveragePool", {ones({1, 1, 1})}, around), HasValues({0}));
}

TEST(OnnxOperators, HalfFloatsDoNotOverflowOnTheWay) {
  const Tensor sides = halves({300, 400}).view({1, 1, 2});
  const Tensor large = halves({6e4, 6e4});
  EXPECT_THAT(result_of("LpPool", {sides}, {{"kernel_shape", List{2}}}), HasValues({500}));
  EXPECT_THAT(result_of("LRN", {sides.unsqueeze(0)}, {{"size", 1}, {"alpha", 1.0}, {"beta", 0.5}}),
              HasValues({1, 1}));
  EXPECT_THAT(result_of("LpNormalization", {large}, {{"p", 1}}), HasValues({0.5, 0.5}));
  EXPECT_THAT(result_of("Mean", {large, large}), HasValues({6e4, 6e4}));
  EXPECT_THAT(result_of("Sum", {large, large, -large}), HasValues({6e4, 6e4}));
  EXPECT_THAT(result_of("ReduceLogSum", {large}), HasValues({std::log(12e4)}, 4e-3));
  EXPECT_THAT(result_of("AveragePool", {large.view({1, 1, 2})},
                        {{"kernel_shape", List{3}}, {"pads", List{0, 1}}}),
              HasValues({6e4}));
  const Tensor side = halves({512}).view({1, 1});
  EXPECT_THAT(result_of("Gemm", {side, side}, {{"alpha", 1.0 / 512}}), HasValues({512}));
  EXPECT_THAT(result_of("Einsum", {side, side, 1 / side}, {{"equation", "ab,bc,cd->ad"}}),
              HasValues({512}));
}

// The root mean square of 100 and 700 is 500. ONNX Runtime gives these values too.
TEST(OnnxOperators, ANormThatIsSpelledOutInFloat16DoesNotOverflow) {
  Net net;
  net.input("x", {}, DType::Float16)
      .node("Mul", {"x", "x"}, {"squares"})
      .node("ReduceMean", {"squares"}, {"mean"})
      .node("Sqrt", {"mean"}, {"root"})
      .node("Div", {"x", "root"}, {"y"})
      .output("y");
  const Tensor y = net.load()(halves({100, 700}));
  EXPECT_EQ(y.dtype(), DType::Float16);
  EXPECT_THAT(y, HasValues({0.2, 1.4}, 1e-3));
}

TEST(OnnxOperators, IntegersKeepAllTheirDigits) {
  const auto number = [](const Tensor& x) { return x.item<int64_t>(); };
  EXPECT_EQ(number(result_of("Pow", {tensor({3}), tensor({17.0})})), 129'140'163);
  EXPECT_EQ(number(result_of("Pow", {tensor({2'000'001}), tensor(3.0)})),
            8'000'012'000'006'000'001);
  EXPECT_EQ(number(result_of("Pow", {tensor({-1.0}), tensor(16'777'217)})), -1);
  EXPECT_EQ(number(result_of("Gemm", {tensor({{4097}}), tensor({{4097}})}, {{"alpha", 2.0}})),
            33'570'818);
}

TEST(OnnxOperators, GemmDoesNotReadItsAddendAtABetaOfZero) {
  const std::vector inputs{tensor({{2.0}}), tensor({{3.0, 4.0}}), tensor({kNaN, kInf})};
  EXPECT_THAT(result_of("Gemm", inputs, {{"beta", 0.0}}), HasValues({6, 8}));
  EXPECT_THAT(result_of("Gemm", inputs, {{"beta", 0.0}, {"alpha", 0.5}}), HasValues({3, 4}));
}

TEST(OnnxOperators, NegativePadsCropBeforeTheRestRepeat) {
  const auto with = [](const char* mode, int before, int after) {
    return result_of("Pad", {tensor({1.0, 2.0, 3.0, 4.0}), tensor({before, after})},
                     {{"mode", mode}});
  };
  EXPECT_THAT(with("wrap", -1, 2), HasValues({2, 3, 4, 2, 3}));
  EXPECT_THAT(with("wrap", 2, -1), HasValues({2, 3, 1, 2, 3}));
  EXPECT_THAT(with("reflect", -1, 2), HasValues({2, 3, 4, 3, 2}));
  EXPECT_FAILS(with("edge", -4, 2), Value, "the size of an axis to repeat");
}

TEST(OnnxOperators, APoolingsSamePaddingMayCrop) {
  const Settings sparse{
      {"kernel_shape", List{1}}, {"strides", List{3}}, {"auto_pad", "SAME_UPPER"}};
  const Tensor x = arange(6, {DType::Float32}).view({1, 1, 6});
  for (const char* type : {"MaxPool", "AveragePool", "LpPool"})
    EXPECT_THAT(result_of(type, {x}, sparse), HasValues({1, 4}, 1e-6));
}

TEST(OnnxOperators, ASequenceOfNoStepsEndsInZeros) {
  const Tensor weights = ones({1, 3, 1});
  const std::vector<Tensor> inputs{ones({1, 1, 1}), weights,        weights, {},
                                   tensor({0}),     ones({1, 1, 1})};
  EXPECT_THAT(result_of("GRU", inputs, {}, 1), HasValues({0}));
}

TEST(OnnxOperators, ALogProbabilityCloseToZeroKeepsItsDigits) {
  const Tensor scores = tensor({{0.0, -18.0}});
  EXPECT_THAT(result_of("LogSoftmax", {scores})[0][0] * std::exp(18), HasValues({-1}, 1e-5));
  EXPECT_THAT(result_of("SoftmaxCrossEntropyLoss", {scores, tensor({0})}) * std::exp(18),
              HasValues({1}, 1e-5));
  const Tensor tied = zeros({2}, {.requires_grad = true});
  result_of("LogSoftmax", {tied})[0].backward();
  EXPECT_THAT(tied.grad(), HasValues({0.5, -0.5}));
}

TEST(OnnxOperators, SpecialValuesFollowTheSpecification) {
  EXPECT_THAT(result_of("ThresholdedRelu", {tensor({kNaN, 2.0})}), HasValues({0, 2}));
  EXPECT_THAT(result_of("Sign", {tensor({kNaN, -2.0})}), HasValues({kNaN, -1}));
  EXPECT_THAT(result_of("Pow", {tensor({-kInf, 4.0}), tensor(0.5)}), HasValues({kInf, 2}, 1e-6));
  EXPECT_THAT(result_of("Clip", {halves({kInf, -kInf}), halves({0}).squeeze()}),
              HasValues({65504, 0}));
}

TEST(OnnxOperators, GatherNDNeedsIndicesForTheWholeBatch) {
  EXPECT_FAILS(result_of("GatherND", {ones({2, 2}), tensor({{0}})}, {{"batch_dims", 1}}), Shape,
               "differ in their 1 batch dimensions");
}

TEST(OnnxOperators, SplitCountsOutputsThatHaveNoName) {
  Net net;
  net.input("x").node("Split", {"x"}, {"y", ""}, {{"num_outputs", 2}}).output("y");
  EXPECT_THAT(net.load()(tensor({1.0, 2.0, 3.0})), HasValues({1, 2}));
}

TEST(OnnxOperators, AnAverageOnWhichTheStandardIsSplitIsRefused) {
  const Settings settings{{"kernel_shape", List{2}},
                          {"dilations", List{2}},
                          {"strides", List{2}},
                          {"ceil_mode", 1},
                          {"count_include_pad", 1}};
  EXPECT_THAT(result_of("AveragePool", {ones({1, 1, 5})}, settings), HasValues({1, 1}));
  EXPECT_FAILS(result_of("AveragePool", {ones({1, 1, 4})}, settings), Value, "is ambiguous");
}

TEST(OnnxOperators, OldAttributesKeepAHalfScalarsDType) {
  Net net;
  net.input("x", {}, DType::Float16).node("Clip", {"x"}, {"c"}, {{"min", -1.0}});
  net.node("Affine", {"c"}, {"y"}, {{"alpha", 3.0}, {"beta", 2.0}}).output("y");
  const Tensor y = net.load(true, 10)(tensor(-2.0, {DType::Float16}));
  EXPECT_EQ(y.dtype(), DType::Float16);
  EXPECT_THAT(y, HasValues({-1}));
}

}  // namespace
}  // namespace wick::onnx
