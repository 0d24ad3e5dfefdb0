#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <utility>
#include <vector>

namespace wick::detail {
struct CacheAccess;
}

namespace wick::models {

/// Each tensor is [batch, KV heads, tokens, head_dim].
struct KeysAndValues {
  Tensor keys;
  Tensor values;
};

/// A KV cache: the attention keys and values of the tokens that one model has seen of one batch. It
/// grows as needed, and serves one thread at a time. A `forward` that fails leaves it as it was.
class WICK_API KeyValueCache {
 public:
  KeyValueCache() = default;
  KeyValueCache(KeyValueCache&& other) noexcept { *this = std::move(other); }
  KeyValueCache& operator=(KeyValueCache&& other) noexcept;
  ~KeyValueCache() = default;

  /// The number of cached tokens.
  [[nodiscard]] std::int64_t length() const { return length_; }
  /// Forgets all but the first `length` tokens.
  void crop(std::int64_t length);
  /// Makes row i of the batch a copy of the present row `rows[i]`, as beam search needs.
  void select_rows(const Tensor& rows);

  /// For the layers of a `CausalLM` of your own, in order from 0. It stores the new tokens after
  /// the cached ones, and returns them all. They count as cached once `forward` has returned.
  [[nodiscard]] KeysAndValues append(std::int64_t layer, const KeysAndValues& fresh);

 private:
  friend struct detail::CacheAccess;

  /// Each layer's keys and then its values: [2, batch, KV heads, capacity, head_dim].
  std::vector<Tensor> layers_;
  /// What each layer's cross-attention has projected from the encoder's states.
  std::vector<KeysAndValues> encoded_;
  std::int64_t length_ = 0;
};

}  // namespace wick::models
