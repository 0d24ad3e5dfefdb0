#pragma once

#include <string_view>

#include "ops/op.hpp"

namespace wick {

/// Throws unless a matrix is on the CPU, and has floats that a block's float16 scales can hold.
void check_quantizable(const Tensor& weight, std::string_view name);

}  // namespace wick
