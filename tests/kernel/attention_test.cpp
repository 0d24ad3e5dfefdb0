#include <algorithm>
#include <cmath>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelAttention = KernelTest;

/// The textbook formula in float64, with the keys and values repeated for each head.
Tensor plain_attention(const std::vector<Tensor>& inputs, const Tensor& hidden, const Tensor& bias,
                       std::optional<double> softcap = {}) {
  const auto per_head = [&](const Tensor& x) {
    return repeat_interleave(x.to(DType::Float64), inputs[0].size(1) / x.size(1), 1);
  };
  const Tensor products = matmul(per_head(inputs[0]), per_head(inputs[1]).mT());
  const Tensor scaled = products / std::sqrt(inputs[0].size(3));
  const Tensor scores = softcap ? *softcap * tanh(scaled / *softcap) : scaled;
  const Tensor powers = where(hidden, 0, exp(scores + bias));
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
    if (pick_flag()) {
      options.window = pick(1, large ? 320 : 60);
      const Tensor distances = abs(arange(keys) - arange(queries).unsqueeze(1) - causal_offset);
      hidden = logical_or(hidden, distances >= *options.window);
    }
    if (pick(0, 2) == 0) options.softcap = pick_from<double>({0.5, 3});
    Tensor bias = zeros({});
    if (const int64_t mask = pick(0, 2); mask == 1) {
      options.attn_mask = scrambled(rand({batch, 1, pick_flag() ? queries : 1, keys}) < 0.6);
      hidden = logical_or(hidden, logical_not(options.attn_mask));
    } else if (mask == 2) {
      bias = options.attn_mask = draw({queries, keys}, dtype);
    }

    const Tensor result = scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], options);
    const Tensor expected = plain_attention(inputs, hidden, bias, options.softcap);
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

/// Compares the result and the gradients of all `inputs` with those of `expected`.
void expect_same_attention(const Tensor& y, const Tensor& expected,
                           const std::vector<Tensor>& inputs) {
  EXPECT_THAT(y, IsNear(expected, 1e-5));
  const Tensor upstream = randn_like(y);
  const std::vector<Tensor> grads = grad(y, inputs, {{upstream}});
  const std::vector<Tensor> expected_grads =
      grad(expected, inputs, {{upstream.to(expected.dtype())}});
  for (std::size_t i = 0; i < inputs.size(); ++i)
    EXPECT_THAT(grads[i], IsNear(expected_grads[i], 2e-5));
}

TEST_F(KernelAttention, AWindowSlidesAcrossBlocksOfKeys) {
  const int64_t keys = test_device().is_cpu() ? 600 : 40;
  for (const auto& [queries, window, is_causal] :
       {std::tuple<int64_t, int64_t, bool>{keys, 5, true},
        {keys, 70, false},
        {3, 300, true},
        {keys / 2, 1, false}}) {
    const std::vector inputs{randn({1, 2, queries, 4}, {.requires_grad = true}),
                             randn({1, 1, keys, 4}, {.requires_grad = true}),
                             randn({1, 1, keys, 16}, {.requires_grad = true})};
    const AttentionOptions options{.is_causal = is_causal,
                                   .enable_gqa = true,
                                   .causal_variant = CausalVariant::LowerRight,
                                   .window = window};
    const auto attend = [&] {
      return scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], options);
    };
    const Tensor ahead = arange(keys) - arange(keys - queries, keys).unsqueeze(1);
    const Tensor hidden = logical_or(ahead <= -window, ahead >= (is_causal ? 1 : window));
    expect_same_attention(attend(), plain_attention(inputs, hidden, zeros({})), inputs);

    const auto bits_with = [&](int threads) {
      const int before = get_num_threads();
      set_num_threads(threads);
      const Tensor y = attend();
      std::string bits = bits_of(y);
      for (const Tensor& each : grad(y.square().sum(), inputs)) bits += bits_of(each);
      set_num_threads(before);
      return bits;
    };
    EXPECT_TRUE(bits_with(1) == bits_with(4));
  }
}

