// Tells whether a module's weights have changed, for caches of what they computed.
#pragma once

#include <wick/nn/module.hpp>

#include <cstdint>
#include <vector>

namespace wick::nn {

/// One tensor's memory, and its version counter at one moment.
struct TensorVersion {
  /// It keeps the storage alive. Otherwise a new one could take its address and its count.
  Tensor view;
  std::uint64_t writes = 0;

  friend bool operator==(const TensorVersion& a, const TensorVersion& b) {
    return a.writes == b.writes && a.view.is_alias_of(b.view) && a.view.dtype() == b.view.dtype() &&
           a.view.storage_offset() == b.view.storage_offset() && a.view.shape() == b.view.shape() &&
           a.view.strides() == b.view.strides();
  }
};

/// The versions of all parameters and buffers, those of LoRA adapters included.
std::vector<TensorVersion> tensor_versions(const Module& module);

}  // namespace wick::nn
