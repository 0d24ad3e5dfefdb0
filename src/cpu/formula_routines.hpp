// Looks up the loop that applies an elementwise formula to contiguous arrays.
#pragma once

#include "cpu/simd/routines.hpp"

namespace wick::cpu {

/// The fastest routine for a formula in the working type `T`, or null if it is not defined there.
template <class T>
MapRoutine<T> formula_routine(kernel::Formula formula);

}  // namespace wick::cpu
