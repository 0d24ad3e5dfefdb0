#pragma once

#include <wick/autograd.hpp>
#include <wick/optim/optimizer.hpp>

#include "base/thread_state.hpp"

namespace wick::optim {

/// Calls a step's closure as the user's own code: with gradient recording on, and inside no op.
inline Tensor run_closure(const Closure& closure) {
  const Override<const char*> unnamed(thread_state().op, nullptr);
  const GradMode recording(true);
  return closure();
}

}  // namespace wick::optim
