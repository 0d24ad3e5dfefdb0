#pragma once

#include <wick/tensor.hpp>

namespace wick::models {

/// Converts `x` to float32, unless it is float64.
inline Tensor at_least_float32(const Tensor& x) {
  return x.dtype() == DType::Float64 ? x : x.to(DType::Float32);
}

/// The dtype that a layer with this weight computes in. With blocks, that is float32.
inline DType working_dtype(const Tensor& weight) {
  return is_floating_point(weight.dtype()) ? weight.dtype() : DType::Float32;
}

}  // namespace wick::models
