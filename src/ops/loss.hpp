// What the losses share.
#pragma once

#include "ops/op.hpp"

namespace wick {

Tensor reduced(const Tensor& losses, Reduction reduction);

}  // namespace wick
