#include "ops/composed_attention.hpp"
#include "support/property.hpp"
#include "support/testing.hpp"

namespace wick {
namespace {

/// Chunks are small here, so that small inputs have many.
class ChunkedAttention : public testing::Test {
 protected:
  void TearDown() override { attention_chunk_scores() = usual; }

  const int64_t usual = attention_chunk_scores();
};

TEST_F(ChunkedAttention, MatchesOneChunkInBothPassesWithEveryOption) {
  for_all([&] {
    const int64_t batch = pick(1, 3);
    const int64_t key_heads = pick(1, 3);
    const int64_t heads = key_heads * pick(1, 3);
    const int64_t queries = pick(1, 7);
    const int64_t keys = pick(1, 11);
    std::vector inputs{variable({batch, heads, queries, 3}), variable({batch, key_heads, keys, 3}),
                       variable({batch, key_heads, keys, 2})};
    AttentionOptions options{.is_causal = pick_flag(), .enable_gqa = true};
    options.causal_variant = pick_flag() ? CausalVariant::LowerRight : CausalVariant::UpperLeft;
    if (pick_flag()) options.window = pick(1, 5);
    if (pick_flag()) options.softcap = 2;
    if (pick_flag()) options.dropout_p = 0.4;
    Shape mask_shape;
    for (const int64_t size : Shape(Sizes(Shape{batch, heads, queries, keys}).subspan(pick(0, 3))))
      mask_shape.push_back(pick_flag() ? size : 1);
    if (const int64_t mask = pick(0, 2); mask == 1) {
      options.attn_mask = rand(mask_shape) < 0.6;
    } else if (mask == 2) {
      options.attn_mask = inputs.emplace_back(variable(mask_shape));
    }
    const Tensor upstream = randn({batch, heads, queries, 2}, {.dtype = DType::Float64});
    const auto both_passes = [&](int64_t chunk) {
      attention_chunk_scores() = chunk;
      options.generator = Generator(7);
      const Tensor y = scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], options);
      std::vector<Tensor> results = grad(y, inputs, {{upstream}});
      results.push_back(y);
      return results;
    };
    const auto unit = pick_from<int64_t>({keys, queries * keys, heads * queries * keys});
    const std::vector<Tensor> chunked = both_passes(pick(unit - 1, 4 * unit));
    const std::vector<Tensor> whole = both_passes(usual);
    for (std::size_t i = 0; i < whole.size(); ++i)
      require_near(chunked[i], Array(whole[i]), 0, 1e-12);
  });
}

TEST_F(ChunkedAttention, DropsTheSameWeightsAsTheCpusKernel) {
  attention_chunk_scores() = 30;
  const Tensor x = randn({2, 2, 7, 4});
  const auto attend = [](const Tensor& x) {
    return scaled_dot_product_attention(
        x, x, x, {.dropout_p = 0.5, .is_causal = true, .generator = Generator(3)});
  };
  EXPECT_THAT(attend(x), IsNear(attend(x.to(Device::cpu())), 1e-5));
}

TEST_F(ChunkedAttention, PeakMemoryIsLinearInTheLength) {
  attention_chunk_scores() = 4096;
  const auto peak_for = [](int64_t tokens) {
    const Tensor x = randn({1, 1, tokens, 2}, {.requires_grad = true});
    const int64_t before = memory_stats(test_device()).allocated_bytes;
    reset_peak_memory_stats(test_device());
    scaled_dot_product_attention(x, x, x, {.dropout_p = 0.1, .is_causal = true}).sum().backward();
    EXPECT_TRUE(isfinite(x.grad()).all().item<bool>());
    return memory_stats(test_device()).peak_allocated_bytes - before;
  };
  const int64_t longer = peak_for(512);
  EXPECT_LT(longer, 2 * peak_for(256));
  // The scores alone would take four times this.
  EXPECT_LT(longer, 512 * 512);
}

TEST_F(ChunkedAttention, HasSecondDerivatives) {
  const std::vector inputs{variable({1, 2, 5, 3}), variable({1, 1, 5, 3}), variable({1, 1, 5, 2}),
                           variable({5, 5})};
  const auto curvatures = [&](int64_t chunk) {
    attention_chunk_scores() = chunk;
    const Tensor y = scaled_dot_product_attention(
        inputs[0], inputs[1], inputs[2],
        {.attn_mask = inputs[3], .dropout_p = 0.2, .enable_gqa = true, .generator = Generator(1)});
    Tensor total = zeros({});
    for (const Tensor& slope : grad(y.square().sum(), inputs, {.create_graph = true}))
      total = total + slope.square().sum();
    return grad(total, inputs);
  };
  const std::vector<Tensor> chunked = curvatures(10);
  const std::vector<Tensor> whole = curvatures(usual);
  for (std::size_t i = 0; i < whole.size(); ++i) EXPECT_THAT(chunked[i], IsNear(whole[i], 1e-9));
}

TEST_F(ChunkedAttention, SumsInFloat32UnderAutocast) {
  const Tensor x = randn({1, 2, 9, 4}, {.requires_grad = true});
  const auto both_passes = [&](int64_t chunk) {
    attention_chunk_scores() = chunk;
    const Autocast half(test_device().type());
    const Tensor y = scaled_dot_product_attention(x, x.detach(), x.detach());
    EXPECT_EQ(y.dtype(), DType::Float16);
    return cat({y.to(DType::Float32), grad(y.sum(), {x})[0]}).detach();
  };
  // The two may round to neighbouring float16 numbers, which are 2⁻⁹ apart below 4.
  EXPECT_THAT(both_passes(20), IsNear(both_passes(usual), 1.0 / 512));
}

TEST_F(ChunkedAttention, EachReplayOfAGraphDrawsAnew) {
  attention_chunk_scores() = 15;
  const Tensor x = variable({1, 2, 5, 3});
  const auto step = [&] {
    const Tensor y = scaled_dot_product_attention(x, x, x, {.dropout_p = 0.5, .window = 2});
    return cat({y, grad(y.square().sum(), {x})[0]}).detach();
  };
  Tensor replayed;
  Graph graph(test_device(), [&] { replayed = step(); });
  for (const int seed : {1, 2}) {
    manual_seed(seed);
    graph.replay();
    manual_seed(seed);
    EXPECT_THAT(replayed, IsNear(step(), 1e-12));
  }
}

}  // namespace
}  // namespace wick
