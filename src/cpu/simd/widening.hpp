#pragma once

#include "cpu/working_type.hpp"

namespace wick::cpu {

using Widening = void (*)(float* packed, const Block& block);

/// The vector form of `converter<float>(dtype).load`, for half floats or int8 in contiguous rows
/// that come from memory and are read in order. Null where the target has none.
Widening vector_widening(DType dtype);

}  // namespace wick::cpu
