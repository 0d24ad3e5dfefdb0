#include <wick/models/key_value_cache.hpp>

#include <wick/ops.hpp>

#include "base/fail.hpp"
#include "models/transformer/cache_access.hpp"

namespace wick {

using std::int64_t;

void detail::CacheAccess::commit(models::KeyValueCache& cache, int64_t tokens) {
  if (cache.layers_.empty())
    fail(ErrorKind::Value, "the model was given a KV cache, but no layer called its append");
  cache.length_ += tokens;
}

namespace models {

KeyValueCache& KeyValueCache::operator=(KeyValueCache&& other) noexcept {
  layers_ = std::exchange(other.layers_, {});
  encoded_ = std::exchange(other.encoded_, {});
  length_ = std::exchange(other.length_, 0);
  return *this;
}

void KeyValueCache::crop(int64_t length) {
  if (length < 0 || length > length_)
    fail(ErrorKind::Value, "cannot crop a cache of {} tokens to {}", length_, length);
  length_ = length;
}

void KeyValueCache::select_rows(const Tensor& rows) {
  if (length_ == 0) return;
  std::vector<Tensor> layers;
  layers.reserve(layers_.size());
  // There is room for the one token that comes before beam search selects again.
  for (const Tensor& kv : layers_) {
    const Tensor used = kv.narrow(3, 0, std::min(length_ + 1, kv.size(3)));
    layers.push_back(used.index_select(1, rows.to(kv.device())));
  }
  std::vector<KeysAndValues> encoded = encoded_;
  for (auto& [keys, values] : encoded) {
    // One encoded input serves every row.
    if (keys.size(0) == 1) continue;
    keys = keys.index_select(0, rows.to(keys.device()));
    values = values.index_select(0, rows.to(keys.device()));
  }
  layers_ = std::move(layers);
  encoded_ = std::move(encoded);
}

KeysAndValues KeyValueCache::append(int64_t layer, const KeysAndValues& fresh) {
  const Tensor& key = fresh.keys;
  if (key.dim() != 4 || key.shape() != fresh.values.shape()) {
    fail(ErrorKind::Shape,
         "keys and values must both be [batch, heads, tokens, head_dim], not {} and {}",
         key.shape(), fresh.values.shape());
  }
  const int64_t total = length_ + key.size(2);
  // The capacity grows by half each time, so that all the growing copies each token about twice.
  const auto allocate = [&] {
    return empty({2, key.size(0), key.size(1), total + total / 2 + 32, key.size(3)},
                 {key.dtype(), key.device()});
  };
  if (length_ == 0 && layer == 0) layers_.clear();
  if (length_ == 0 && layer == std::ssize(layers_)) layers_.push_back(allocate());
  if (layer < 0 || layer >= std::ssize(layers_))
    fail(ErrorKind::Value, "the cache is of another model, which has {} layers", layers_.size());

  Tensor& kv = layers_[layer];
  if (kv.size(1) != key.size(0))
    fail(ErrorKind::Shape, "the cache is of a batch of {}, not {}", kv.size(1), key.size(0));
  if (kv.size(2) != key.size(1) || kv.size(4) != key.size(3) || kv.dtype() != key.dtype() ||
      kv.device() != key.device()) {
    fail(ErrorKind::Value, "the cache is of another model, dtype or device");
  }
  if (kv.size(3) < total) {
    const Tensor larger = allocate();
    larger.narrow(3, 0, length_).copy_(kv.narrow(3, 0, length_));
    kv = larger;
  }
  const Tensor added = kv.narrow(3, length_, key.size(2));
  added[0].copy_(key);
  added[1].copy_(fresh.values);
  const Tensor all = kv.narrow(3, 0, total);
  return {all[0], all[1]};
}

}  // namespace models
}  // namespace wick
