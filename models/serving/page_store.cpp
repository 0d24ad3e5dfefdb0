#include "models/serving/page_store.hpp"

#include <wick/ops.hpp>

#include <algorithm>

#include "base/os/process.hpp"

namespace wick::models {
namespace {

using std::int64_t;

/// Without a limit from the user, finished requests alone grow the cache to only this size. A batch
/// job, whose prompts never come again, would otherwise fill a quarter of the machine's memory.
constexpr int64_t kDefaultKeptBytes = int64_t{1} << 30;

}  // namespace

PageStore::PageStore(const Network& network, const ServingOptions& options)
    : dtype_(options.cache_dtype.value_or(
          network.body().stack->has_block_weights() ? DType::Float16 : DType::Float32)),
      device_(network.first_weight().device()) {
  for (const BlockSpec& block : network.spec().stack.blocks) {
    const AttentionSpec& attention = block.attention;
    layers_.push_back({attention.kv_heads, attention.head_dim, {}});
    page_bytes_ += 2 * attention.kv_heads * attention.head_dim * kPageTokens * element_size(dtype_);
  }
  views_.resize(layers_.size());
  const int64_t most = options.cache_bytes ? *options.cache_bytes : os::usable_memory() / 4;
  const int64_t kept = options.cache_bytes ? most : std::min(most, kDefaultKeptBytes);
  limits_ = {.most = most / page_bytes_, .kept = kept / page_bytes_};
}

void PageStore::reserve(int64_t pages) {
  if (pages <= capacity_) return;
  // Geometric growth copies each page only a few times in all.
  const int64_t ceiling = pages <= limits_.kept ? limits_.kept : limits_.most;
  const int64_t capacity = std::max(pages, std::min(capacity_ + capacity_ / 2, ceiling));
  for (std::size_t i = 0; i < layers_.size(); ++i) {
    auto& [heads, dim, old] = layers_[i];
    const Tensor grown = empty({capacity, 2, heads * dim * kPageTokens}, {dtype_, device_});
    if (capacity_ > 0) grown.narrow(0, 0, capacity_).copy_(old.narrow(0, 0, capacity_));
    const Tensor keys = grown.select(1, 0).view({capacity, heads, dim, kPageTokens});
    const Tensor values = grown.select(1, 1).view({capacity, heads, kPageTokens, dim});
    views_[i] = {keys, values};
    old = grown;
  }
  capacity_ = capacity;
}

void PageStore::copy(int64_t from, int64_t to) const {
  for (const Layer& layer : layers_) layer.pages[to].copy_(layer.pages[from]);
}

}  // namespace wick::models
