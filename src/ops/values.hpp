#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// Throws if a cast to `dtype` would wrap a value around, overflow, or drop an imaginary part.
/// Where that is possible, it waits for the device.
void check_values_fit(const Tensor& x, DType dtype);

}  // namespace wick
