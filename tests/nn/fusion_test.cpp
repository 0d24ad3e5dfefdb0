// What runs in one pass must give what the layers give one at a time.
#include "support/testing.hpp"

namespace wick {
namespace {

Tensor layer_by_layer(const nn::Sequential& model, Tensor x) {
  for (int64_t i = 0; i < std::ssize(model); ++i) x = model[i](x);
  return x;
}

/// With scales of both signs, and one of zero.
nn::BatchNorm2d drawn_norm(int64_t channels) {
  nn::BatchNorm2d norm(channels);
  for (const Tensor& values : {norm.weight, norm.bias, norm.running_mean})
    values.detach().copy_(randn({channels}));
  norm.weight.detach()[1].zero_();
  norm.running_var.copy_(rand({channels}) + 0.5);
  return norm;
}

void expect_the_same_gradients(const nn::Sequential& model, const Tensor& x) {
  std::vector<Tensor> inputs = model.parameters();
  inputs.push_back(x);
  const Tensor upstream = randn_like(model(x));
  const auto results = [&](const Tensor& y) {
    std::vector<Tensor> all = grad({y}, inputs, {.grad_outputs = {upstream}, .retain_graph = true});
    const Tensor slope = grad({y}, {x}, {.grad_outputs = {upstream}, .create_graph = true})[0];
    all.insert(all.end(), {y, slope, grad({slope.square().mean()}, {inputs[0]})[0]});
    return all;
  };
  const std::vector<Tensor> fused = results(model(x));
  const std::vector<Tensor> apart = results(layer_by_layer(model, x));
  for (std::size_t i = 0; i < fused.size(); ++i) EXPECT_THAT(fused[i], IsNear(apart[i], 5e-5)) << i;
}

TEST(Fusion, ABatchNormTakesInTheMaxPoolAfterIt) {
  manual_seed(3);
  for (const MaxPoolOptions& options :
       {MaxPoolOptions(), MaxPoolOptions{2, 1, 1, true}, MaxPoolOptions{1, 0, 2}}) {
    for (const bool rectifies : {false, true}) {
      nn::Sequential model{drawn_norm(19)};
      if (rectifies) model.push_back(nn::ReLU());
      model.push_back(nn::MaxPool2d(3, options));
      const Tensor x = randn({2, 19, 8, 11}, {.requires_grad = true});
      expect_the_same_gradients(model, x);
      model.eval();
      expect_the_same_gradients(model, x);
    }
  }
}

TEST(Fusion, APooledNormKeepsItsStatisticsAndStoresNoWholeImages) {
  nn::Sequential model{nn::BatchNorm2d(4), nn::ReLU(), nn::MaxPool2d(2)};
  const nn::BatchNorm2d alone(4);
  const Tensor x = randn({2, 32, 32, 4}).movedim(3, 1);
  (void)alone(x);
  const Profile profile;
  {
    const Profiler profiler(profile);
    (void)model(x);
  }
  EXPECT_THAT(model.at<nn::BatchNorm2d>(0).running_var, IsNear(alone.running_var));
  ASSERT_EQ(profile.key_averages().size(), 1);
  if (test_device().is_cpu()) {
    EXPECT_LT(profile.key_averages()[0].allocated_bytes, x.nbytes());
  }
}

TEST(Fusion, AtInferenceAConvolutionTakesInItsNormAndFollowsItsChanges) {
  manual_seed(4);
  const NoGrad no_grad;
  // Winograd's, the plain one, the depthwise one, and one that pads for itself.
  for (const nn::ConvOptions& options :
       {nn::ConvOptions{.padding = 1}, nn::ConvOptions{.stride = 2, .groups = 2, .bias = false},
        nn::ConvOptions{.groups = 70},
        nn::ConvOptions{.padding = 1, .padding_mode = nn::PaddingMode::Reflect}}) {
    nn::Sequential model{nn::Conv2d(70, 70, 3, options), drawn_norm(70), nn::SiLU()};
    model.eval();
    const Tensor x = randn({2, 70, 7, 5});
    const auto& norm = model.at<nn::BatchNorm2d>(1);
    for (int again = 0; again < 3; ++again) {
      EXPECT_THAT(model(x), IsNear(layer_by_layer(model, x), 2e-5));
      norm.running_mean.add_(0.25);
    }
    const auto& conv = model.at<nn::Conv2d>(0);
    const Tensor residual = randn_like(conv(x));
    EXPECT_THAT(conv.fused(x, norm, Activation::ReLU, residual),
                IsNear(relu(norm(conv(x)) + residual), 2e-5));
    EXPECT_FAILS(conv.fused(x, norm, Activation::ReLU, residual[0]), Shape, "the residual");
  }
}

TEST(Fusion, ALinearLayerComputesTheActivationBeforeItAgain) {
  manual_seed(5);
  const nn::Sequential model{nn::Linear(4, 1000), nn::GELU(), nn::Linear(1000, 3), nn::SiLU(),
                             nn::Linear(3, 2, {.bias = false})};
  const Tensor x = randn({2, 5, 4}, {.requires_grad = true});
  expect_the_same_gradients(model, x);
  const int64_t before = memory_stats(test_device()).allocated_bytes;
  const Tensor y = model(x);
  constexpr int64_t kHiddenBytes = 10 * 1000 * sizeof(float);
  EXPECT_LT(memory_stats(test_device()).allocated_bytes - before, kHiddenBytes * 3 / 2);
}

TEST(Fusion, AHookSeesItsOwnLayer) {
  nn::Sequential model{nn::Conv2d(1, 2, 1), drawn_norm(2), nn::ReLU(), nn::MaxPool2d(2)};
  model.eval();
  const NoGrad no_grad;
  const Tensor x = randn({1, 1, 4, 4});
  const Tensor expected = model[1](model[0](x));
  Tensor seen;
  (void)model[1].register_forward_hook([&](const auto&, const auto&, const Tensor& y) {
    seen = y;
    return Tensor();
  });
  (void)model(x);
  EXPECT_THAT(seen, IsNear(expected));
}

TEST(Fusion, AGradientThatOthersHoldIsNotOverwritten) {
  const nn::BatchNorm1d norm(2);
  const Tensor x = tensor({{1.0, -1.0}, {-2.0, 3.0}}, {.requires_grad = true});
  for (const bool rectifies : {false, true}) {
    const Tensor upstream = ones({2, 2});
    (rectifies ? relu(x) : norm(x)).backward(upstream);
    EXPECT_THAT(upstream, HasValues({1, 1, 1, 1}));
  }
  // A sum hands one gradient to both of its terms.
  const Tensor twice = (relu(x) + relu(-x)) * 2;
  EXPECT_THAT(grad({twice.sum()}, {x})[0], HasValues({2, -2, -2, 2}));
}

}  // namespace
}  // namespace wick
