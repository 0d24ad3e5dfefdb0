// Writing by index.
#pragma once

#include <wick/tensor.hpp>

namespace wick {

}  // namespace wick
