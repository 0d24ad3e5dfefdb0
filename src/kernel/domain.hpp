#pragma once

#include "kernel/kernels.hpp"

namespace wick::kernel {

/// Whether a kernel means anything in a dtype. A complete device supports just these.
bool is_defined(const Kernel& kernel, DType dtype);

}  // namespace wick::kernel
