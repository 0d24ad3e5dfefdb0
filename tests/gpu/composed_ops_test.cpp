#include "support/testing.hpp"

namespace wick {
namespace {

/// The ops that work out positions or filters, or that check values on the CPU.
Tensor total_of(const Tensor& x, const Tensor& labels, const Tensor& lengths) {
  using enum Interpolation;
  const Tensor matrix = x[0][0];
  Tensor total = x.sum();
  for (const Tensor& y : {
           x.flip({1, 3}).roll(1).tril().unfold(3, 2, 1),
           x.pad({1, 2}, {PadMode::Reflect}).im2col(2, {.padding = 1}),
           triu_indices(5, 4, {1}),
           one_hot(labels, {4}),
           interpolate(x, {.scale_factor = 1.5}),
           interpolate(x, {.size = 3, .mode = Area}),
           interpolate(x, {.size = 3, .mode = Bicubic, .antialias = true}),
           interpolate((x.sigmoid() * 255).to(DType::UInt8), {.size = 5, .mode = Bilinear}),
           grid_sample(x, x.narrow(3, 0, 2), {Bicubic, GridPadding::Reflection}),
           cdist(matrix, x, {3}),
           einsum("ii,...ij", {matrix, x}),
           binary_cross_entropy(x.sigmoid(), x.cos().abs()),
           gaussian_nll_loss(x, x.sin(), x.exp()),
           ctc_loss(x[0].transpose(0, 1).log_softmax(2), labels, lengths + 2, lengths),
       }) {
    total = total + y.square().sum();
  }
  return total;
}

TEST(ComposedOps, NeverWaitForTheDeviceSoAGraphCanHoldThem) {
  const Tensor x = variable({1, 2, 4, 4});
  const Tensor labels = tensor({{1, 3}, {2, 0}});
  const Tensor lengths = tensor({2, 1});
  const auto step = [&] {
    const Tensor total = total_of(x, labels, lengths);
    return cat({total.view({1}), grad(total, {x})[0].flatten()}).detach();
  };
  Tensor replayed;
  Graph graph(test_device(), [&] { replayed = step(); });
  x.detach().mul_(0.5);
  graph.replay();
  EXPECT_THAT(replayed, IsNear(step(), 1e-9));
}

}  // namespace
}  // namespace wick
