#include "ops/paged_attention.hpp"

#include "support/property.hpp"

namespace wick {
namespace {

using KernelPagedAttention = KernelTest;

/// Two sequences of equal length, whose pages are shuffled and start as NaN.
struct PagedSequences {
  PagedSequences(int64_t length, int64_t key_heads, int64_t group, int64_t width, DType dtype)
      : q(randn({2, length, key_heads * group, width})),
        k(randn({2, length, key_heads, width})),
        v(randn_like(k)),
        table(randperm(2 * (length / kPageTokens + 1)).view({2, -1}).to(Device::cpu())) {
    const Tensor pool =
        full({table.numel(), 2, key_heads, kPageTokens, width}, kNaN, {.dtype = dtype});
    pages.keys = pool.select(1, 0).view({-1, key_heads, width, kPageTokens});
    pages.values = pool.select(1, 1);
  }

  /// Feeds both sequences together, `chunk` tokens of each at a time.
  [[nodiscard]] Tensor in_chunks(int64_t chunk, const PagedAttentionOptions& options) const {
    std::vector<Tensor> results;
    for (int64_t first = 0; first < q.size(1); first += chunk) {
      const int64_t count = std::min(chunk, q.size(1) - first);
      const auto part = [&](const Tensor& x) { return x.narrow(1, first, count).flatten(0, 1); };
      const Tensor tokens = arange(2 * count, {.device = Device::cpu()});
      const TokenPlaces places{table, floor_divide(tokens, count),
                               remainder(tokens, count) + first};
      results.push_back(paged_attention(part(q), part(k), part(v), pages, places, options)
                            .unflatten(0, {2, count}));
    }
    return cat(results, 1);
  }

  [[nodiscard]] Tensor unpaged(const PagedAttentionOptions& options) const {
    const auto stored = [&](const Tensor& x) {
      return x.to(pages.keys.dtype()).to(DType::Float64).transpose(1, 2);
    };
    return scaled_dot_product_attention(q.to(DType::Float64).transpose(1, 2), stored(k), stored(v),
                                        {.is_causal = true,
                                         .scale = options.scale,
                                         .enable_gqa = true,
                                         .window = options.window,
                                         .softcap = options.softcap})
        .transpose(1, 2);
  }

  Tensor q, k, v, table;
  KeyValuePages pages;
};

TEST_F(KernelPagedAttention, MatchesUnpagedAttentionWithTheSameBitsInAnyChunks) {
  const bool on_cpu = test_device().is_cpu();
  for_all([&] {
    const bool is_long = on_cpu && pick(0, 4) == 0;
    const int64_t length = is_long ? pick(255, 330) : pick(1, on_cpu ? 70 : 9);
    const int64_t key_heads = is_long ? 1 : pick(1, 2);
    const int64_t group = pick(1, 3);
    const int64_t width = pick_size(is_long ? 17 : 81);
    const auto dtype = pick_from<DType>({DType::Float32, DType::Float16, DType::BFloat16});
    PagedAttentionOptions options;
    if (pick_flag()) options.window = pick(1, length);
    if (pick_flag()) options.softcap = 2;
    if (pick_flag()) options.scale = 0.2;
    const PagedSequences sequences(length, key_heads, group, width, dtype);
    const Tensor chunked = sequences.in_chunks(pick_flag() ? 1 : pick(1, length), options);
    require_near(chunked, Array(sequences.unpaged(options)), 0, 1e-5);
    require(!on_cpu || equal(sequences.in_chunks(length, options), chunked),
            "the bits are the same");
  });
}

TEST_F(KernelPagedAttention, AValueThatOverflowsSpoilsNoEarlierToken) {
  if (!test_device().is_cpu()) GTEST_SKIP() << "the composed form multiplies masked values by 0";
  const PagedSequences sequences(9, 1, 2, 5, DType::Float16);
  const Tensor sound = sequences.in_chunks(9, {});
  sequences.v.select(1, 6).fill_(1e6);
  const Tensor spoiled = sequences.in_chunks(9, {});
  EXPECT_TRUE(equal(spoiled.narrow(1, 0, 6), sound.narrow(1, 0, 6)));
  EXPECT_FALSE(isfinite(spoiled.narrow(1, 6, 3)).any().item<bool>());
}

TEST_F(KernelPagedAttention, AWindowThatCrossesPagesSkipsTheEarlierOnes) {
  const PagedSequences sequences(140, 1, 1, 4, DType::Float16);
  const PagedAttentionOptions options{.window = 10};
  const Tensor all = sequences.in_chunks(100, options);
  EXPECT_THAT(all, IsNear(sequences.unpaged(options).to(DType::Float32), 1e-5));
  const Tensor table = sequences.table.clone();
  table.select(1, 0).fill_(-1);
  const auto last = [&](int64_t window) {
    const auto token = [](const Tensor& x) { return x[0].narrow(0, 139, 1); };
    const Tensor zero = zeros({1}, {DType::Int64, Device::cpu()});
    return paged_attention(token(sequences.q), token(sequences.k), token(sequences.v),
                           sequences.pages, {table, zero, zero + 139}, {.window = window});
  };
  EXPECT_THAT(last(10)[0], IsNear(all[0][139]));
  if (test_device().is_cpu()) {
    EXPECT_FAILS(last(100), Index, "index -1 is out of range");
  }
}

}  // namespace
}  // namespace wick
