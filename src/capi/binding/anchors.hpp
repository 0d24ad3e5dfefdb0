#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <memory>
#include <vector>

namespace wick::capi::binding {

/// A gradient hook that does nothing. It marks a node whose gradient function holds Go's callbacks,
/// which cannot be seen inside that function.
struct Anchor {
  Tensor operator()(const Tensor& /*gradient*/) const { return {}; }

  /// All nodes that hold the same callbacks share the list, so its count is theirs.
  std::shared_ptr<const std::vector<std::int64_t>> callbacks;
};

}  // namespace wick::capi::binding
