#include "support/testing.hpp"

namespace wick {
namespace {

TEST(Conv2d, GroupsAndStrideReachTheWeightsGradient) {
  const Tensor weight = ones({2, 1, 3, 3}, {.requires_grad = true});
  conv2d(ones({1, 2, 4, 4}), weight, {.stride = 2, .padding = 1, .groups = 2}).sum().backward();
  for (const Tensor& filter : weight.grad().unbind())
    EXPECT_THAT(filter, HasValues({1, 2, 2, 2, 4, 4, 2, 4, 4}));
}

TEST(Layers, AnEmptyBatchGivesZeroGradients) {
  nn::Sequential model{nn::Conv2d(1, 2, 3), nn::BatchNorm2d(2), nn::MaxPool2d(2), nn::Flatten(),
                       nn::Linear(2, 3)};
  const Tensor y = model(empty({0, 1, 4, 4}));
  EXPECT_EQ(y.shape(), (Shape{0, 3}));
  y.sum().backward();
  for (const Tensor& parameter : model.parameters())
    EXPECT_THAT(parameter.grad(), IsNear(zeros_like(parameter)));
}

TEST(BatchNorm, MovesItsRunningStatistics) {
  const nn::BatchNorm2d norm(1);
  EXPECT_THAT(norm(tensor({1.0, 3.0}).view({2, 1, 1, 1})), HasValues({-1, 1}, 1e-5));
  EXPECT_THAT(norm.running_mean, HasValues({0.2}, 1e-7));
  EXPECT_THAT(norm.running_var, HasValues({1.1}, 1e-7));
  EXPECT_FAILS(norm(ones({1, 1, 1, 1})), Shape, "more than one value for each channel");
  EXPECT_THAT(norm.num_batches_tracked, HasValues({1}));

  const nn::BatchNorm2d cumulative(1, {.momentum = std::nullopt, .dtype = DType::Float32});
  for (const double value : {2.0, 6.0})
    (void)cumulative(full({2, 1, 1, 1}, value, {DType::BFloat16}));
  EXPECT_THAT(cumulative.running_mean, HasValues({4}));
}

TEST(MaxPool2d, CeilModeAddsOnlyWindowsThatStartInside) {
  EXPECT_EQ(max_pool2d(empty({1, 5, 5}), 2, {.ceil_mode = true}).shape(), (Shape{1, 3, 3}));
  EXPECT_EQ(max_pool2d(empty({1, 5, 4}), 2, {.padding = 1, .ceil_mode = true}).shape(),
            (Shape{1, 3, 3}));
}

TEST(Loss, GivesPyTorchsValues) {
  const Tensor logits = tensor({{1.0, 2.0, 0.5}, {0.0, -1.0, 3.0}, {2.0, 2.0, 1.0}});
  const Tensor target = tensor({1, -100, 0});
  const Tensor weight = tensor({1.0, 2.0, 3.0});
  EXPECT_THAT(cross_entropy(logits, target), HasValues({0.6631818}, 1e-6));
  EXPECT_THAT(cross_entropy(logits, target, {.weight = weight, .label_smoothing = 0.2}),
              HasValues({0.8432660}, 1e-6));
  EXPECT_THAT(cross_entropy(logits, logits.softmax(1), {.weight = weight, .label_smoothing = 0.2}),
              HasValues({1.7326131}, 1e-6));
  EXPECT_THAT(cross_entropy(logits[0], target[0]), HasValues({0.4643688}, 1e-6));
  EXPECT_THAT(cross_entropy(logits, full({3}, -100)), HasValues({kNaN}));
  EXPECT_THAT(nll_loss(logits, target, {.reduction = Reduction::None}), HasValues({-2, 0, -2}));
  EXPECT_THAT(mse_loss(weight, ones({3}), {Reduction::Sum}), HasValues({5}));
}

TEST(Layers, ErrorsNameTheOpAndTheValues) {
  const Tensor images = ones({1, 3, 4, 4});
  EXPECT_FAILS(matmul(ones({2, 3}), ones({2, 3})), Shape,
               "matmul: cannot multiply [2, 3] by [2, 3]: the inner sizes 3 and 2 differ");
  EXPECT_FAILS(matmul(ones({2}), ones({2}, {DType::Float64})), DType,
               "cannot multiply float32 by float64");
  EXPECT_FAILS(linear(ones({2, 3}), ones({4, 5})), Shape,
               "linear: the input [2, 3] has 3 features, but the weight [4, 5] takes 5");
  EXPECT_FAILS(conv2d(images, ones({2, 2, 1, 1})), Shape,
               "conv2d: the input [1, 3, 4, 4] has 3 channels");
  EXPECT_FAILS(conv2d(images, ones({2, 3, 5, 5})), Shape, "the window spans 5");
  EXPECT_FAILS(conv2d(images, ones({2, 3, 1, 1}), {.stride = 0}), Value, "the stride must be");
  EXPECT_FAILS(conv2d(images, ones({2, 3, 1, 1}), {.padding = INT64_MAX}), Value, "overflows");
  EXPECT_FAILS(max_pool2d(images, 2, {.padding = 2}), Value, "more than half");
  EXPECT_FAILS(batch_norm(images, ones({2}), ones({2})), Shape,
               "has 3 channels, but running_mean is [2]");
  EXPECT_FAILS(mse_loss(ones({3, 1}), ones({3})), Shape,
               "mse_loss: the target, like the input, must be [3, 1], not [3]");
  EXPECT_FAILS(cross_entropy(ones({1, 3}), tensor({3})), Index,
               "cross_entropy: index 3 is out of range for a dimension of size 3");
  EXPECT_FAILS(cross_entropy(ones({2, 3}), ones({2})), DType, "class numbers must be int64");
  EXPECT_FAILS(cross_entropy(ones({2, 3}), tensor({{0}, {1}})), Shape,
               "needs class numbers of [2], not [2, 1]");
}

}  // namespace
}  // namespace wick
