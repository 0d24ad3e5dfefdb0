#include <cmath>

#include "support/testing.hpp"

namespace wick {
namespace {

TEST(MultiheadAttention, WeighsValuesByTheSoftmaxOfScaledProducts) {
  const nn::MultiheadAttention attention(1, 1);
  nn::init::ones_(attention.in_proj_weight);
  nn::init::ones_(attention.out_proj.weight);
  const Tensor keys = tensor({{0.0}, {std::log(3.0)}, {9.0}}).to(DType::Float32);
  const auto [output, weights] =
      attention(ones({1, 1}), keys, keys, {.key_padding_mask = tensor({false, false, true})});
  EXPECT_THAT(weights, HasValues({0.25, 0.75, 0}, 1e-6));
  EXPECT_THAT(output, HasValues({0.75 * std::log(3.0)}, 1e-6));
}

TEST(MultiheadAttention, IsCausalStandsForItsMaskOnBothPaths) {
  const Tensor x = randn({2, 5, 6});
  const Tensor mask = nn::Transformer::generate_square_subsequent_mask(5);
  for (const bool extra : {false, true}) {
    const nn::MultiheadAttention attention(
        6, 2, {.add_bias_kv = extra, .add_zero_attn = extra, .batch_first = true});
    const Tensor expected = attention(x, clone(x), clone(x), {.attn_mask = mask}).output;
    const auto [fused, weights] = attention(x, x, x, {.need_weights = false, .is_causal = true});
    EXPECT_THAT(fused, IsNear(expected, 1e-6));
    EXPECT_FALSE(weights.defined());
    EXPECT_THAT(attention(x, x, x, {.is_causal = true}).output, IsNear(expected, 1e-6));
  }
}

TEST(MultiheadAttention, BadArgumentsNameTheirCause) {
  const nn::MultiheadAttention attention(4, 2, {.kdim = 3});
  const Tensor q = zeros({5, 2, 4});
  const Tensor k = zeros({5, 2, 3});
  EXPECT_FAILS(nn::MultiheadAttention(5, 2), Value, "a width of 5 cannot be shared among 2 heads");
  EXPECT_FAILS(attention(q, q, q), Shape, "MultiheadAttention: the key must be [5, 2, 3]");
  EXPECT_FAILS(attention(q, k, q, {.key_padding_mask = zeros({5, 2})}), Shape,
               "key_padding_mask must be [2, 5]");
  EXPECT_FAILS(attention(q, k, q, {.attn_mask = zeros({2, 5, 5})}), Shape,
               "attn_mask must be [4, 5, 5]");
  EXPECT_FAILS(attention(q, k, q, {.attn_mask = zeros({5, 5}, {DType::Int64})}), DType,
               "bool or floating");
}

TEST(Transformer, ALayerFusedOrHookedIsTheSumOfItsBranches) {
  nn::TransformerEncoderLayer layer(
      4, 2,
      {.dim_feedforward = 8, .dropout = 0, .activation = Activation::GELU, .norm_first = true});
  const Tensor x = randn({3, 2, 4});
  const Tensor normed = layer.norm1(x);
  const Tensor attended = x + layer.self_attn(normed, normed, normed).output;
  const Tensor expected = attended + layer.linear2(gelu(layer.linear1(layer.norm2(attended))));
  EXPECT_THAT(layer(x), IsNear(expected, 1e-5));

  int calls = 0;
  for (nn::Module* part :
       std::vector<nn::Module*>{&layer.self_attn, &layer.linear1, &layer.linear2}) {
    part->register_forward_hook([&](const auto&...) {
      ++calls;
      return Tensor();
    });
  }
  EXPECT_THAT(layer(x), IsNear(expected, 1e-5));
  EXPECT_EQ(calls, 3);
}

TEST(Transformer, DropoutSparesTheResidualAndAutocastKeepsItWide) {
  nn::TransformerEncoderLayer layer(4, 2, {.dim_feedforward = 8, .dropout = 1, .norm_first = true});
  const Tensor x = randn({3, 2, 4});
  EXPECT_THAT(layer(x), IsNear(x));
  layer.eval();
  const Autocast autocast(test_device().type());
  EXPECT_FALSE(allclose(layer(x), x));
  EXPECT_EQ(layer(x).dtype(), DType::Float32);
}

TEST(Transformer, AStackHasCopiesOfItsLayer) {
  nn::TransformerEncoderLayer layer(4, 2, {.dim_feedforward = 8});
  layer.to(DType::Float64);
  layer.eval();
  layer.norm1.requires_grad_(false);
  const nn::TransformerEncoder encoder(layer, 2);
  const Tensor x = variable({3, 4});
  EXPECT_THAT(encoder(x), IsNear(layer(layer(x))));
  EXPECT_FALSE(encoder.layers[0].linear1.weight.is_alias_of(encoder.layers[1].linear1.weight));
  EXPECT_EQ(encoder.count_parameters().frozen, 16);
}

TEST(Transformer, ACausalTargetHidesItsFuture) {
  const nn::Transformer model({.d_model = 4,
                               .nhead = 2,
                               .num_encoder_layers = 1,
                               .num_decoder_layers = 2,
                               .dim_feedforward = 8,
                               .dropout = 0});
  const Tensor target = randn({3, 4}).requires_grad_();
  model(randn({5, 4}), target, {.tgt_is_causal = true})[1][0].backward();
  EXPECT_THAT(target.grad().abs().amax(1) > 0, HasValues({1, 1, 0}));
  EXPECT_FALSE(
      allclose(model.decoder.layers[0].linear1.weight, model.decoder.layers[1].linear1.weight));
}

}  // namespace
}  // namespace wick
