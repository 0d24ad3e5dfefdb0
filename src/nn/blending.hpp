#pragma once

#include <wick/dtype.hpp>

#include <string>

namespace wick::nn {

/// Throws if the tensor `name` has so few digits that blending in this share would not move it.
void check_share_counts(const std::string& name, DType dtype, double share);

}  // namespace wick::nn
