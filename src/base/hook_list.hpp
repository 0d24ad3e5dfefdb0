#pragma once

#include <wick/hook.hpp>

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

namespace wick {

/// Hooks in the order of their registration. It must be owned by a `std::shared_ptr`.
template <class Hook>
class HookList : public std::enable_shared_from_this<HookList<Hook>> {
 public:
  using Entries = std::vector<std::shared_ptr<const Hook>>;

  HookHandle add(Hook hook) {
    const std::scoped_lock lock(mutex_);
    hooks_.push_back(std::make_shared<const Hook>(std::move(hook)));
    return HookHandle([list = this->weak_from_this(), added = std::weak_ptr(hooks_.back())] {
      if (const auto alive = list.lock()) alive->remove(added.lock());
    });
  }

  /// Returns a copy of the list, so that a hook may add and remove hooks while it runs.
  [[nodiscard]] Entries snapshot() const {
    const std::scoped_lock lock(mutex_);
    return hooks_;
  }

 private:
  void remove(const std::shared_ptr<const Hook>& hook) {
    const std::scoped_lock lock(mutex_);
    std::erase(hooks_, hook);
  }

  mutable std::mutex mutex_;
  Entries hooks_;
};

}  // namespace wick
