// Parses the equation of an `einsum`, such as "ij,jk->ik".
#pragma once

#include <string_view>
#include <vector>

#include "base/sizes.hpp"

namespace wick {

/// Has a label for each dimension. A letter's label is its character code. The dimensions that
/// "..." stands for count back from -1, so that they line up as in broadcasting.
struct Equation {
  std::vector<Shape> operands;
  Shape result;
};

/// `ranks` has the number of dimensions of each operand.
Equation parse_equation(std::string_view equation, const Shape& ranks);

}  // namespace wick