TEST_F(KernelAttention, AWindowNeverReadsFarKeysAndStoresNoMask) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "a GPU composes attention";
  constexpr int64_t kTokens = 4096;
  const ThreadLimit one(1);
  const Tensor x = randn({1, 1, kTokens, 8}, {.requires_grad = true});
  // A weight of 0 would not hide these values.
  const Tensor v = randn({1, 1, kTokens, 8});
  v.narrow(2, 0, 256).fill_(kNaN);
  v.narrow(2, kTokens - 256, 256).fill_(kNaN);
  const int64_t before = memory_stats().allocated_bytes;
  reset_peak_memory_stats();
  const Tensor y = scaled_dot_product_attention(x, x, v, {.window = 16, .softcap = 5});
  const Tensor dx = grad(y.sum(), {x})[0];
  EXPECT_LT(memory_stats().peak_allocated_bytes - before, kTokens * kTokens / 4);
  for (const Tensor& each : {y, dx})
    EXPECT_TRUE(isfinite(each.narrow(2, 512, kTokens - 1024)).all().item<bool>());
}

TEST_F(KernelAttention, ABiasThatIsSharedByTheBatchGetsItsGradient) {
  const std::vector inputs{
      randn({3, 2, 5, 4}, {.requires_grad = true}), randn({3, 2, 9, 4}, {.requires_grad = true}),
      randn({3, 2, 9, 4}, {.requires_grad = true}), randn({1, 2, 5, 9}, {.requires_grad = true})};
  AttentionOptions options{.attn_mask = inputs[3]};
  const auto attend = [&] {
    return scaled_dot_product_attention(inputs[0], inputs[1], inputs[2], options);
  };
  expect_same_attention(attend(), plain_attention(inputs, tensor(false), inputs[3]), inputs);
  options.causal_variant = CausalVariant::LowerRight;
  options.window = 3;
  options.softcap = 2;
  const Tensor hidden = abs(arange(9) - arange(4, 9).unsqueeze(1)) >= 3;
  expect_same_attention(attend(), plain_attention(inputs, hidden, inputs[3], 2), inputs);
}

TEST_F(KernelAttention, AWindowAndASoftCapHaveSecondDerivatives) {
  const std::vector inputs{variable({1, 1, 5, 3}), variable({1, 1, 5, 3}), variable({1, 1, 5, 2})};
  const auto curvature = [&](const Tensor& y) {
    const Tensor slope = grad(y.square().sum(), inputs, {.create_graph = true})[0];
    return grad(slope.square().sum(), inputs)[1];
  };
  const Tensor hidden = abs(arange(5) - arange(5).unsqueeze(1)) >= 2;
  EXPECT_THAT(curvature(scaled_dot_product_attention(inputs[0], inputs[1], inputs[2],
                                                     {.window = 2, .softcap = 1.5})),
              IsNear(curvature(plain_attention(inputs, hidden, zeros({}), 1.5)), 1e-10));
}

TEST_F(KernelAttention, AWindowAndASoftCapMustBePositive) {
  const Tensor x = randn({3, 2});
  EXPECT_FAILS(scaled_dot_product_attention(x, x, x, {.window = 0}), Value,
               "window must be positive");
  EXPECT_FAILS(scaled_dot_product_attention(x, x, x, {.softcap = 0}), Value,
               "softcap must be positive");
  EXPECT_THAT(scaled_dot_product_attention(x, x, x, {.window = INT64_MAX}),
              IsNear(scaled_dot_product_attention(x, x, x)));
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
  for (const int64_t window : {1000, 90}) {
    const auto attend = [&](const Tensor& values) {
      return scaled_dot_product_attention(
          q, k, values, {.dropout_p = 0.3, .generator = Generator(7), .window = window});
    };
    const Tensor kept = attend(eye(299).expand({2, 2, 299, 299})) != 0;
    const Tensor hidden = abs(arange(299) - arange(101).unsqueeze(1)) >= window;
    const Tensor scores = where(hidden, -kInf, q.matmul(k.transpose(2, 3)) / std::sqrt(6.0));
    expect_same_attention(attend(v), (softmax(scores, 3) * kept / 0.7).matmul(v), {q, k, v});
  }
}

}  // namespace
}  // namespace wick
