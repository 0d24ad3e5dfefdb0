#pragma once

#include <string_view>

#include "kernel/block_types.hpp"
#include "ops/op.hpp"

namespace wick {

/// Throws unless a matrix is on the CPU, and has floats that a block's float16 scales can hold.
void check_quantizable(const Tensor& weight, std::string_view name);

/// `linear_blocks`, for any of the kernels' formats.
Tensor linear_on_blocks(const Tensor& x, const Tensor& blocks, const kernel::BlockType& format,
                        const LinearOptions& options);

}  // namespace wick
