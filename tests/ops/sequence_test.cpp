// The ops of sequence models: embeddings, norms and attention.
#include "support/gradient_table.hpp"

namespace wick {
namespace {

TEST(Embedding, PaddingGetsNoGradientAndRepeatsAddUp) {
  const Tensor weight = arange(6.0).view({3, 2}).requires_grad_();
  const Tensor y = embedding(tensor({{2, 0, 2}}), weight, {.padding_idx = -3});
  EXPECT_THAT(y, IsNear(tensor({{{4., 5.}, {0., 1.}, {4., 5.}}})));
  EXPECT_THAT(grad(y.sum(), {weight})[0], HasValues({0, 0, 0, 0, 2, 2}));
  EXPECT_FAILS(embedding(tensor({3}), weight), Index, "index 3 is out of range");
}

TEST(Embedding, NoIndexOfABagIsTooLargeToBeRefused) {
  EXPECT_FAILS(embedding_bag(full({1, 1}, int64_t{1} << 62), ones({3, 2})), Index,
               "is out of range");
}

TEST(Embedding, BagsMayBeEmptyButMustBeInOrder) {
  const Tensor weight = -arange(6.0).view({3, 2});
  const auto bags = [&](const Tensor& offsets, BagMode mode) {
    return embedding_bag(tensor({1, 2, 2}), weight, {.offsets = offsets, .mode = mode});
  };
  EXPECT_THAT(bags(tensor({0, 2, 2}), BagMode::Mean), HasValues({-3, -4, 0, 0, -4, -5}));
  EXPECT_THAT(bags(tensor({0, 2, 2}), BagMode::Max), HasValues({-2, -3, 0, 0, -4, -5}));
  EXPECT_FAILS(bags(tensor({0, 2, 1}), BagMode::Sum), Value, "the offsets must rise from 0");
}

TEST(Attention, NewTokensBesideACacheGiveWhatTheWholeSequenceDoes) {
  const Tensor q = randn({2, 4, 9, 8});
  const Tensor k = randn({2, 2, 9, 8});
  const Tensor v = randn({2, 2, 9, 8});
  const AttentionOptions options{
      .is_causal = true, .enable_gqa = true, .causal_variant = CausalVariant::LowerRight};
  const Tensor whole = scaled_dot_product_attention(q, k, v, options);
  for (const int64_t fresh : {1, 5}) {
    EXPECT_THAT(scaled_dot_product_attention(q.narrow(2, -fresh, fresh), k, v, options),
                IsNear(whole.narrow(2, -fresh, fresh), 1e-5));
  }
}

TEST(Attention, DropoutScalesTheWeightsThatItKeeps) {
  const Tensor y =
      scaled_dot_product_attention(zeros({300, 1}), zeros({300, 1}), eye(300), {.dropout_p = 0.25});
  EXPECT_THAT(y.index({y != 0}).aminmax().min * 300, HasValues({4.0 / 3}, 1e-5));
  EXPECT_THAT(y.sum(1).mean(), HasValues({1}, 0.01));
}

TEST(Attention, AQueryThatSeesOneKeyHasNoGradient) {
  const Tensor query = randn({8, 5, 64}, {.requires_grad = true});
  const Tensor y = scaled_dot_product_attention(query, randn({8, 5, 64}), randn({8, 5, 64}) * 1000,
                                                {.is_causal = true});
  y.backward(randn_like(y));
  EXPECT_THAT(query.grad().select(1, 0).abs().max(), HasValues({0}));
  EXPECT_GT(query.grad().select(1, 1).abs().max().item<double>(), 1);
}

TEST(Attention, ErrorsNameTheCause) {
  const Tensor x = ones({4, 3, 2});
  const auto attend = [&](const Tensor& key, const AttentionOptions& options) {
    return scaled_dot_product_attention(x, key, key, options);
  };
  EXPECT_FAILS(attend(ones({4, 3, 5}), {}), Shape, "not [4, 3, 2], [4, 3, 5] and [4, 3, 5]");
  EXPECT_FAILS(attend(ones({2, 3, 2}), {}), Shape,
               "2 heads of keys or values cannot serve 4 of queries without enable_gqa");
  EXPECT_FAILS(attend(x, {ones({2, 3})}), Shape, "a mask of [2, 3] does not broadcast");
  EXPECT_FAILS(attend(x, {.dropout_p = 2}), Value, "dropout_p must be from 0 to 1");
  EXPECT_FAILS(layer_norm(x, 3), Shape, "must be the last sizes of the input [4, 3, 2], not [3]");
  EXPECT_FAILS(group_norm(x, 2), Value, "3 channels cannot be cut into 2 groups");
}

Tensor bag(const Inputs& x, BagMode mode) {
  return embedding_bag(tensor({{1, 2}, {2, 2}}), x[0],
                       {.mode = mode, .per_sample_weights = x.size() > 1 ? x[1] : Tensor()});
}

Tensor attend(const Inputs& x, const AttentionOptions& options) {
  return scaled_dot_product_attention(x[0], x[1], x[2], options);
}

std::vector<GradientRow> sequence_rows() {
  return {
      ROW(bag_sum, Real, bag(x, BagMode::Sum), {3, 2}, {2, 2}),
      ROW(bag_max, Real, bag(x, BagMode::Max), {3, 2}),
      ROW(layer_norm, Real, layer_norm(x[0], {2, 3}, {x[1], x[2]}), {2, 2, 3}, {2, 3}, {2, 3}),
      ROW(rms_norm, Real, rms_norm(x[0], 3, {x[1]}), {2, 3}, {3}),
      ROW(group_norm, Real, group_norm(x[0], 2, {x[1], x[2]}), {2, 4, 3}, {4}, {4}),
      ROW(grouped, Real, attend(x, {.is_causal = true, .enable_gqa = true}), {4, 3, 2}, {2, 3, 2},
          {2, 3, 1}),
      ROW(learnt_mask, Real, attend(x, {x[3]}), {2, 2}, {3, 2}, {3, 2}, {3}),
      ROW(dropout, Real, attend(x, {.dropout_p = 0.4, .generator = Generator(1)}), {2, 3, 2},
          {4, 2}, {4, 2}),
  };
}
CHECK_GRADIENTS(Sequence, sequence_rows());

}  // namespace
}  // namespace wick
