#pragma once

#include <functional>
#include <utility>

namespace wick {

/// Removes a hook on request. Dropping the handle leaves the hook in place.
class HookHandle {
 public:
  HookHandle() = default;
  explicit HookHandle(std::function<void()> remover) : remover_(std::move(remover)) {}

  /// Safe to call twice, from inside the hook, and after what was hooked is gone.
  void remove() const {
    if (remover_) remover_();
  }

 private:
  std::function<void()> remover_;
};

}  // namespace wick
