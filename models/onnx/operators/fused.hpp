// The inputs and the epilogue of the operators that fusion creates.
#pragma once

#include <wick/ops/activation.hpp>

#include "models/onnx/call.hpp"

namespace wick::onnx {

/// The inputs of FusedLinear and FusedConv. Only FusedConv has the four of a batch norm, from
/// `kNorm` on.
enum LayerInput : std::uint8_t { kInput, kWeight, kBias, kResidual, kNorm };

/// The inputs of FusedAttention. The keys are transposed. Each factor scales the operand in its
/// name.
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

/// Runs the flash attention kernel if its result equals the original nodes', or else the unfused
/// steps.
Tensor fused_attention(const Call& c);

inline Activation activation_of(const Call& c) {
  return static_cast<Activation>(c.integer("activation", 0));
}

/// Adds the residual and applies the activation, for when the kernel could not fuse them.
Tensor apply_epilogue(Tensor y, const Call& c);

/// Whether a kernel with this output shape and dtype can add the residual in its epilogue.
inline bool can_fuse_residual(const OptionalTensor& residual, const Shape& result, DType dtype) {
  return !residual.defined() || (residual.shape() == result && residual.dtype() == dtype);
}

}  // namespace wick::onnx
