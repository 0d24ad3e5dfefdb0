#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The least positive number of a floating dtype that has its full precision.
constexpr double least_normal(DType dtype) {
  if (dtype == DType::Float64) return 0x1p-1022;
  return dtype == DType::Float16 ? 0x1p-14 : 0x1p-126;
}

/// How fast a quantile `x` of the standard gamma distribution moves with the concentration. It has
/// no gradient of its own.
Tensor gamma_quantile_slope(const Tensor& concentration, const Tensor& x);

}  // namespace wick
