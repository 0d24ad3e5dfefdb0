#pragma once

#include "rows.hpp"

namespace bench {

/// A training step of five embedding tables with row-sparse gradients, as in recommender.py.
Row recommender_row(const std::string& name, const wick::StateDict& inputs);

}  // namespace bench
