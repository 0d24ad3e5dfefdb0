#pragma once

#include "ops/op.hpp"

namespace wick {

/// It is an error unless all of the bools are true. It does not wait for a GPU, which reports the
/// error at its next wait, so `message` must be a literal.
inline void require_all(const Tensor& condition, const char* message) {
  launch(kernel::Require{message}, {all(condition)}, {});
}

inline Tensor is_probability(const Tensor& x) { return logical_and(x >= 0, x <= 1); }

}  // namespace wick
