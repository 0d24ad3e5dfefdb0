// The inputs of the operators that fusion makes, and what they do last.
#pragma once

#include <wick/ops/activation.hpp>

#include "models/onnx/call.hpp"

namespace wick::onnx {

/// Of FusedLinear and FusedConv. Only the second has a batch norm's four, from `kNorm` on.
enum LayerInput : std::uint8_t { kInput, kWeight, kBias, kResidual, kNorm };

/// Of FusedAttention. The keys are transposed, and each factor belongs to what it is named for.
enum AttentionInput : std::uint8_t {
  kQueries,
  kKeys,
  kValues,
  kMask,
  kQueryFactor,
  kKeyFactor,
  kScoreFactor,
  kScoreDivisor
};

/// Runs the flash attention kernel where that gives what the nodes would, and else their steps.
Tensor fused_attention(const Call& c);

inline Activation activation_of(const Call& c) {
  return static_cast<Activation>(c.integer("activation", 0));
}

/// Adds the residual and activates, where a kernel could not.
Tensor apply_epilogue(Tensor y, const Call& c);

/// Whether a kernel whose result will be this can take in the residual.
inline bool can_fuse_residual(const OptionalTensor& residual, const Shape& result, DType dtype) {
  return !residual.defined() || (residual.shape() == result && residual.dtype() == dtype);
}

}  // namespace wick::onnx
