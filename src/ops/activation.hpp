// Activations, as the fused ops use them.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// Applies and records an activation. `out` is undefined unless it works in place.
Tensor activate(const Tensor& out, const Tensor& x, Activation activation);

/// The gradient before an activation. `saved` is its output for those that `can_fuse` while
/// recording, and its input for the others.
Tensor activation_gradient(const Tensor& grad, const Tensor& saved, Activation activation);

/// The same for the gradient that a node was given, which it overwrites if nothing else holds it.
Tensor incoming_gradient(const Tensor& grad, const Tensor& saved, Activation activation);

/// Whether a kernel may apply the activation itself. While recording, that loses the activation's
/// input, which some gradients need.
bool can_fuse(Activation activation, bool recorded);

kernel::Epilogue epilogue_of(Activation activation);

}  // namespace wick
