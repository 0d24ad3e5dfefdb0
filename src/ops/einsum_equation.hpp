// The text of an `einsum`.
#pragma once

#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace wick {

/// A label for each dimension. A letter's is its code, and those that "..." stands for count back
/// from -1, so that they line up as in broadcasting.
struct Equation {
  std::vector<Shape> operands;
  Shape result;
};

/// For operands of these ranks.
Equation parse_equation(std::string_view equation, const Shape& ranks);

}  // namespace wick
