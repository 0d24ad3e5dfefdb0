// How fused ops apply an activation, in a kernel's epilogue or after it, and differentiate it.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// Applies an activation and records its gradient. `out` is undefined unless it runs in place.
Tensor activate(const Tensor& out, const Tensor& x, Activation activation);

/// Returns the gradient of an activation's input. `saved` is the activation's output for ReLU, tanh
/// and sigmoid, and its input for the others.
Tensor activation_gradient(const Tensor& grad, const Tensor& saved, Activation activation);

/// Like `activation_gradient`, for the gradient that a node was given. It overwrites `grad` if
/// nothing else refers to it.
Tensor incoming_gradient(const Tensor& grad, const Tensor& saved, Activation activation);

/// Whether a kernel may apply the activation in its epilogue. The activation's input is then never
/// stored, so while recording this holds only if the gradient can do without that input.
bool can_fuse(Activation activation, bool recorded);

kernel::Epilogue epilogue_of(Activation activation);

}  // namespace wick
