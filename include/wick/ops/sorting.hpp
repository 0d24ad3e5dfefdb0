// Sorting and searching.
#pragma once

#include <wick/tensor.hpp>

namespace wick {

}  // namespace wick
