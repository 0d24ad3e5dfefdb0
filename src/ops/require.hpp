// Checks of the values that an op is given.
#pragma once

#include "ops/elementwise.hpp"

namespace wick {

/// Reports an error unless every element of `condition` is true. It does not synchronize: a GPU
/// reports the error at its next synchronization, so `message` must be a literal.
inline void require_all(const Tensor& condition, const char* message) {
  launch(kernel::Require{message}, {all(condition)}, {});
}

/// Throws unless the argument that is called `name` is from 0 to 1. NaN is refused too.
inline void check_probability(double p, const char* name) {
  if (!(p >= 0 && p <= 1)) fail(ErrorKind::Value, "{} must be from 0 to 1, not {}", name, p);
}

inline Tensor is_probability(const Tensor& x) {
  return map(kNoTensor, Formula::IsProbability, x.dtype(), DType::Bool, {x});
}

}  // namespace wick
