// The products and convolutions of quantized tensors. They are all one layer, whose operands each
// operator lists in its own order.
#pragma once

#include "models/onnx/operators/fused.hpp"
#include "models/onnx/quantized/conversions.hpp"

namespace wick::onnx {

/// The inputs of FusedIntegerMatMul and FusedIntegerConv, after those of `LayerInput`. Each scale
/// is followed by its zero point.
enum IntegerLayerInput : std::uint8_t {
  kInputScale = kResidual + 1,
  kInputZeroPoint,
  kWeightScale,
  kWeightZeroPoint,
  /// It multiplies the sums, with broadcasting, before a float bias is added.
  kFactor,
  /// With this, the result is quantized. With no scale or factor at all, it is the int32 sums.
  kResultScale,
  kResultZeroPoint,
  /// A quantized result may then be added to a quantized residual, clamped, and quantized again.
  kResidualScale,
  kResidualZeroPoint,
  kSumScale,
  kSumZeroPoint,
  kIntegerLayerInputs
};

inline bool gives_floats(const Node& layer) {
  return (layer.input(kWeightScale) != kAbsent || layer.input(kFactor) != kAbsent) &&
         layer.input(kResultScale) == kAbsent;
}

/// Returns the fused node that does what a node such as QLinearConv does, or none for another type.
std::optional<Node> as_integer_layer(const Node& node);

/// The float32 product of levels and a weight of [in, out], for operands on the CPU.
Tensor integer_product(const Tensor& x, const Scaling& of_x, const Tensor& weight,
                       const Scaling& of_weight, const OptionalTensor& bias = {});

}  // namespace wick::onnx
