// Which dtypes each kernel is defined for, on any device.
#pragma once

#include "kernel/kernels.hpp"

namespace wick::kernel {

/// Whether a kernel is defined for a dtype. A complete device supports exactly these.
bool is_defined(const Kernel& kernel, DType dtype);

}  // namespace wick::kernel
