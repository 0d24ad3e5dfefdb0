// A bounded cache of cuBLASLt or cuDNN plans, which are slow to choose.
#pragma once

#include <map>

namespace wick::gpu::cuda {

/// The caller must hold a lock.
template <class Key, class Plan>
class PlanCache {
 public:
  template <class Make>
  const Plan& get(const Key& key, const Make& make) {
    if (const auto found = plans_.find(key); found != plans_.end()) return found->second;
    // A program whose shapes never repeat would otherwise grow for ever.
    if (plans_.size() >= kMostPlans) plans_.clear();
    return plans_.emplace(key, make()).first->second;
  }

  [[nodiscard]] bool contains(const Key& key) const { return plans_.contains(key); }

 private:
  static constexpr std::size_t kMostPlans = 10'000;

  std::map<Key, Plan> plans_;
};

}  // namespace wick::gpu::cuda
