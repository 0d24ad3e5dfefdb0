// Wick's side of the rows op-…, whose inputs and peers are in ordinary_ops.py.
#pragma once

#include "rows.hpp"

namespace bench {

/// A name that ends in "-grad" also takes the gradient of the input "x", from the input "dy".
Row ordinary_op(const std::string& name, const wick::StateDict& inputs);

}  // namespace bench
