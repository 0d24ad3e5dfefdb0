// Trial deletion, as in CPython's cycle collector: what would be freed together with some handles.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "capi/handles.hpp"

namespace wick::capi::binding {

/// The tensors, autograd nodes, modules and optimizers that only the frozen handles keep alive.
struct Ownership {
  struct Vertex {
    std::vector<std::size_t> referrers;
    /// The ids of Go's callbacks that it holds.
    std::vector<std::int64_t> callbacks;
  };

  /// The first vertices stand for the handles, in their order. Only a vertex that is owned refers
  /// to others or has callbacks, and all of its referrers are owned too.
  std::vector<Vertex> vertices;
};

/// Freezes the handles of each kind that can lead to a gradient hook.
void freeze_owners(std::deque<FrozenHandle>& frozen);

Ownership trace_ownership(const std::deque<FrozenHandle>& frozen);

}  // namespace wick::capi::binding
