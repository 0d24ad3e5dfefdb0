#include <cmath>

#include "support/testing.hpp"

namespace wick {
namespace {

TEST(Layer, AConvolutionPadsByItsMode) {
  const Tensor x = tensor({{1.0F, 2.0F, 4.0F}});
  const auto sums = [&](int64_t size, const nn::ConvOptions& options) {
    const nn::Conv1d conv(1, 1, size, options);
    nn::init::ones_(conv.weight);
    nn::init::zeros_(conv.bias);
    return conv(x);
  };
  EXPECT_THAT(sums(3, {.padding = 1}), HasValues({3, 7, 6}));
  EXPECT_THAT(sums(3, {.padding = 1, .padding_mode = nn::PaddingMode::Reflect}),
              HasValues({5, 7, 8}));
  EXPECT_THAT(sums(3, {.padding = 1, .padding_mode = nn::PaddingMode::Replicate}),
              HasValues({4, 7, 10}));
  EXPECT_THAT(sums(2, {.padding_mode = nn::PaddingMode::Circular, .same_padding = true}),
              HasValues({3, 6, 5}));
  EXPECT_FAILS(sums(2, {.stride = 2, .same_padding = true}), Value,
               "Conv1d: same_padding needs a stride of 1");
}

TEST(Layer, ATransposedConvolutionGivesTheSizeAskedFor) {
  const nn::ConvTranspose2d up(4, 6, 3, {.stride = 2, .padding = 1, .groups = 2});
  const Tensor x = zeros({1, 4, 3, 3});
  EXPECT_EQ(up.weight.shape(), (Shape{4, 3, 3, 3}));
  EXPECT_EQ(up(x).shape(), (Shape{1, 6, 5, 5}));
  EXPECT_EQ(up(x, {6, 5}).shape(), (Shape{1, 6, 6, 5}));
  EXPECT_FAILS(up(x, {7, 5}), Shape, "a size from 5 to 6 on axis 0, not 7");
}

TEST(Layer, AnEmbeddingsPaddingRowStartsAsZeros) {
  const nn::Embedding table(3, 4000, {.padding_idx = -1});
  EXPECT_THAT(table(arange(3)).std(1), HasValues({1, 1, 0}, 0.05));
  EXPECT_FAILS(nn::Embedding(3, 2, {.padding_idx = 3}), Index, "padding_idx is 3");
  const nn::EmbeddingBag bag(3, 2, {.mode = BagMode::Sum});
  EXPECT_THAT(bag(arange(3), {.offsets = tensor({0, 1})})[1],
              IsNear(bag.weight[1] + bag.weight[2], 1e-6));
}

TEST(Layer, AnInstanceNormUsesItsRunningStatisticsInEvalMode) {
  nn::InstanceNorm1d norm(1, {.eps = 0, .momentum = 1, .track_running_stats = true});
  const Tensor x = tensor({{1.0F, 3.0F}});
  EXPECT_THAT(norm(x), HasValues({-1, 1}, 1e-6));
  norm.eval();
  EXPECT_THAT(norm(x + 1), HasValues({0, std::sqrt(2)}, 1e-6));
  EXPECT_FAILS(nn::BatchNorm1d(2, {.eps = 0})(ones({2, 2})), Value, "eps must be positive");
  EXPECT_FAILS(nn::BatchNorm1d(1)(zeros({1})), Shape, "BatchNorm1d takes [N, C] or [N, C, L]");
}

TEST(Layer, TheWeightOfALossIsABufferOfItsOwn) {
  const Tensor weight = tensor({1.0F, 3.0F});
  nn::NLLLoss loss({.weight = weight, .reduction = Reduction::Sum});
  loss.to(DType::Float64);
  EXPECT_THAT(loss(-ones({2, 2}, {DType::Float64}), tensor({1, 1})), HasValues({6}));
  EXPECT_TRUE(loss.state_dict().contains("weight"));
  EXPECT_EQ(weight.dtype(), DType::Float32);
}

TEST(Layer, ThoseWithoutParametersTakeTheirOpsArguments) {
  const Tensor x = tensor({{-1.0F, 3.0F, 2.0F, 0.0F}});
  EXPECT_THAT(nn::ELU({.alpha = 2})(x), HasValues({2 * std::expm1(-1), 3, 2, 0}, 1e-6));
  EXPECT_THAT(nn::MaxPool1d(2).forward_with_indices(x).indices, HasValues({1, 2}));
  EXPECT_THAT(nn::ConstantPad1d({1, -2}, 7)(x), HasValues({7, -1, 3}));
  EXPECT_THAT(nn::Dropout1d(1)(x), HasValues({0, 0, 0, 0}));
  EXPECT_FAILS(nn::CircularPad2d(1)(x), Shape, "takes 3-d or 4-d input");
  EXPECT_FAILS(nn::ZeroPad2d({1, 2}), Value, "1 or 4 numbers");
  EXPECT_FAILS(nn::Dropout(1.5), Value, "p must be from 0 to 1");
}

TEST(LocalResponseNorm, DividesByTheMeanSquareOfTheChannelsAround) {
  const Tensor x = tensor({1.0, 2.0, 3.0}).reshape({1, 3, 1});
  const nn::LocalResponseNormOptions options{.alpha = 6, .beta = 1, .k = 2};
  // The sums of squares are 5, 14 and 13. An even window reaches further back than ahead: 1, 5, 13.
  EXPECT_THAT(nn::LocalResponseNorm(3, options)(x),
              HasValues({1.0 / 12, 2.0 / 30, 3.0 / 28}, 1e-6));
  EXPECT_THAT(nn::LocalResponseNorm(2, options)(x), HasValues({1.0 / 5, 2.0 / 17, 3.0 / 41}, 1e-6));
  const Tensor large = full({1, 1, 1}, 1000, {DType::Float16});
  EXPECT_THAT(nn::LocalResponseNorm(1, {.alpha = 1, .beta = 0.5, .k = 0})(large), HasValues({1}));

  const nn::LocalResponseNorm norm(3, {.alpha = 0.5});
  gradcheck([&](const std::vector<Tensor>& given) { return norm(given[0]); },
            {variable({2, 4, 2, 3})});
  EXPECT_EQ(norm(ones({0, 4, 2})).shape(), Shape({0, 4, 2}));
  EXPECT_FAILS(norm(ones({2, 3})), Shape, "must be [N, C, ...], not [2, 3]");
  EXPECT_FAILS(nn::LocalResponseNorm(0), Value, "the size must be positive");
}

TEST(Layer, AlphaDropoutAndRReLUDrawOnlyInTraining) {
  const Tensor x = full({1000}, -1.0);
  nn::RReLU leaky({.lower = 0.25, .upper = 0.75});
  nn::AlphaDropout dropout(0.5);
  EXPECT_GT(leaky(x).std().item<double>(), 0.1);
  EXPECT_EQ(unique(dropout(x)).values.numel(), 2);
  leaky.eval();
  dropout.eval();
  EXPECT_THAT(leaky(x), IsNear(x / 2));
  EXPECT_THAT(dropout(x), IsNear(x));
}

TEST(LinearCrossEntropyLoss, FollowsItsLinearLayerOnceThatIsQuantized) {
  nn::LinearCrossEntropyLoss loss(8, 5, {.bias = true, .batch_chunk_size = 2});
  const Tensor x = randn({3, 8});
  const Tensor target = tensor({4, 0, 2});
  EXPECT_THAT(loss(x, target), IsNear(cross_entropy(loss.linear(x), target), 1e-5));
  loss.quantize();
  ASSERT_TRUE(loss.linear.is_quantized());
  EXPECT_THAT(loss(x, target), IsNear(cross_entropy(loss.linear(x), target), 1e-5));
  EXPECT_FAILS(nn::LinearCrossEntropyLoss(8, 5, {.weight = ones({4})}), Shape, "the weight");
}

}  // namespace
}  // namespace wick
