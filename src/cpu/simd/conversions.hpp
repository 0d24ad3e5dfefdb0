// The entry to the SIMD dtype conversions.
#pragma once

#include "cpu/working_type.hpp"

namespace wick::cpu {

/// The vector forms of `converter<T>(dtype)`, for blocks with contiguous rows. They are null where
/// the target has none.
template <class T>
Converter<T> vector_converter(DType dtype);

}  // namespace wick::cpu
