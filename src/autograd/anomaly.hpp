#pragma once

#include <wick/anomaly.hpp>
#include <wick/tensor.hpp>

#include <string_view>

namespace wick::autograd {

/// Throws if the gradient that `op` gave for one of its inputs has a NaN. Like the functions of
/// primitives.hpp, it is defined among the ops.
void check_for_nan(const Tensor& gradient, std::string_view op, std::size_t input);

}  // namespace wick::autograd
