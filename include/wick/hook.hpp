#pragma once

#include <functional>
#include <utility>

namespace wick {

/// A handle for removing a hook. Destroying the handle leaves the hook registered.
class HookHandle {
 public:
  HookHandle() = default;
  explicit HookHandle(std::function<void()> remover) : remover_(std::move(remover)) {}

  /// Removes the hook. It is safe to call twice, from inside the hook, and after the hooked tensor
  /// or module has been destroyed.
  void remove() const {
    if (remover_) remover_();
  }

 private:
  std::function<void()> remover_;
};

}  // namespace wick
