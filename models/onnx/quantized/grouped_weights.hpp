// Weights that are quantized in groups along their rows, for products with float activations.
#pragma once

#include "models/onnx/quantized/conversions.hpp"

namespace wick::onnx {

struct GroupedWeight {
  /// Returns the weight as float32 [out, in].
  [[nodiscard]] Tensor floats() const;

  /// uint8 [out, in].
  Tensor levels;
  /// Both are float32 [out, groups].
  Tensor scales;
  Tensor zero_points;
  int64_t group_size;
};

/// The weight of a MatMulNBits node. If the node has `g_idx`, each column is a group.
GroupedWeight nbits_weight(const Call& c);

/// The weight of a MatMulBnb4 node, as float32 [out, in].
Tensor bitsandbytes_weight(const Call& c);

}  // namespace wick::onnx
