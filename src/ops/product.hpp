#pragma once

#include "ops/op.hpp"

namespace wick {

/// Checks the operands of a linear layer. `dtype` is the weight's, or the one that it dequantizes
/// to.
void check_linear(const Tensor& x, const Shape& weight, DType dtype, const LinearOptions& options);

/// An optional operand of a product's epilogue, as its kernel takes it.
inline Tensor packed(const OptionalTensor& x) { return x.defined() ? contiguous(detach(x)) : x; }

/// Computes `linear(activation(x), weight, {bias})`, for an activation whose gradient needs its
/// input. Backward recomputes the activation, so `x` is saved and the activation's output is not.
Tensor activated_linear(const Tensor& x, Activation activation, const Tensor& weight,
                        const OptionalTensor& bias);

}  // namespace wick
