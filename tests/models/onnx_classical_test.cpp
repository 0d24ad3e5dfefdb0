#include <cmath>
#include <numbers>

#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

using Reals = std::vector<double>;

Tensor ml_result(const std::string& type, const Tensor& x, const Settings& settings,
                 std::size_t output = 0) {
  return result_of("ai.onnx.ml." + type, {x}, settings, output);
}

Settings with(Settings settings, const Settings& changes) {
  for (const auto& [name, value] : changes) settings.insert_or_assign(name, value);
  return settings;
}

/// One tree, whose first leaf is for x[1] <= 0.5. The names of its votes start with `prefix`.
Settings stump(const std::string& prefix, const Reals& weights) {
  return {
      {"nodes_treeids", List{4, 4, 4}},      {"nodes_nodeids", List{7, 9, 8}},
      {"nodes_featureids", List{1, 0, 0}},   {"nodes_modes", Names{"BRANCH_LEQ", "LEAF", "LEAF"}},
      {"nodes_values", Reals{0.5, 0, 0}},    {"nodes_truenodeids", List{8, 0, 0}},
      {"nodes_falsenodeids", List{9, 0, 0}}, {prefix + "_treeids", List{4, 4}},
      {prefix + "_nodeids", List{8, 9}},     {prefix + "_ids", List{0, 0}},
      {prefix + "_weights", weights}};
}

Tensor around_the_split() { return tensor({{9.0, 0.5}, {9.0, 0.75}, {9.0, kNaN}}); }

TEST(OnnxClassical, FeaturesAreScaledFilledInAndSelected) {
  const Tensor x = tensor({{3.0, -4.0}, {0.0, 0.0}});
  EXPECT_THAT(ml_result("Scaler", x, {{"offset", Reals{1, 2}}, {"scale", Reals{2, 0.5}}}),
              HasValues({4, -3, -2, -1}));
  EXPECT_THAT(ml_result("Normalizer", x, {{"norm", "L2"}}), HasValues({0.6, -0.8, 0, 0}, 1e-7));
  EXPECT_THAT(ml_result("Binarizer", x, {}), HasValues({1, 0, 0, 0}));
  EXPECT_THAT(ml_result("Imputer", around_the_split(),
                        {{"imputed_value_floats", Reals{1, 2}}, {"replaced_value_float", kNaN}}),
              HasValues({9, 0.5, 9, 0.75, 9, 2}));
  EXPECT_THAT(ml_result("FeatureVectorizer", x, {{"inputdimensions", List{3}}}),
              HasValues({3, -4, 0, 0, 0, 0}));
  EXPECT_THAT(result_of("ai.onnx.ml.ArrayFeatureExtractor", {tensor({5, 6, 7}), tensor({2, 0})}),
              IsNear(tensor({{7, 5}})));
  EXPECT_FAILS(ml_result("Scaler", x, {{"scale", Reals{1, 2, 3}}}), Shape,
               "it is for 3 features, but the input is [2, 2]");
}

TEST(OnnxClassical, EncodersKnowTheirCategories) {
  const Tensor x = tensor({2.5, kNaN, 0.0});
  EXPECT_THAT(ml_result("OneHotEncoder", x, {{"cats_int64s", List{0, 2}}}),
              HasValues({0, 1, 0, 0, 1, 0}));
  EXPECT_FAILS(ml_result("OneHotEncoder", x, {{"cats_int64s", List{0, 2}}, {"zeros", 0}}), Value,
               "an unknown category at position 1");
  EXPECT_THAT(
      ml_result("LabelEncoder", x, {{"keys_floats", Reals{2.5, 1}}, {"values_int64s", List{7, 8}}}),
      HasValues({7, -1, -1}));
}

TEST(OnnxClassical, ATreeSendsEqualAndMissingValuesWhereTheFileSays) {
  const Settings tree = with(stump("target", {1, 2}), {{"base_values", Reals{10}}});
  const auto values = [&](const Settings& changes) {
    return ml_result("TreeEnsembleRegressor", around_the_split(), with(tree, changes));
  };
  EXPECT_THAT(values({}), HasValues({11, 12, 12}));
  EXPECT_THAT(values({{"nodes_missing_value_tracks_true", List{1, 0, 0}}}),
              HasValues({11, 12, 11}));
  EXPECT_THAT(values({{"nodes_modes", Names{"BRANCH_LT", "LEAF", "LEAF"}}}),
              HasValues({12, 12, 12}));
  EXPECT_THAT(values({{"nodes_modes", Names{"BRANCH_NEQ", "LEAF", "LEAF"}}}),
              HasValues({12, 11, 11}));
  // In float32, this would round to the threshold.
  const Tensor barely_above = tensor({{0.0, 0.5 + 1e-12}}, {.dtype = DType::Float64});
  EXPECT_THAT(ml_result("TreeEnsembleRegressor", barely_above, tree), HasValues({12}));
}

TEST(OnnxClassical, OneScoreForTwoClassesIsAProbabilityOrAMargin) {
  const auto output = [](const Reals& weights, const char* transform, std::size_t which) {
    const Settings more{{"classlabels_int64s", List{3, 7}}, {"post_transform", transform}};
    return ml_result("TreeEnsembleClassifier", around_the_split().narrow(0, 0, 2),
                     with(stump("class", weights), more), which);
  };
  EXPECT_THAT(output({0.25, 0.875}, "NONE", 0), HasValues({3, 7}));
  EXPECT_THAT(output({0.25, 0.875}, "NONE", 1), HasValues({0.75, 0.25, 0.125, 0.875}));
  EXPECT_THAT(output({0.25, -0.25}, "LOGISTIC", 0), HasValues({7, 3}));
  EXPECT_THAT(output({std::log(3), -std::log(4)}, "LOGISTIC", 1),
              HasValues({0.25, 0.75, 0.8, 0.2}, 1e-6));
}

