// Keeps a module's tensors from being replaced under a thread that is using them.
#pragma once

#include <wick/nn/module.hpp>

#include "tensor/uses.hpp"

namespace wick::nn {

/// A tied weight can be replaced through another module, so a running one must then mark its
/// tensors as in use. Programs that tie none are spared that.
inline constinit std::atomic<bool> weights_may_be_tied = false;

/// While it lives, calls of the module and of those below it wait. It throws if one is under way:
/// waiting for that could deadlock, as the call may be this thread's own, or may wait for it.
class Module::Exclusive : detail::Pinned {
 public:
  /// The same goes for any other use of the tensors that are `replaced` in place.
  [[nodiscard]] explicit Exclusive(const Module& root, std::span<const Tensor> replaced = {});
  ~Exclusive() { release(modules_.size()); }

 private:
  void release(std::size_t count) const;

  std::vector<const Module*> modules_;
  ExclusiveUse tensors_;
};

}  // namespace wick::nn
