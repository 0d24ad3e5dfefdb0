// The entry to the SIMD dtype conversions of widening-inl.hpp.
#pragma once

#include "cpu/working_type.hpp"

namespace wick::cpu {

/// The vector forms of `converter<float>(dtype)`, for half floats or int8 in contiguous rows. Each
/// is null where the target has none.
Converter<float> vector_converter(DType dtype);

}  // namespace wick::cpu
