// Prevents a module's tensors from being replaced while another thread is using them.
#pragma once

#include <wick/nn/module.hpp>

#include "tensor/uses.hpp"

namespace wick::nn {

/// A tied weight can be replaced through another module, so once any weight is tied, a running
/// module must mark its tensors as in use. Programs that tie no weights avoid that cost.
inline constinit std::atomic<bool> weights_may_be_tied = false;

/// Blocks new calls of a module and its submodules until the guard is destroyed. It throws if a
/// call is in progress. Waiting instead could deadlock, because that call may be on this thread, or
/// may be waiting for this thread.
class Module::Exclusive : detail::Pinned {
 public:
  /// Also takes exclusive use of the `replaced` tensors, whose storage is about to be swapped.
  [[nodiscard]] explicit Exclusive(const Module& root, std::span<const Tensor> replaced = {});
  ~Exclusive() { release(modules_.size()); }

 private:
  void release(std::size_t count) const;

  std::vector<const Module*> modules_;
  ExclusiveUse tensors_;
};

}  // namespace wick::nn
