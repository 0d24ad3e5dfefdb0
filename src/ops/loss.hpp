// The mean, sum or no reduction that ends every loss.
#pragma once

#include "ops/op.hpp"

namespace wick {

Tensor reduced(const Tensor& losses, Reduction reduction);

}  // namespace wick
