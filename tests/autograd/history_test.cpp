#include "support/testing.hpp"

namespace wick {
namespace {

using Tensors = std::vector<Tensor>;

TEST(Saved, AChangeThroughAnyViewIsAnError) {
  const Tensor w = ones({2}, {.requires_grad = true});
  for (const auto& view : std::vector<Tensor (*)(const Tensor&)>{
           [](const Tensor& x) { return x; }, [](const Tensor& x) { return x[1]; }, detach}) {
    const Tensor x = ones({2});
    const Tensor y = (x * w).sum();
    view(x).add_(1);
    EXPECT_FAILS(y.backward(), Autograd,
                 "a float32 [2] tensor that mul saved has since been changed in place");
  }
}

TEST(Saved, WhatNoGradientNeedsMayChange) {
  const Tensor w = ones({2}, {.requires_grad = true});
  const Tensor x = w + 1;
  const Tensor y = (x * 3).sum();
  x.add_(1);
  y.backward();
  EXPECT_THAT(w.grad(), HasValues({3, 3}));
}

TEST(WriteToAView, ReachesTheBaseAndEveryOtherView) {
  const TensorFunction function = [](const Tensors& x) {
    const Tensor base = x[0].t().clone();
    const Tensor earlier = base.narrow(0, 1, 2).unsqueeze(0).expand({2, -1, -1});
    const Tensors columns = base.unbind(1);
    base[1].mul_(x[1]);
    columns[0].sin_();
    base.add_(columns[1].unsqueeze(1));
    return earlier * base[0] + columns[1].sum();
  };
  EXPECT_TRUE(gradcheck(function, {variable({2, 3}), variable({2})}));
  EXPECT_TRUE(gradgradcheck(function, {variable({2, 3}), variable({2})}));
}

TEST(WriteToAView, GivesAHistoryToABaseThatHadNone) {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  const Tensor base = zeros({4, 4}).index({Slice(1), Slice({}, {}, 2)}).detach();
  const Tensor column = base.select(1, 1);
  EXPECT_FALSE(column.requires_grad());
  base[2].copy_(x * x);
  column.sum().backward();
  EXPECT_THAT(x.grad(), HasValues({0, 4}));
}

TEST(Write, ThatCannotBeDifferentiatedIsRefused) {
  const Tensor leaf = ones({2}, {.requires_grad = true});
  EXPECT_FAILS(leaf.add_(1), Autograd, "add_: cannot change a leaf that requires a gradient");
  EXPECT_FAILS(leaf[0].zero_(), Autograd, "a view of a leaf");
  const Tensor result = leaf * 2;
  Tensor hidden;
  {
    const NoGrad no_grad;
    hidden = result[0];
    leaf[1].add_(1);
  }
  EXPECT_FAILS(hidden.mul_(2), Autograd, "made under NoGrad");
  EXPECT_THAT(leaf, HasValues({1, 2}));
  EXPECT_THAT(result, HasValues({2, 2}));
}

TEST(Detach, InPlaceCutsTheGraph) {
  const Tensor y = ones({2}, {.requires_grad = true}) * 2;
  EXPECT_FAILS(y[0].detach_(), Autograd, "a view cannot be detached");
  EXPECT_FALSE(y.detach_().requires_grad());
  y.requires_grad_().sum().backward();
  EXPECT_THAT(y.grad(), HasValues({1, 1}));
}

}  // namespace
}  // namespace wick
