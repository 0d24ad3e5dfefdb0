#pragma once

#include <wick/autograd.hpp>
#include <wick/models/key_value_cache.hpp>
#include <wick/nn/module.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace wick::detail {

/// What the library does to a KV cache, and users do not.
struct CacheAccess {
  /// Counts the tokens that each layer has appended. Until then, a failure changes nothing.
  static void commit(models::KeyValueCache& cache, std::int64_t tokens);
  static std::vector<models::KeysAndValues>& encoded(models::KeyValueCache& cache) {
    return cache.encoded_;
  }
};

/// Turns off gradients and dropout while it exists, if there is a cache.
class InferenceWithCache : Pinned {
 public:
  explicit InferenceWithCache(const models::KeyValueCache* cache)
      : recording_(is_grad_enabled() && cache == nullptr) {
    if (cache != nullptr) no_dropout_.emplace();
  }

 private:
  GradMode recording_;
  std::optional<nn::EvalMode> no_dropout_;
};

}  // namespace wick::detail
