#include "support/testing.hpp"

namespace wick {
namespace {

using Tensors = std::vector<Tensor>;
using Segment = std::function<Tensor(const Tensor&)>;

Tensor run(bool checkpointed, const Segment& segment, const Tensor& x) {
  return checkpointed ? checkpoint(segment, x) : segment(x);
}

TEST(Checkpoint, RepeatsDrawsAndAutocastAndReachesTheParametersInside) {
  const auto outcome = [](bool checkpointed) {
    manual_seed(2);
    const Generator own(3);
    const nn::Sequential inner{nn::Linear(6, 6), nn::Dropout({0.5, own}), nn::BatchNorm2d(2)};
    const nn::Linear outer(6, 6);
    const Segment segment = [&](const Tensor& x) {
      const Tensor noisy = dropout(outer(x), {0.5}) + rand({6});
      return run(checkpointed, [&](const Tensor& y) { return inner(y); }, noisy) * rand({6});
    };
    const Tensor y = [&] {
      const Autocast half(test_device().type());
      return run(checkpointed, segment, randn({4, 2, 1, 6}));
    }();
    const Tensor between = rand({2});
    y.square().sum().backward();
    return bits_of(outer.weight.grad()) + bits_of(inner.parameters()[0].grad()) + bits_of(between) +
           bits_of(rand({2})) + bits_of(rand({2}, {own}));
  };
  EXPECT_EQ(outcome(true), outcome(false));
}

TEST(Checkpoint, KeepsOnlyItsInputAndOutputAndThenNothing) {
  const Tensor x = randn({1 << 14}, {.requires_grad = true});
  const auto tensors_held = [&, before = memory_stats(test_device()).allocated_bytes] {
    return (memory_stats(test_device()).allocated_bytes - before) / x.nbytes();
  };
  int calls = 0;
  const Segment segment = [&](Tensor y) {
    ++calls;
    for (int i = 0; i < 8; ++i) y = sin(y);
    return y;
  };
  const Tensor y = checkpoint(segment, 2 * x);
  EXPECT_EQ(tensors_held(), 2);
  y.sum().backward();
  x.set_grad({});
  EXPECT_EQ(tensors_held(), 1);
  EXPECT_EQ(calls, 2);
  EXPECT_FAILS(y.sum().backward(), Autograd, "give that pass retain_graph");
}

TEST(Checkpoint, HasGradientsOfTheSecondOrderThroughViewsAndWrites) {
  const auto segment = [](const Tensors& x) {
    const Tensor y = exp(x[0]) * x[1];
    const Tensor z = y.clone();
    z[0].sigmoid_();
    return Tensors{z * y, x[1], x[2].defined() ? x[2] : tanh(y)[1], argmax(y)};
  };
  const TensorFunction function = [&](const Tensors& x) {
    const Tensors y = checkpoint(segment, {x[0], x[1], Tensor()});
    return y[0] * y[1] + y[2].mul_(2);
  };
  EXPECT_TRUE(gradcheck(function, {variable({3}), variable({3})}));
  EXPECT_TRUE(gradgradcheck(function, {variable({3}), variable({3})}));
}

TEST(Checkpoint, RunsAHookOnceAndLeavesGradAloneUnderGrad) {
  const Tensor weight = full({}, 3.0, {.requires_grad = true});
  int hooked = 0;
  weight.register_hook([&](const Tensor&) {
    ++hooked;
    return Tensor();
  });
  const Tensor y =
      checkpoint([&](const Tensor& x) { return (x * weight).square(); }, full({}, 2.0));
  EXPECT_THAT(grad(y, {weight})[0], HasValues({24}));
  EXPECT_EQ(hooked, 1);
  EXPECT_FALSE(weight.grad().defined());
}

TEST(Checkpoint, IsCapturedWithItsDraws) {
  if (test_device().is_cpu()) GTEST_SKIP() << "graphs need a GPU";
  const Tensor x = ones({64}, {.requires_grad = true});
  Tensor y;
  Tensor slope;
  Graph graph(test_device(), [&] {
    y = checkpoint([](const Tensor& given) { return given * rand_like(given); }, x);
    slope = grad(y.sum(), {x})[0];
  });
  graph.replay();
  const Tensor first = y.detach().clone();
  graph.replay();
  EXPECT_THAT(slope, IsNear(y));
  EXPECT_FALSE(equal(y, first));
}

TEST(Checkpoint, RefusesWhatItCouldNotRepeat) {
  const Tensor weight = variable({2});
  const Tensor x = 2 * variable({2});
  EXPECT_FAILS(checkpoint([](const Tensor& y) { return y.exp_(); }, x.clone()), Autograd,
               "the function changed an input in place");

  bool other_way = false;
  const Segment segment = [&](const Tensor& y) { return other_way ? exp(y) : sin(y) * weight; };
  const Tensor y = checkpoint(segment, x).sum();
  const auto backward = [&] { y.backward({}, {.retain_graph = true}); };
  other_way = true;
  EXPECT_FAILS(backward(), Autograd, "saved other tensors than in its first call");
  other_way = false;
  weight.detach().add_(1);
  EXPECT_FAILS(backward(), Autograd, "that mul saved has since been changed in place");

  const Tensor z = checkpoint(segment, x).sum();
  x.detach().add_(1);
  EXPECT_FAILS(z.backward(), Autograd, "a checkpoint's input has since been changed");
}

TEST(Checkpoint, MovesRunningStatisticsOnce) {
  const nn::BatchNorm1d batch(1, {.momentum = 0.5});
  const nn::InstanceNorm1d instance(1, {.momentum = 0.5, .track_running_stats = true});
  const Tensor x = tensor({{{3.0, 5.0}}}, {.requires_grad = true});
  checkpoint([&](const Tensor& a) { return batch(a) * instance(a); }, x).sum().backward();
  EXPECT_THAT(cat({batch.running_mean, instance.running_mean}), HasValues({2, 2}));
  EXPECT_THAT(batch.num_batches_tracked, HasValues({1}));
}

}  // namespace
}  // namespace wick
