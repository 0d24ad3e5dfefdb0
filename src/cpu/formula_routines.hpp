// Looks up the loop that applies an elementwise formula to contiguous arrays.
#pragma once

#include <wick/dtype.hpp>

#include <array>
#include <cstdint>
#include <vector>

#include "kernel/formula.hpp"

namespace wick::cpu {

/// Where a routine's arrays are expected to be. Prefetching gains a fifth for those in memory, and
/// costs more than that for those in the cache.
enum class Residence : std::uint8_t { Cache, Memory };

/// y[i] = formula(x[0][i], x[1][i], ...). y may be one of the inputs.
using MapRoutine = void (*)(void* y, const void* const* x, std::int64_t count, Residence residence);
using MapRoutines = std::array<MapRoutine, static_cast<std::size_t>(kernel::Formula::Count)>;

/// The fastest routine for a formula in the working type `T`, or null if it is not defined there.
template <class T>
MapRoutine formula_routine(kernel::Formula formula);

struct DirectRoutines {
  DType inputs;
  DType result;
  MapRoutines by_formula = {};
};

/// The routine of simd/direct_maps.cpp for these dtypes, or null if it has none.
MapRoutine direct_routine(kernel::Formula formula, DType inputs, DType result);

/// The routines of simd/formulas.cpp for float or double, or null if the CPU has no vectors.
template <class T>
const MapRoutines* vector_formula_routines();

/// The direct routines that simd/formulas.cpp has for half floats and complex64.
std::vector<DirectRoutines> narrow_float_routines();

}  // namespace wick::cpu
