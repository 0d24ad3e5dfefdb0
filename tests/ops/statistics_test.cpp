// Scans, sorting and statistics.
#include <cmath>

#include "support/gradient_table.hpp"

namespace wick {
namespace {

TEST(Scan, WidensIntegersAndStaysAccurate) {
  EXPECT_THAT(cumsum(tensor({200, 100}, {DType::UInt8}), 0), HasValues({200, 300}));
  EXPECT_THAT(cumsum(full({1 << 20}, 0.1), 0)[-1], HasValues({104857.6015625}));
  EXPECT_THAT(logcumsumexp(tensor({-kInf, 1000.0, 1000.0}), 0),
              HasValues({-kInf, 1000, 1000 + std::log(2)}, 1e-4));
  EXPECT_THAT(diff(tensor({1, 4, 9}), 2, 0, {.prepend = tensor({0})}), HasValues({2, 2}));
}

TEST(Scan, AProductsGradientHoldsAtZeros) {
  const Tensor x = tensor({2.0, 0.0, 3.0, 0.0}, {.requires_grad = true});
  EXPECT_THAT(grad(cumprod(x, 0).sum(), {x})[0], HasValues({1, 8, 0, 0}));
}

TEST(Sorting, FindsAndCounts) {
  const Tensor x = tensor({{3, 1, 3}, {0, 1, 3}, {3, 1, 3}});
  const UniqueValues all = unique(x, {}, {true, true});
  EXPECT_THAT(all.values, HasValues({0, 1, 3}));
  EXPECT_THAT(all.counts, HasValues({1, 3, 5}));
  EXPECT_THAT(all.values.take(all.inverse), IsNear(x));
  EXPECT_THAT(unique(x, 0).values, HasValues({0, 1, 3, 3, 1, 3}));
  EXPECT_FALSE(unique(x).counts.defined());
  EXPECT_THAT(unique_consecutive(x).values, HasValues({3, 1, 3, 0, 1, 3, 1, 3}));
  EXPECT_THAT(nonzero(x == 1), IsNear(tensor({{0, 1}, {1, 1}, {2, 1}})));
  EXPECT_THAT(isin(x[1], tensor({7, 0, 3})), HasValues({1, 0, 1}));
  EXPECT_THAT(bincount(x.flatten(), {.minlength = 5}), HasValues({1, 3, 0, 5, 0}));
  EXPECT_THAT(histc(x * 1.0, {.bins = 3}), HasValues({1, 3, 5}));
  EXPECT_THAT(bucketize(x[1], tensor({1, 2}), {.right = true}), HasValues({0, 1, 2}));
  EXPECT_THAT(searchsorted(tensor({1, 100}, {DType::Int8}), 300), HasValues({2}));
}

TEST(Statistics, GiveTheTextbookValues) {
  const Tensor x = tensor({4.0, 1.0, 2.0, 4.0});
  EXPECT_THAT(median(x), HasValues({2}));
  EXPECT_THAT(mode(x).indices, HasValues({3}));
  EXPECT_THAT(quantile(x, tensor({0.5, 1.0})), HasValues({3, 4}));
  EXPECT_THAT(cov(stack({x, -x})), HasValues({2.25, -2.25, -2.25, 2.25}, 1e-6));
  const Tensor holed = tensor({3.0, kNaN, 1.0});
  EXPECT_THAT(nanmean(holed), HasValues({2}));
  EXPECT_THAT(median(holed, 0).indices, HasValues({1}));
  EXPECT_THAT(quantile(holed, 0), HasValues({kNaN}));
}

TEST(Statistics, CanLeaveOutNaN) {
  const Tensor x = tensor({{4.0, kNaN, 1.0, kInf}, {kNaN, kNaN, kNaN, kNaN}});
  EXPECT_THAT(nanmedian(x), HasValues({4}));
  EXPECT_THAT(nanmedian(x[1]), HasValues({kNaN}));
  EXPECT_THAT(nanmedian(x, 1).values, HasValues({4, kNaN}));
  EXPECT_THAT(nanquantile(x, 0.25, 1), HasValues({2.5, kNaN}));
}

TEST(Statistics, AHistogramsLastBinHasItsUpperEdge) {
  const Tensor x = tensor({-1.0, 0.0, 1.0, 3.0, 3.5, kNaN});
  const Tensor edges = tensor({0.0, 1.0, 3.0});
  EXPECT_THAT(histogram_edges(x, edges).hist, HasValues({1, 2}));
  EXPECT_THAT(histogram_edges(x, edges, {.weight = x, .density = true}).hist, HasValues({0, 0.5}));
  EXPECT_THAT(histogram(ones({3}), {.bins = 2}).bin_edges, HasValues({0.5, 1, 1.5}));
  EXPECT_FAILS(histogram(x), Value, "not a finite range");
  EXPECT_FAILS(histogram_edges(x, -edges), Value, "the edges must ascend");
}

TEST(Statistics, ErrorsNameTheCause) {
  const Tensor x = arange(3.0);
  EXPECT_FAILS(topk(x, 4), Value, "k is 4, but dimension -1 of [3] has 3");
  EXPECT_FAILS(quantile(x, 1.5), Value, "q must be from 0 to 1");
  EXPECT_FAILS(sort(x.to(DType::Complex64)), DType, "complex64 is not supported");
  EXPECT_FAILS(median(zeros({2, 0}), 1), Shape, "nothing to choose from");
  EXPECT_FAILS(bincount(tensor({-1})), Value, "cannot hold a negative number");
  EXPECT_FAILS(histc(x / 0), Value, "range is not finite");
  EXPECT_FAILS(cov(x, {.fweights = tensor({1, -1, 1})}), Value, "a weight cannot be negative");
  EXPECT_FAILS(unique(variable({3})).values.sum().backward(), Autograd, "unique");
}

std::vector<GradientRow> statistics_rows() {
  return {
      ROW(cumsum, AlsoComplex, cumsum(x[0], 0), {3, 2}),
      ROW(cumprod, AlsoComplex, cumprod(x[0], 1), {2, 4}),
      ROW(cumprod_, Real, on_a_view(x[0], [](const Tensor& v) { v.cumprod_(0); }), {3, 4}),
      ROW(cummax, Real, cummax(x[0], 0).values, {5}),
      ROW(logcumsumexp, Real, logcumsumexp(x[0], 0), {4, 2}),
      ROW(topk, Real, topk(x[0], 2, 0).values, {4, 2}),
      ROW(median, Real, median(x[0]) + median(x[0], 1).values, {2, 4}),
      ROW(quantile, Real, quantile(x[0], 0.3, 1), {2, 5}),
      ROW(nanmedian, Real, nanmedian(x[0]) + nanmedian(x[0], 1).values, {2, 4}),
      ROW(nanquantile, Real, nanquantile(x[0], 0.3, 1), {2, 5}),
      ROW(cov, Positive, cov(x[0], {.aweights = x[1]}), {2, 4}, {4}),
      ROW(nanmean, Real, nanmean(x[0], 0), {3, 2}),
  };
}
CHECK_GRADIENTS(Statistics, statistics_rows());

}  // namespace
}  // namespace wick
