// Products
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct LinearOptions {
  OptionalTensor bias = {};
  /// Added before the activation. It has the result's shape.
  OptionalTensor residual = {};
  Activation activation = Activation::None;
};

/// The matrix product. Leading dimensions broadcast, and a vector acts as a row or a column.
WICK_OP(matmul, lower) Tensor matmul(const Tensor& a, const Tensor& b);

/// The product of two matrices.
WICK_OP(mm, lower) Tensor mm(const Tensor& a, const Tensor& b);

/// The products of two equally long batches of matrices.
WICK_OP(bmm, lower) Tensor bmm(const Tensor& a, const Tensor& b);

/// The inner product of two vectors.
WICK_OP(dot, gpu_promote) Tensor dot(const Tensor& a, const Tensor& b);

/// `activation(matmul(x, weight.t()) + bias + residual)`, in one pass.
WICK_OP(linear, lower)
Tensor linear(const Tensor& x, const Tensor& weight, const LinearOptions& options = {});

}  // namespace wick
