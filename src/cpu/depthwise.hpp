// Convolutions in which each channel has its own filter, so that there is no GEMM to form.
#pragma once

#include "cpu/patches.hpp"

namespace wick::cpu {

/// Cross-correlates each channel with its filter, at the output positions that the axes describe.
void depthwise_correlate(const kernel::Conv& conv, const kernel::Operands& operands,
                         const Axis& down, const Axis& across);

}  // namespace wick::cpu