TEST(OnnxClassical, ADamagedTreeIsRefusedWhenItIsLoaded) {
  const auto load = [](const Settings& changes) {
    return Net()
        .input("x")
        .node("ai.onnx.ml.TreeEnsembleRegressor", {"x"}, {"y"},
              with(stump("target", {1, 2}), changes))
        .output("y")
        .load();
  };
  EXPECT_FAILS(load({{"nodes_truenodeids", List{7, 0, 0}}}), Format, "a tree has a cycle");
  EXPECT_FAILS(load({{"nodes_truenodeids", List{1, 0, 0}}}), Format, "its tree 4 has no node 1");
  EXPECT_FAILS(load({{"nodes_nodeids", List{7, 8, 8}}}), Format, "two nodes numbered 8");
  EXPECT_FAILS(load({{"nodes_featureids", List{1}}}), Format,
               "nodes_featureids has 1 items, not 3");
  EXPECT_FAILS(load({{"target_ids", List{0, 1}}}), Format, "the target 1");
  EXPECT_FAILS(load({{"post_transform", "TANH"}}), Format, "with post_transform = TANH");
  // A file cannot bring the tables that the kernel trusts.
  EXPECT_FAILS(load({{"nodes", List{1}}}), Format, "with the attribute nodes");
}

TEST(OnnxClassical, AForestMayListOverAMillionModes) {
  // The count in the error shows that the whole list was read, with no need to pack such a forest.
  const Settings forest =
      with(stump("target", {1, 2}), {{"nodes_modes", Names(1'100'000, "LEAF")}});
  EXPECT_FAILS(ml_result("TreeEnsembleRegressor", around_the_split(), forest), Format,
               "nodes_modes has 1100000 items, not 3");
}

TEST(OnnxClassical, SupportVectorsVoteInPairs) {
  // The three classes each have one vector, at -1, 0 and 1. The nearer one wins each pair.
  const Settings machine{{"classlabels_ints", List{10, 20, 30}},
                         {"vectors_per_class", List{1, 1, 1}},
                         {"support_vectors", Reals{-1, 0, 1}},
                         {"coefficients", Reals{1, -1, -1, 1, 1, -1}},
                         {"rho", Reals{0, 0, 0}},
                         {"kernel_type", "RBF"},
                         {"kernel_params", Reals{std::numbers::ln2, 0, 0}}};
  EXPECT_THAT(ml_result("SVMClassifier", tensor({{-0.9}, {0.2}, {2.0}}), machine),
              HasValues({10, 20, 30}));
  EXPECT_THAT(ml_result("SVMClassifier", tensor({{1.0}}), machine, 1),
              HasValues({-0.4375, -0.9375, -0.5}, 1e-6));
  // These make each pair's odds agree with the probabilities 1/7, 2/7 and 4/7.
  const Settings odds{{"prob_a", Reals{0, 0, 0}},
                      {"prob_b", Reals{std::numbers::ln2, std::log(4), std::numbers::ln2}}};
  EXPECT_THAT(ml_result("SVMClassifier", tensor({{1.0}}), with(machine, odds), 1),
              HasValues({1.0 / 7, 2.0 / 7, 4.0 / 7}, 5e-3));
}

TEST(OnnxClassical, StringsGoInAndComeOutAsIndicesOfLabels) {
  const Names classes{"stop", "go"};
  const Model model =
      Net()
          .string_input("colour")
          .node("ai.onnx.ml.OneHotEncoder", {"colour"}, {"hot"},
                {{"cats_strings", Names{"green", "red"}}})
          .node("ai.onnx.ml.LinearClassifier", {"hot"}, {"chosen", "scores"},
                {{"classlabels_strings", classes},
                 {"coefficients", Reals{0, 1, 1, 0}},
                 {"intercepts", Reals{0.5, 0}}})
          .node("Identity", {"chosen"}, {"label"})
          .node("ai.onnx.ml.CategoryMapper", {"label"}, {"speed"},
                {{"cats_strings", Names{"go", "stop"}}, {"cats_int64s", List{50, 0}}})
          .node("ai.onnx.ml.ZipMap", {"scores"}, {"map"}, {{"classlabels_strings", classes}})
          .node("Identity", {"map"}, {"probabilities"})
          .output("label")
          .output("probabilities")
          .output("speed")
          .load();
  EXPECT_THAT(model.inputs()[0].labels, ElementsAre("green", "red"));
  EXPECT_EQ(model.outputs()[0].labels, classes);
  EXPECT_EQ(model.outputs()[1].labels, classes);
  const StateDict outputs = model.run({{"colour", tensor({1, 0, -1})}});
  EXPECT_THAT(outputs.at("label"), HasValues({0, 1, 0}));
  EXPECT_THAT(outputs.at("probabilities"), HasValues({1.5, 0, 0.5, 1, 0.5, 0}));
  EXPECT_THAT(outputs.at("speed"), HasValues({0, 50, 0}));
}

}  // namespace
}  // namespace wick::onnx
