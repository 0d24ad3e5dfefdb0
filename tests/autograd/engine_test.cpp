#include <thread>

#include "support/testing.hpp"

namespace wick {
namespace {

using Tensors = std::vector<Tensor>;

Tensor leaf(const NestedValues& values) { return tensor(values, {.requires_grad = true}); }

TEST(Backward, SumsOverWhatWasBroadcast) {
  const Tensor column = ones({2, 1}, {.requires_grad = true});
  const Tensor row = ones({1, 3}, {.dtype = DType::Float64, .requires_grad = true});
  (column + row).sum().backward();
  EXPECT_THAT(column.grad(), IsNear(full({2, 1}, 3)));
  EXPECT_THAT(row.grad(), IsNear(full({1, 3}, 2)));
  EXPECT_EQ(column.grad().dtype(), DType::Float32);

  const Tensor number = leaf(5.0);
  (number * ones({2})).sum().backward();
  EXPECT_THAT(number.grad(), IsNear(tensor(2.0)));
}

TEST(Backward, RepeatedIndicesAddTheirGradients) {
  const Tensor x = leaf({0.0, 0.0});
  gather(x, 0, tensor({0, 0})).backward(tensor({0.2, 0.3}));
  EXPECT_THAT(x.grad(), HasValues({0.5, 0}, 1e-7));
}

TEST(Backward, AccumulatesWithoutTouchingWhatOthersHold) {
  const Tensor a = leaf({1.0});
  const Tensor b = leaf({1.0});
  const Tensor upstream = tensor({3.0});
  const Tensor y = a + b + a;
  y.backward(upstream);
  y.backward(upstream);
  EXPECT_THAT(a.grad(), HasValues({12}));
  EXPECT_THAT(b.grad(), HasValues({6}));
  EXPECT_THAT(upstream, HasValues({3}));
}

TEST(Backward, FreesSavedTensorsUnlessAskedNotTo) {
  const Tensor x = ones({1 << 16}, {.requires_grad = true});
  const int64_t before = memory_stats(test_device()).allocated_bytes;
  const Tensor y = x.exp().exp().sum();
  y.backward({}, {.retain_graph = true});
  y.backward();
  // A GPU counts whole blocks.
  const int64_t sum_bytes = test_device().is_cpu() ? y.nbytes() : 512;
  EXPECT_EQ(memory_stats(test_device()).allocated_bytes, before + x.nbytes() + sum_bytes);
  EXPECT_FAILS(y.backward(), Autograd, "an earlier pass freed the tensors that exp saved");
}

TEST(Backward, LeavesNoCycles) {
  const int64_t before = memory_stats(test_device()).allocated_bytes;
  {
    const Tensor w = leaf({1.0, 2.0});
    const Tensor x = w.exp();
    x.add_(x * w);
    w.tanh().sum().backward({}, {.create_graph = true});
    EXPECT_TRUE(w.grad().requires_grad());
  }
  EXPECT_EQ(memory_stats(test_device()).allocated_bytes, before);
}

TEST(Backward, NeitherItNorFreeingRecurses) {
  for (const bool runs : {false, true}) {
    const Tensor x = leaf(1.0);
    const Tensor one = leaf(1.0);
    Tensor y = x;
    for (int i = 0; i < 100'000; ++i) y = y * one;
    if (!runs) continue;
    y.backward();
    EXPECT_THAT(one.grad(), HasValues({100'000}));
  }
}

TEST(Backward, SeveralThreadsAddToOneLeaf) {
  const Tensor w = leaf({1.0});
  const NoGrad only_here;
  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 100; ++i) (w * 2).backward();
    });
  }
  threads.clear();
  EXPECT_THAT(w.grad(), HasValues({1600}));
}

TEST(Backward, SaysWhyItCannotStart) {
  EXPECT_FAILS(ones({}).backward(), Autograd, "backward: the tensor does not require a gradient");
  EXPECT_FAILS(leaf({1.0, 2.0}).backward(), Autograd, "needs a gradient to start from");
  EXPECT_FAILS(leaf({1.0, 2.0}).backward(ones({3})), Shape,
               "the gradient is [3] but the tensor is [2]");
  EXPECT_FAILS(leaf({1.0}).set_grad(ones({2})), Shape, "set_grad");
  EXPECT_FAILS((leaf(1.0) * 2).requires_grad_(false), Autograd, "use detach");
}

TEST(Grad, ReachesAnyOrderAndLeavesGradAlone) {
  const Tensor x = leaf(2.0);
  Tensor y = x.pow(4);
  for (const double expected : {32, 48, 48, 24}) {
    y = grad(y, {x}, {.create_graph = true})[0];
    EXPECT_THAT(y, HasValues({expected}));
  }
  EXPECT_FALSE(x.grad().defined());
}

TEST(Grad, StopsAtItsInputsAndKnowsUnusedOnes) {
  const Tensor unused = leaf(1.0);
  const Tensor middle = leaf(7.0).floor_divide(2);
  EXPECT_THAT(grad({middle * middle, middle}, {middle})[0], HasValues({7}));
  EXPECT_FAILS(grad(middle * 2, {middle, unused}), Autograd,
               "grad: the outputs do not depend on input 1");
  EXPECT_FALSE(grad(middle * 2, {unused}, {.allow_unused = true})[0].defined());
}

TEST(Hooks, SeeAndReplaceGradientsUntilRemoved) {
  const Tensor x = leaf(1.0);
  const Tensor y = x * 3;
  y.retain_grad();
  const HookHandle doubling = y.register_hook([](const Tensor& g) { return 2 * g; });
  std::vector<double> seen;
  x.register_hook([&](const Tensor& g) {
    seen.push_back(g.item<double>());
    return Tensor();
  });
  (y + y).backward({}, {.retain_graph = true});
  doubling.remove();
  y.backward({}, {.retain_graph = true});
  EXPECT_THAT(seen, ElementsAre(12, 3));
  EXPECT_THAT(y.grad(), HasValues({5}));
  y.register_hook([](const Tensor&) { return ones({2}); });
  EXPECT_FAILS(y.backward(), Shape, "what a hook returned is [2]");
  EXPECT_TRUE(is_grad_enabled());
}

TEST(Function, SavesInputsAndOutputsToAnyOrder) {
  const Function both(
      "both",
      [](FunctionContext& context, const Tensors& x) {
        const Tensor power = x[0].exp();
        context.save_for_backward({x[0], x[1], power});
        return Tensors{power, x[0] * x[1], x[0].argmax()};
      },
      [](FunctionContext& context, const Tensors& grads) {
        const Tensors& kept = context.saved_tensors();
        return Tensors{grads[0] * kept[2] + grads[1] * kept[1],
                       context.needs_input_grad(1) ? grads[1] * kept[0] : Tensor()};
      });
  for (const int output : {0, 1}) {
    const TensorFunction function = [&](const Tensors& x) { return both.apply(x)[output]; };
    EXPECT_TRUE(gradcheck(function, {variable({3}), variable({3})}));
    EXPECT_TRUE(gradgradcheck(function, {variable({3}), variable({3})}));
  }
}

TEST(Function, MayReturnItsInputButNotBreakTheRules) {
  const auto identity = [](FunctionContext&, const Tensors& x) { return x; };
  const Tensor x = leaf({1.0});
  const Tensor reversed = Function("reverse", identity, [](FunctionContext&, const Tensors& g) {
                            return Tensors{-g[0]};
                          }).apply({x})[0];
  reversed.backward();
  EXPECT_THAT(x.grad(), HasValues({-1}));
  EXPECT_TRUE(x.is_leaf());
  EXPECT_FAILS(reversed.add_(1), Autograd, "clone it first");
  EXPECT_FAILS(Function("bare", identity, nullptr).apply({x})[0].backward(), Autograd,
               "bare has no gradient");
  EXPECT_FAILS(
      Function("mute", identity, [](FunctionContext&, const Tensors&) { return Tensors(); })
          .apply({x})[0]
          .backward(),
      Autograd, "mute gave 0 gradients for 1 inputs");
  EXPECT_FAILS(
      Function(
          "rude", [](FunctionContext&, const Tensors& in) { return Tensors{in[0].add_(1)}; },
          identity)
          .apply({x}),
      Autograd, "rude: forward changed an input");
}

}  // namespace
}  // namespace wick
