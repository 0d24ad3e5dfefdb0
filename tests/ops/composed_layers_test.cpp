// The hinge losses, the chunked linear cross-entropy, unpooling and `pdist`.
#include <cmath>

#include "support/gradient_table.hpp"

namespace wick {
namespace {

TEST(HingeLosses, GiveTheTextbookValues) {
  const Tensor x = tensor({0.1, 0.2, 0.4, 0.8});
  const Tensor signs = tensor({1, -1, 1, -1});
  EXPECT_THAT(hinge_embedding_loss(x, signs, {0.5, Reduction::None}),
              HasValues({0.1, 0.3, 0.4, 0}, 1e-6));
  EXPECT_THAT(multi_margin_loss(x, tensor(3)), HasValues({(0.3 + 0.4 + 0.6) / 4}, 1e-6));
  // The classes are 3 and 0. What follows the -1 does not count.
  EXPECT_THAT(multilabel_margin_loss(x, tensor({3, 0, -1, 1})),
              HasValues({(0.4 + 0.6 + 1.1 + 1.3) / 4}, 1e-6));
  EXPECT_THAT(soft_margin_loss(tensor({-1000.0}), tensor({1})), HasValues({1000}));
  EXPECT_THAT(multilabel_soft_margin_loss(zeros({4}), x), HasValues({std::log(2)}, 1e-6));
  EXPECT_FAILS(multi_margin_loss(x, tensor(0), {.p = 3}), Value, "p must be 1 or 2");
  EXPECT_FAILS(multilabel_margin_loss(x, tensor({4, 0, 0, 0})), Value, "must be a class, or -1");
}

TEST(LinearCrossEntropy, ChunksChangeNoResult) {
  const Tensor x = variable({7, 3});
  const Tensor head = variable({5, 3});
  const Tensor bias = variable({5});
  const Tensor weight = rand({5}, {.dtype = DType::Float64});
  for (const Tensor& target :
       {tensor({0, 4, -100, 2, 1, 1, -100}), rand({7, 5}, {.dtype = x.dtype()})}) {
    for (const Reduction reduction : {Reduction::None, Reduction::Mean, Reduction::Sum}) {
      const Tensor whole =
          cross_entropy(linear(x, head, {bias}), target, {weight, -100, reduction, 0.1});
      const Tensor chunked =
          linear_cross_entropy(x, head, target, {bias, weight, -100, reduction, 0.1, 3});
      EXPECT_THAT(chunked, IsNear(whole, 1e-12));
      EXPECT_THAT(grad(chunked.sum(), {head})[0], IsNear(grad(whole.sum(), {head})[0], 1e-12));
    }
  }
  EXPECT_FAILS(linear_cross_entropy(x, head, tensor({0})), Shape, "must have the rows of [7, 3]");
}

TEST(LinearCrossEntropy, NeverHoldsAllTheLogits) {
  constexpr int64_t kSide = 1024;
  const Tensor x = randn({kSide, 2}, {.requires_grad = true});
  const Tensor head = randn({kSide, 2}, {.requires_grad = true});
  const int64_t before = memory_stats(test_device()).allocated_bytes;
  reset_peak_memory_stats(test_device());
  linear_cross_entropy(x, head, arange(kSide), {.batch_chunk_size = 32}).backward();
  constexpr int64_t kLogitBytes = 4 * kSide * kSide;
  EXPECT_LT(memory_stats(test_device()).peak_allocated_bytes - before, kLogitBytes / 4);
}

TEST(MaxUnpool, PutsEachMaximumBack) {
  const auto [maxima, places] = max_pool1d_with_indices(tensor({{1.0, 3.0, 4.0, 2.0, 9.0}}), 2);
  EXPECT_THAT(max_unpool1d(maxima, places, 2), HasValues({0, 3, 4, 0}));
  EXPECT_THAT(max_unpool1d(maxima, places, 2, {.output_size = 5}), HasValues({0, 3, 4, 0, 0}));
  EXPECT_FAILS(max_unpool1d(maxima, places, 2, {.output_size = 6}), Shape, "a size of 6");
}

TEST(Pdist, ListsThePairsRowByRow) {
  // These rows make several bands.
  const Tensor x = square(arange(70.0));
  const Tensor pairs = combinations(x);
  EXPECT_THAT(pdist(x.unsqueeze(1), 1), IsNear(pairs.select(1, 1) - pairs.select(1, 0)));
  EXPECT_EQ(pdist(ones({0, 3})).shape(), Shape{0});
}

std::vector<GradientRow> hinge_rows() {
  return {
      ROW(hinge_embedding, Real, hinge_embedding_loss(x[0], tensor({1, -1, -1})), {3}),
      ROW(soft_margin, Real, soft_margin_loss(x[0], x[1]), {2, 3}, {3}),
      ROW(multi_margin, Real, multi_margin_loss(x[0], tensor({2, 0}), {2, 1, x[1]}), {2, 3}, {3}),
      ROW(multilabel_margin, Real, multilabel_margin_loss(x[0], tensor({2, 2, 0, -1, 1})), {5}),
      ROW(linear_cross_entropy, Real,
          linear_cross_entropy(x[0], x[1], tensor({1, 0, 2}),
                               {.linear_bias = x[2], .batch_chunk_size = 2}),
          {3, 2}, {3, 2}, {3}),
      ROW(max_unpool, Real, max_unpool1d(x[0], tensor({{1, 2}}), 2), {1, 2}),
      ROW(pdist, Real, pdist(x[0]), {3, 2}),
      ROW(softmin_tanhshrink, Real, softmin(tanhshrink(x[0]), 0), {3}),
  };
}
CHECK_GRADIENTS(HingeLosses, hinge_rows());

}  // namespace
}  // namespace wick
