#include <algorithm>
#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelAttention = KernelTest;

/// The textbook formula in float64, with the keys and values repeated for each head.
Tensor plain_attention(const std::vector<Tensor>& inputs, const Tensor& hidden,
                       const Tensor& bias) {
  const auto per_head = [&](const Tensor& x) {
    return repeat_interleave(x.to(DType::Float64), inputs[0].size(1) / x.size(1), 1);
  };
  const Tensor products = matmul(per_head(inputs[0]), per_head(inputs[1]).mT());
  const Tensor powers = where(hidden, 0, exp(products / std::sqrt(inputs[0].size(3)) + bias));
  return matmul(powers / clamp_min(powers.sum(-1, true), 1e-100), per_head(inputs[2]));
}

TEST_F(KernelAttention, BothPassesMatchTheFormulaAcrossTiles) {
  for_all([] {
    const DType dtype = pick_flag() ? DType::Float32 : DType::Float64;
    const bool large = pick(0, 19) == 0;
    const int64_t batch = large ? 1 : pick(1, 2);
    const int64_t key_heads = large ? 1 : pick(1, 2);
    const int64_t queries = large ? pick_from<int64_t>({2, 199}) : pick_size(50);
    const int64_t keys = large ? pick(257, 300) : pick_size(50);
    const int64_t width = pick_size(large ? 5 : 33);
    const std::vector inputs{
        draw({batch, key_heads * pick(1, 2), queries, width}, dtype).requires_grad_(),
        draw({batch, key_heads, keys, width}, dtype).requires_grad_(),
        draw({batch, key_heads, keys, pick_size(large ? 17 : 33)}, dtype).requires_grad_()};
    AttentionOptions options{.is_causal = pick_flag(), .enable_gqa = true};
    options.causal_variant = pick_flag() ? CausalVariant::LowerRight : CausalVariant::UpperLeft;
    const int64_t causal_offset =
        options.causal_variant == CausalVariant::LowerRight ? keys - queries : 0;
    Tensor hidden =
        arange(keys) > arange(queries).unsqueeze(1) + (options.is_causal ? causal_offset : keys);
    Tensor bias = zeros({});
    if (const int64_t mask = pick(0, 2); mask == 1) {
      options.attn_mask = scrambled(rand({batch, 1, pick_flag() ? queries : 1, keys}) < 0.6);
      hidden = logical_or(hidden, logical_not(options.attn_mask));
    } else if (mask == 2) {
      bias = options.attn_mask = draw({queries, keys}, dtype);
    }

    const Tensor result = scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], options);
    const Tensor expected = plain_attention(inputs, hidden, bias);
    const Tensor upstream = draw(result.shape(), dtype);
    const std::vector<Tensor> grads = grad(result, inputs, {{upstream}});
    const std::vector<Tensor> expected_grads =
        grad(expected, inputs, {{upstream.to(DType::Float64)}});
    // A key's gradient sums a term of the order of 1 for each query.
    const double slack = 100 * epsilon(dtype);
    require_near(result, Array(expected), 0, slack);
    for (int i = 0; i < 3; ++i)
      require_near(grads[i], Array(expected_grads[i]), 0, slack * std::sqrt(2 * queries + 8));
  });
}

TEST_F(KernelAttention, AQueryThatSeesNothingGivesZeroAndNaNSpreads) {
  for (const int64_t keys : {127, 128}) {
    const Tensor query = ones({2, 4}, {.requires_grad = true});
    const Tensor key = ones({keys, 4});
    const Tensor mask = tensor({{false}, {true}});
    const Tensor y = scaled_dot_product_attention(query, key, ones({keys, 1}), {mask});
    EXPECT_THAT(y, HasValues({0, 1}, 1e-6));
    EXPECT_THAT(grad(y.sum(), {query})[0], IsNear(zeros({2, 4}), 1e-6));
    key[keys - 1].fill_(kNaN);
    EXPECT_THAT(scaled_dot_product_attention(query, key, ones({keys, 1})), HasValues({kNaN, kNaN}));
  }
}

// Some models mask with the lowest float, beside which a logarithm of the sum would be lost.
TEST_F(KernelAttention, ARowMaskedByAFiniteNumberIsAMean) {
  const Tensor value = tensor({{1.0}, {3.0}}, {.requires_grad = true});
  const Tensor mask = full({1, 2}, std::numeric_limits<float>::lowest());
  const Tensor y = scaled_dot_product_attention(ones({1, 2}), ones({2, 2}), value, {mask});
  EXPECT_THAT(y, HasValues({2}));
  EXPECT_THAT(grad(y.sum(), {value})[0], HasValues({0.5, 0.5}));
}

TEST_F(KernelAttention, DropoutStoresNoMask) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "a GPU composes attention";
  constexpr int64_t kTokens = 2048;
  const ThreadLimit one(1);
  const Tensor x = randn({1, 1, kTokens, 8}, {.requires_grad = true});
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory_stats();
  scaled_dot_product_attention(x, x, x, {.dropout_p = 0.1}).sum().backward();
  EXPECT_LT(memory_stats().peak_allocated_bytes - before, kTokens * kTokens / 2);
}

TEST_F(KernelAttention, BothPassesDropTheSameWeightsAcrossTiles) {
  const Tensor q = randn({2, 2, 101, 6}, {.requires_grad = true});
  const Tensor k = randn({2, 2, 299, 6}, {.requires_grad = true});
  const Tensor v = randn({2, 2, 299, 5}, {.requires_grad = true});
  const auto attend = [&](const Tensor& values) {
    return scaled_dot_product_attention(q, k, values,
                                        {.dropout_p = 0.3, .generator = Generator(7)});
  };
  const Tensor kept = attend(eye(299).expand({2, 2, 299, 299})) != 0;
  const Tensor expected =
      (softmax(q.matmul(k.transpose(2, 3)) / std::sqrt(6.0), 3) * kept / 0.7).matmul(v);
  const Tensor y = attend(v);
  EXPECT_THAT(y, IsNear(expected, 1e-5));
  const Tensor upstream = randn_like(y);
  const std::vector<Tensor> grads = grad(y, {q, k, v}, {{upstream}});
  const std::vector<Tensor> expected_grads = grad(expected, {q, k, v}, {{upstream}});
  for (const int i : {0, 1, 2}) EXPECT_THAT(grads[i], IsNear(expected_grads[i], 1e-5));
}

}  // namespace
}  // namespace wick
