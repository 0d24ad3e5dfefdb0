// Operators and attributes that PyTorch's exporters seldom write, and others do. The expected
// values follow from the specification by arithmetic.
#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

/// A layer of one unit, whose gates each take the input as it is, and ignore the state.
Tensor recurred(const std::string& type, const Tensor& steps, const Settings& settings,
                const Tensor& lengths = {}, std::size_t output = 0) {
  const int64_t gates = type == "LSTM" ? 4 : 1;
  return result_of(type,
                   {steps.unsqueeze(2), ones({1, gates, 1}), zeros({1, gates, 1}), {}, lengths},
                   settings, output);
}

TEST(OnnxRecurrent, EachActivationTakesTheNextAlphaThatItNeeds) {
  const Settings settings{{"activations", Names{"HardSigmoid", "relu", "Affine"}},
                          {"activation_alpha", std::vector{0.125, 3.0}},
                          {"activation_beta", std::vector{0.25, 1.0}}};
  // The gates are 0.5, so the cell is 1 and then 1.5.
  EXPECT_THAT(recurred("LSTM", tensor({{2.0}, {2.0}}), settings), HasValues({2, 2.75}));
  EXPECT_FAILS(recurred("RNN", ones({1, 1}), {{"activations", Names{"Cube"}}}), Format,
               R"(unknown activation "Cube")");
  EXPECT_FAILS(recurred("LSTM", ones({1, 1}), {{"activations", Names{"Tanh"}}}), Format,
               "must list 3 activations");
}

TEST(OnnxRecurrent, TheClipBoundsEachGateAndCoupledGatesSumToOne) {
  const Settings settings{
      {"activations", Names{"Relu", "Relu", "Relu"}}, {"clip", 0.25}, {"input_forget", 1}};
  EXPECT_THAT(recurred("LSTM", tensor({{9.0}, {9.0}}), settings, {}, 2),
              HasValues({0.75 * 0.0625 + 0.0625}));
}

TEST(OnnxRecurrent, ASequenceOfNoStepsGivesZeros) {
  const Settings settings{{"activations", Names{"Relu"}}};
  EXPECT_THAT(recurred("RNN", tensor({{1.0, 2.0}, {3.0, 4.0}}), settings, tensor({0, 1})),
              HasValues({0, 2, 0, 0}));
  EXPECT_EQ(recurred("LSTM", ones({0, 2}), {}).shape(), (Shape{0, 1, 2, 1}));
  EXPECT_THAT(recurred("LSTM", ones({0, 2}), {}, {}, 1), HasValues({0, 0}));
  EXPECT_FAILS(recurred("RNN", ones({1, 1}), {}, tensor({2})), Value, "must be from 0 to 1");
}

TEST(OnnxControl, ALoopOfNoRoundsGivesItsFirstValuesAndEmptyLists) {
  Net body;
  body.input("i", {}, DType::Int64).input("going", {}, DType::Bool).input("value");
  body.node("Neg", {"value"}, {"next"}).output("going").output("next");
  Net net;
  net.input("x").input("count", {}, DType::Int64);
  net.node("Loop", {"count", "", "x"}, {"y", "all"}, {{"body", body.output("next").inner()}});
  const StateDict results =
      net.output("y").output("all").load().run({{"x", ones({3})}, {"count", tensor(0)}});
  EXPECT_THAT(results.at("y"), HasValues({1, 1, 1}));
  EXPECT_EQ(results.at("all").shape(), (Shape{0, 3}));
}

TEST(OnnxControl, AScanOfNoElementsKeepsItsAxes) {
  const Net body = Net().input("row").node("Neg", {"row"}, {"negated"}).output("negated");
  const Settings settings{
      {"body", body.inner()}, {"num_scan_inputs", 1}, {"scan_output_axes", List{-1}}};
  EXPECT_EQ(result_of("Scan", {ones({0, 2})}, settings).shape(), (Shape{2, 0}));
}

TEST(OnnxControl, AnOptionalHoldsATensorOrNothing) {
  const auto through_optional = [](const Names& held, const std::string& reader) {
    Net net;
    net.input("x").node("Optional", held, {"maybe"}).node(reader, {"maybe"}, {"y"}).output("y");
    return net.load().run({{"x", tensor({4.0})}}).at("y");
  };
  EXPECT_THAT(through_optional({"x"}, "OptionalGetElement"), HasValues({4}));
  EXPECT_THAT(through_optional({"x"}, "OptionalHasElement"), HasValues({1}));
  EXPECT_THAT(through_optional({}, "OptionalHasElement"), HasValues({0}));
  EXPECT_FAILS(through_optional({}, "OptionalGetElement"), Value, "the optional is empty");
}

