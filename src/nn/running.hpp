// Keeps a module's tensors from being replaced under a thread that is using them.
#pragma once

#include <wick/nn/module.hpp>

namespace wick::nn {

/// While it lives, calls of the module and of those below it wait. It throws if one is under way:
/// waiting for that could deadlock, as the call may be this thread's own, or may wait for it.
class Module::Exclusive : detail::Pinned {
 public:
  [[nodiscard]] explicit Exclusive(const Module& root);
  ~Exclusive() { release(modules_.size()); }

 private:
  void release(std::size_t count) const;

  std::vector<const Module*> modules_;
};

}  // namespace wick::nn
