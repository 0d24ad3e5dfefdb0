#include <cmath>
#include <numbers>

#include "support/gradient_table.hpp"

namespace wick {
namespace {

using enum Reduction;
using std::numbers::ln2;

Tensor signs() { return tensor({1, -1, -1}); }

Tensor ctc_of(const Tensor& logits, const Tensor& targets) {
  return ctc_loss(logits.log_softmax(2), targets, tensor({4, 3}), tensor({2, 1}));
}

std::vector<GradientRow> loss_rows() {
  return {
      ROW(weighted_mse, Positive, mse_loss(x[0], x[1], {Mean, x[2]}), {3}, {3}, {3}),
      ROW(l1, AlsoComplex, l1_loss(x[0], x[1]), {2, 3}, {2, 3}),
      ROW(smooth_l1, Real, smooth_l1_loss(x[0], x[1], {None, 1.5}), {6}, {6}),
      ROW(huber, Real, huber_loss(x[0], x[1], {Sum, 0.8, x[2]}), {6}, {6}, {6}),
      ROW(binary, Real, binary_cross_entropy(x[0].sigmoid(), x[1].sigmoid(), {x[2]}), {2, 3},
          {2, 3}, {3}),
      ROW(logits, Real, binary_cross_entropy_with_logits(x[0], x[1], {x[2], None, x[3]}), {2, 3},
          {2, 3}, {2, 1}, {3}),
      ROW(kl_div, Positive, kl_div(x[0], x[1], {BatchMean}) + kl_div(x[0], x[1], {Sum, true}),
          {2, 3}, {2, 3}),
      ROW(poisson, Positive,
          poisson_nll_loss(x[0], x[1]) + poisson_nll_loss(x[0], x[1], {false, true}), {5}, {5}),
      ROW(gaussian, Positive, gaussian_nll_loss(x[0], x[1], x[2]), {2, 3}, {2, 3}, {2}),
      ROW(ranking, Real, margin_ranking_loss(x[0], x[1], signs(), {1}), {3}, {3}),
      ROW(cosine, Real, cosine_embedding_loss(x[0], x[1], signs(), {-0.5}), {3, 2}, {3, 2}),
      ROW(triplet, Real, triplet_margin_loss(x[0], x[1], x[2], {.margin = 2, .swap = true}), {3, 2},
          {3, 2}, {3, 2}),
      ROW(ctc, Real, ctc_of(x[0], tensor({{1, 1}, {2, -7}})), {4, 2, 3}),
  };
}

CHECK_GRADIENTS(Loss, loss_rows());

TEST(Loss, OfDifferences) {
  const Tensor x = tensor({0.5, -3.0});
  const Tensor target = zeros({2});
  EXPECT_THAT(l1_loss(x, target), HasValues({1.75}));
  EXPECT_THAT(l1_loss(x, target, {Mean, tensor({3.0, 1.0})}), HasValues({1.125}));
  EXPECT_THAT(huber_loss(x, target, {None, 2}), HasValues({0.125, 4}));
  EXPECT_THAT(smooth_l1_loss(x, target, {None, 2}), HasValues({0.0625, 2}));
  EXPECT_THAT(smooth_l1_loss(x, target, {Sum, 0}), HasValues({3.5}));
  EXPECT_FAILS(l1_loss(x, zeros({2, 1})), Shape, "the target, like the input, must be [2]");
  EXPECT_FAILS(huber_loss(x, target, {.delta = 0}), Value, "delta must be positive");
  EXPECT_FAILS(l1_loss(x, target, {BatchMean}), Value, "only kl_div");
}

TEST(Loss, OfProbabilities) {
  const Tensor p = tensor({0.5, 0.0, 1.0}, {.requires_grad = true});
  const Tensor target = ones({3});
  EXPECT_THAT(binary_cross_entropy(p, target, {.reduction = None}), HasValues({ln2, 100, 0}, 1e-6));
  EXPECT_THAT(grad(binary_cross_entropy(p, target, {.reduction = Sum}), {p})[0].isfinite(),
              HasValues({1, 1, 1}));
  EXPECT_THAT(binary_cross_entropy_with_logits(tensor({0.0, -500.0, 500.0}), target,
                                               {{}, None, tensor(2.0)}),
              HasValues({2 * ln2, 1000, 0}, 1e-6));
  EXPECT_THAT(kl_div(full({2, 2}, -ln2), eye(2), {BatchMean}), HasValues({ln2}, 1e-6));
  EXPECT_FAILS(binary_cross_entropy(p * 2, target), Value, "the input must be from 0 to 1");
  EXPECT_FAILS(binary_cross_entropy(p, target, {ones({2, 3})}), Shape,
               "a weight of [2, 3] does not fit");
}

TEST(Loss, OfLikelihoods) {
  EXPECT_THAT(poisson_nll_loss(tensor(ln2), tensor(3.0)), HasValues({2 - 3 * ln2}, 1e-6));
  EXPECT_THAT(gaussian_nll_loss(tensor({1.0}), tensor({3.0}), 2), HasValues({1 + ln2 / 2}, 1e-6));
  EXPECT_FAILS(gaussian_nll_loss(ones({2}), ones({2}), -1), Value, "cannot be negative");
  EXPECT_FAILS(gaussian_nll_loss(ones({2, 3}), ones({2, 3}), ones({3})), Shape,
               "a variance of [3] does not fit");
}

TEST(Loss, OfMargins) {
  EXPECT_THAT(margin_ranking_loss(tensor({1.0, 1.0, -4.0}), zeros({3}), signs(), {2, None}),
              HasValues({1, 3, 0}));
  EXPECT_THAT(cosine_embedding_loss(tensor({{3.0, 4.0}}), eye(3, 2), signs(), {0.5, None}),
              HasValues({0.4, 0.3, 0}, 1e-6));
  EXPECT_THAT(triplet_margin_loss(zeros({2}), tensor({3.0, 4.0}), tensor({0.0, 2.0})),
              HasValues({4}, 1e-5));
  EXPECT_FAILS(margin_ranking_loss(ones({1, 3}), ones({3}), signs()), Shape,
               "same number of dimensions");
}

/// The number of CTC alignments of one target, when three classes are equally likely at each step.
Tensor paths(int64_t steps, const std::vector<int64_t>& target, bool zero_infinity = false) {
  const Tensor loss = ctc_loss(zeros({4, 3}), tensor(target), tensor(steps),
                               tensor(std::ssize(target)), {0, None, zero_infinity});
  return (-loss).exp();
}

TEST(CtcLoss, SumsOverEveryPath) {
  EXPECT_THAT(paths(3, {1}), HasValues({6}, 1e-5));
  EXPECT_THAT(paths(3, {1, 2}), HasValues({5}, 1e-5));
  EXPECT_THAT(paths(3, {1, 1}), HasValues({1}));
  EXPECT_THAT(paths(4, {}), HasValues({1}));
  EXPECT_THAT(paths(2, {1, 1}), HasValues({0}));
  EXPECT_THAT(paths(2, {1, 1}, true), HasValues({1}));
}

TEST(CtcLoss, TakesJoinedTargetsAndIgnoresWhatFollowsAnInput) {
  const Tensor logits = randn({4, 2, 3});
  const Tensor padded = ctc_of(logits, tensor({{1, 2}, {2, 0}}));
  logits[3][1].fill_(kNaN);
  EXPECT_THAT(ctc_of(logits, tensor({1, 2, 2})), IsNear(padded));
  EXPECT_FAILS(ctc_of(logits, tensor({1, 2})), Shape, "add up to 3, but there are 2");
  EXPECT_FAILS(ctc_of(logits, tensor({{1, 3}, {2, 0}})), Index, "index 3 is out of range");
  EXPECT_FAILS(ctc_loss(logits, tensor({{1}, {1}}), tensor({4, 5}), tensor({1, 1})), Value,
               "more than the input or the targets have room for");
}

TEST(Loss, LetsTheCallerOverwriteWhatItsGradientDoesNotRead) {
  const auto gradient_of = [](const auto& loss, bool keeps_target) {
    const Tensor leaf = tensor({0.0, 0.0}, {.requires_grad = true});
    const Tensor x = leaf + 0;
    const Tensor target = tensor({0.5, 2.0});
    const Tensor y = loss(x, target);
    x.detach().fill_(9);
    if (!keeps_target) target.fill_(9);
    return grad(y, {leaf})[0];
  };
  using Pair = const Tensor&;
  EXPECT_THAT(gradient_of([](Pair x, Pair y) { return l1_loss(x, y); }, false),
              HasValues({-0.5, -0.5}));
  EXPECT_THAT(gradient_of([](Pair x, Pair y) { return mse_loss(x, y); }, false),
              HasValues({-0.5, -2}));
  EXPECT_THAT(gradient_of([](Pair x, Pair y) { return kl_div(x, y); }, true),
              HasValues({-0.25, -1}));
  EXPECT_THAT(gradient_of([](Pair x, Pair y) { return poisson_nll_loss(x, y); }, true),
              HasValues({0.25, -0.5}));
}

TEST(CtcLoss, RunsAHookOnceWhenItsGradientIsRecorded) {
  const Tensor log_probs = variable({4, 1, 3}).log_softmax(2);
  int calls = 0;
  (void)log_probs.register_hook([&](const Tensor& grad) {
    ++calls;
    return grad;
  });
  (void)grad(ctc_loss(log_probs, tensor({{1, 2}}), tensor({4}), tensor({2})), {log_probs},
             {.create_graph = true});
  EXPECT_EQ(calls, 1);
}

}  // namespace
}  // namespace wick