TEST(OnnxOperators, TensorFlowsNearestResizeSamplesTheCentres) {
  const Settings settings{{"coordinate_transformation_mode", "tf_half_pixel_for_nn"},
                          {"nearest_mode", "floor"}};
  EXPECT_THAT(result_of("Resize", {arange(6.0), {}, {}, tensor({3})}, settings),
              HasValues({1, 3, 5}));
}

TEST(OnnxOperators, ADeterminantPivotsAndHasAGradient) {
  const Tensor x = tensor({{{0.0, 2.0}, {3.0, 4.0}}, {{0.0, 1.0}, {0.0, 5.0}}}).requires_grad_();
  const Tensor y = result_of("Det", {x});
  EXPECT_THAT(y, HasValues({-6, 0}, 1e-6));
  y[0].backward();
  EXPECT_THAT(x.grad()[0], HasValues({4, -3, -2, 0}, 1e-6));
  EXPECT_THAT(result_of("com.microsoft.Inverse", {x[0] * 2}),
              HasValues({-1.0 / 3, 1.0 / 6, 0.25, 0}, 1e-6));
  EXPECT_FAILS(result_of("com.microsoft.Inverse", {x}), Value, "a matrix is singular");
}

TEST(OnnxOperators, CertainDrawsComeOutAsTheyMust) {
  EXPECT_THAT(result_of("Bernoulli", {tensor({0.0, 1.0})}, {{"seed", 3.0}}), HasValues({0, 1}));
  EXPECT_THAT(result_of("Multinomial", {tensor({{-kInf, 0.0, -kInf}})}, {{"sample_size", 2}}),
              HasValues({1, 1}));
}

TEST(OnnxOperators, ASeededDropoutHasNumPysMask) {
  // RandomState(0) starts with 0.549, 0.715, 0.603, 0.545, 0.424 and 0.646.
  EXPECT_THAT(result_of("Dropout", {ones({6}), tensor(0.6), tensor(true)}, {{"seed", 0}}),
              HasValues({0, 2.5, 2.5, 0, 0, 2.5}, 1e-6));
}

TEST(OnnxOperators, TensorScatterWritesEachSequenceAtItsOwnPlace) {
  const std::vector<Tensor> inputs{zeros({2, 3, 1}), tensor({{1.0, 2.0}, {3.0, 4.0}}).unsqueeze(2),
                                   tensor({0, 2})};
  EXPECT_THAT(result_of("TensorScatter", inputs, {{"mode", "circular"}}),
              HasValues({1, 2, 0, 4, 0, 3}));
}

TEST(OnnxOperators, TfIdfCountsNgramsThatSkipItems) {
  Settings settings{{"mode", "TF"},
                    {"min_gram_length", 1},
                    {"max_gram_length", 2},
                    {"max_skip_count", 1},
                    {"ngram_counts", List{0, 1}},
                    {"ngram_indexes", List{1, 0}},
                    {"pool_int64s", List{7, 7, 8}}};
  const Tensor x = tensor({{7, 7, 8, 7}, {8, 7, 1, 1}});
  EXPECT_THAT(result_of("TfIdfVectorizer", {x}, settings), HasValues({2, 3, 0, 1}));
  settings["ngram_counts"] = List{0, 2};
  EXPECT_FAILS(result_of("TfIdfVectorizer", {x}, settings), Format, "whole 2-grams");
}

TEST(OnnxOperators, BitsAreReinterpretedAndPacked) {
  EXPECT_THAT(result_of("BitCast", {tensor({1.0})}, {{"to", 6}}), HasValues({0x3f800000}));
  EXPECT_FAILS(result_of("BitCast", {tensor({1.0})}, {{"to", 7}}), DType, "differ in width");
  const Tensor codes = tensor({0, 1, 2, 0, 1, 1, 2}, {DType::Int8});
  EXPECT_THAT(result_of("Pack", {codes}, {{"radix", 3}, {"group_size", 5}}), HasValues({102, 7}));
}

}  // namespace
}  // namespace wick::onnx
