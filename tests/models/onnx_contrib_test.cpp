// ONNX Runtime's own operators. The expected values follow from their documentation by arithmetic,
// or come from Wick's plain ops.
#include <wick/profiler.hpp>

#include "models/onnx_files.hpp"

namespace wick::onnx {
namespace {

Tensor contrib(const std::string& name, const std::vector<Tensor>& inputs,
               const Settings& settings = {}, std::size_t output = 0) {
  return result_of("com.microsoft." + name, inputs, settings, output);
}

/// Three tokens whose queries and keys are 0, so each averages the values that it sees: 0, 30, 90.
Tensor averaged(const Tensor& mask, Settings settings = {}, const Tensor& past = {},
                std::size_t output = 0) {
  settings.emplace("num_heads", 1);
  const Tensor x = tensor({0.0, 30.0, 90.0}).view({1, 3, 1});
  return contrib("Attention", {x, tensor({{0.0, 0.0, 1.0}}), zeros({3}), mask, past}, settings,
                 output);
}

TEST(OnnxContribAttention, TakesEachFormOfMask) {
  EXPECT_THAT(averaged({}), HasValues({40, 40, 40}, 1e-4));
  EXPECT_THAT(averaged(tensor({2})), HasValues({15, 15, 15}, 1e-4));
  EXPECT_THAT(averaged(tensor({3, 1})), HasValues({60, 60, 60}, 1e-4));
  EXPECT_THAT(averaged(tensor({2, 0, 3, 0, 2})), HasValues({15, 15, 15}, 1e-4));
  EXPECT_THAT(averaged(tensor({{1, 0, 1}})), HasValues({45, 45, 45}, 1e-4));
  EXPECT_THAT(averaged(eye(3, {DType::Int64}).unsqueeze(0)), HasValues({0, 30, 90}, 1e-4));
  EXPECT_THAT(averaged(tril(ones({1, 1, 5, 5}, {DType::Int64}))), HasValues({0, 15, 40}, 1e-4));
  EXPECT_FAILS(averaged(tensor({1, 1, 1})), Shape, "a mask of lengths must have 1 entries");
}

TEST(OnnxContribAttention, AQueryWhoseKeysAreAllMaskedSeesThemAll) {
  EXPECT_THAT(averaged(tensor({0})), HasValues({40, 40, 40}, 1e-4));
}

TEST(OnnxContribAttention, CausalQueriesFollowThePast) {
  const Tensor past = tensor({0.0, 60.0}).view({2, 1, 1, 1, 1});
  EXPECT_THAT(averaged({}, {{"unidirectional", 1}}, past), HasValues({30, 30, 45}, 1e-4));
  EXPECT_THAT(averaged({}, {}, past, 1), HasValues({0, 0, 0, 0, 60, 0, 30, 90}));
}

TEST(OnnxContribAttention, MultiHeadAttentionTakesPackedInputs) {
  manual_seed(0);
  const Tensor packed = randn({2, 3, 2, 3, 4});
  const std::vector<Tensor> parts = packed.transpose(1, 2).unbind(3);
  const Tensor expected =
      scaled_dot_product_attention(parts[0], parts[1], parts[2]).transpose(1, 2).flatten(2);
  const Settings settings{{"num_heads", 2}};
  EXPECT_THAT(contrib("MultiHeadAttention", {packed}, settings), IsNear(expected, 1e-5));
  EXPECT_THAT(contrib("MultiHeadAttention",
                      {packed.select(3, 0).flatten(2), packed.narrow(3, 1, 2)}, settings),
              IsNear(expected, 1e-5));
}

/// One new token, of the value 60, for each of two sequences with 1 and 2 tokens in a cache of 4.
Tensor decoded(Settings settings, std::size_t output = 0, int64_t last = 2) {
  settings.insert({{"num_heads", 2}, {"kv_num_heads", 1}});
  const Tensor cache =
      tensor({{0.0, kNaN, kNaN, kNaN}, {0.0, 30.0, kNaN, kNaN}}).view({2, 1, 4, 1});
  return contrib("GroupQueryAttention",
                 {zeros({2, 1, 2}), zeros({2, 1, 1}), full({2, 1, 1}, 60.0), cache, cache,
                  tensor({1, last}), tensor(3)},
                 settings, output);
}

TEST(OnnxContribAttention, EachSequenceExtendsItsOwnPartOfTheCache) {
  EXPECT_THAT(decoded({}), HasValues({30, 30, 30, 30}, 1e-4));
  EXPECT_THAT(decoded({}, 2), HasValues({0, 60, 0, 0, 0, 30, 60, 0}));
  EXPECT_THAT(decoded({{"local_window_size", 2}}), HasValues({30, 30, 45, 45}, 1e-4));
  EXPECT_THAT(decoded({{"smooth_softmax", 1}}), HasValues({20, 20, 22.5, 22.5}, 1e-4));
  EXPECT_FAILS(decoded({}, 0, 3), Value, "seqlens_k is 3");
}

TEST(OnnxContribAttention, RotaryEmbeddingCountsOnFromOnePosition) {
  // Each position is a quarter turn further.
  const Tensor cosines = tensor({{1.0}, {0.0}, {-1.0}});
  const Tensor sines = tensor({{0.0}, {1.0}, {0.0}});
  const Tensor x = tensor({{{1.0, 2.0}, {1.0, 2.0}}});
  EXPECT_THAT(contrib("RotaryEmbedding", {x, tensor({1}), cosines, sines}),
              HasValues({-2, 1, -1, -2}));
}

TEST(OnnxContribAttention, TheTableOfRelativePositionsIsStoredByHead) {
  const Tensor y =
      contrib("RelativePositionBias", {arange(16.0).view({8, 2}), tensor(2), tensor(2)},
              {{"is_bidirectional", 1}, {"max_distance", 16}});
  EXPECT_THAT(y, HasValues({0, 5, 1, 0, 8, 13, 9, 8}));
}

TEST(OnnxContrib, TheOperatorsOfDiffusionModelsAreChannelsLast) {
  manual_seed(0);
  const Tensor x = randn({2, 4, 3, 3});
  const Tensor weight = randn({4, 4, 2, 2});
  const Tensor bias = randn({4});
  const auto last = [](const Tensor& y) { return y.movedim(1, -1).contiguous(); };
  EXPECT_THAT(contrib("NhwcConv", {last(x), last(weight), bias}),
              IsNear(last(conv2d(x, weight, {bias})), 1e-4));
  EXPECT_THAT(contrib("GroupNorm", {last(x), bias, -bias}, {{"groups", 2}, {"activation", 1}}),
              IsNear(last(silu(group_norm(x, 2, {bias, -bias}))), 1e-5));
  const Tensor skip = randn({2, 4});
  const Tensor total = x + (skip + bias).view({2, 4, 1, 1});
  EXPECT_THAT(contrib("SkipGroupNorm", {last(x), bias, -bias, skip, bias}, {{"groups", 2}}),
              IsNear(last(group_norm(total, 2, {bias, -bias})), 1e-5));
}

TEST(OnnxContrib, BiasesAreAddedBeforeTheActivation) {
  const Tensor x = tensor({{{1.0, 9.0}}});
  const Tensor bias = tensor({2.0, 1.0});
  EXPECT_THAT(contrib("BiasSplitGelu", {x, bias}), HasValues({30}, 1e-5));
  EXPECT_THAT(contrib("BiasAdd", {x, bias, x}), HasValues({4, 19}));
  EXPECT_THAT(contrib("GemmFastGelu", {x, tensor({{1.0, -1.0}, {1.0, -2.0}}), bias}),
              HasValues({12, 0}, 1e-5));
}

TEST(OnnxContrib, ABiasAndASkipConnectionJoinTheLinearLayer) {
  Net net;
  net.input("x", {"1", "2"})
      .store("w", tensor({{1.0, 0.0}, {0.0, 3.0}}))
      .store("b", tensor({1.0, 1.0}))
      .store("scale", tensor({2.0, 2.0}))
      .node("MatMul", {"x", "w"}, {"product"})
      .node("com.microsoft.SkipLayerNormalization", {"product", "x", "scale", "", "b"},
            {"y", "", "", "sum"})
      .output("y")
      .output("sum");
  const Model model = net.load();
  const Profile profile;
  StateDict results;
  {
    const Profiler profiler(profile);
    results = model.run({{"x", ones({1, 2})}});
  }
  Names ops;
  for (const OpTotals& op : profile.key_averages()) ops.push_back(op.name);
  EXPECT_THAT(ops,
              testing::AllOf(testing::Contains("linear"), testing::Not(testing::Contains("add"))));
  EXPECT_THAT(results.at("sum"), HasValues({3, 5}));
  EXPECT_THAT(results.at("y"), HasValues({-2, 2}, 1e-5));
}

TEST(OnnxContrib, WhatAnExpansionCannotExpressIsRefused) {
  const Tensor x = ones({1, 1});
  EXPECT_FAILS(contrib("BiasGelu", {x, x}, {{"strength", 2}}), Format, "the attribute strength");
  EXPECT_FAILS(contrib("BiasGelu", {x, x, x}), Format, "the operator com.microsoft.BiasGelu");
  EXPECT_FAILS(contrib("BiasGelu", {x}), Format, "its input 1 is missing");
  EXPECT_FAILS(contrib("FusedGemm", {x, x}, {{"activation", "Loop"}}), Format,
               "the operator com.microsoft.FusedGemm");
}

}  // namespace
}  // namespace wick::onnx
