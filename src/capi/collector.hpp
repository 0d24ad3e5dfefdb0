#pragma once

#include "capi/handles.hpp"

namespace wick::capi {

struct Collector;

/// The collector that owns this thread's new tensors, or null for none.
extern constinit thread_local Collector* collecting;

/// Owns the tensors that are made in a scope, and frees them when it is destroyed. It may move from
/// thread to thread, as a goroutine does.
struct Collector : detail::Pinned {
  Collector();
  ~Collector() { erase_from_scope(tensors, id); }

  /// Reserves space for one more tensor. Before a long list grows, it drops the handles that have
  /// been freed or have left the scope.
  void make_room();

  Collector* enclosing = collecting;
  ScopeId id;
  /// A tensor that escapes stays in its shard, so nested collectors share one.
  int shard = enclosing != nullptr ? enclosing->shard : home_shard();
  std::vector<wick_tensor> tensors;
};

}  // namespace wick::capi
