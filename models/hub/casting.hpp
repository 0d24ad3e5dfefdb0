#pragma once

#include <wick/state_dict.hpp>

namespace wick::models {

/// Casts the floating tensors. A finite value that would become infinite is an error.
void cast_floats(StateDict& state, DType dtype);

}  // namespace wick::models
