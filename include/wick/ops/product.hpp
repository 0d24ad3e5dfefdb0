// Matrix products
#pragma once

#include <wick/ops/activation.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct LinearOptions {
  /// Added to each output channel.
  OptionalTensor bias = {};
  /// Added to the result before the activation. It must have the result's shape.
  OptionalTensor residual = {};
  Activation activation = Activation::None;
};

struct AddProductOptions {
  /// With 0, the input is ignored, so its NaNs do not propagate.
  Scalar beta = 1;
  /// Multiplies the product.
  Scalar alpha = 1;
};

/// The matrix product. Leading dimensions broadcast, and a vector acts as a row or a column.
WICK_OP(matmul, lower) Tensor matmul(const Tensor& a, const Tensor& b);

/// The product of two matrices.
WICK_OP(mm, lower) Tensor mm(const Tensor& a, const Tensor& b);

/// The batched matrix product. Both batches must have the same size.
WICK_OP(bmm, lower) Tensor bmm(const Tensor& a, const Tensor& b);

/// The inner product of two vectors.
WICK_OP(dot, gpu_promote) Tensor dot(const Tensor& a, const Tensor& b);

/// `activation(matmul(x, weight.t()) + bias + residual)`, as one fused op.
WICK_OP(linear, lower)
Tensor linear(const Tensor& x, const Tensor& weight, const LinearOptions& options = {});

/// `linear` with an int8 weight, which is dequantized by multiplying each row by its element of
/// `scale`. The scale has the dtype of `x`. On the CPU, `x` is rounded to two terms of int8.
WICK_OP(linear_int8, keep)
Tensor linear_int8(const Tensor& x, const Tensor& weight, const Tensor& scale,
                   const LinearOptions& options = {});

/// The product of a matrix and a vector.
WICK_OP(mv, lower) Tensor mv(const Tensor& a, const Tensor& b);

/// `beta * x + alpha * mm(a, b)`.
WICK_OP(addmm, lower)
Tensor addmm(const Tensor& x, const Tensor& a, const Tensor& b,
             const AddProductOptions& options = {});
WICK_IN_PLACE(addmm_)
Tensor addmm_(const Tensor& x, const Tensor& a, const Tensor& b,
              const AddProductOptions& options = {});

/// `beta * x + alpha * mv(a, b)`.
WICK_OP(addmv, lower)
Tensor addmv(const Tensor& x, const Tensor& a, const Tensor& b,
             const AddProductOptions& options = {});
WICK_IN_PLACE(addmv_)
Tensor addmv_(const Tensor& x, const Tensor& a, const Tensor& b,
              const AddProductOptions& options = {});

/// `beta * x + alpha * bmm(a, b)`.
WICK_OP(baddbmm, lower)
Tensor baddbmm(const Tensor& x, const Tensor& a, const Tensor& b,
               const AddProductOptions& options = {});
WICK_IN_PLACE(baddbmm_)
Tensor baddbmm_(const Tensor& x, const Tensor& a, const Tensor& b,
                const AddProductOptions& options = {});

/// The outer product of two vectors.
WICK_OP(outer, keep) Tensor outer(const Tensor& a, const Tensor& b);

/// The Kronecker product: each element of `a` becomes a block, that element times `b`.
WICK_OP(kron, keep) Tensor kron(const Tensor& a, const Tensor& b);

/// The cross product along `dim`, which must have size 3. It is PyTorch's `linalg.cross`.
WICK_OP(cross, keep) Tensor cross(const Tensor& a, const Tensor& b, std::int64_t dim = -1);

/// By default, libtorch uses the first dimension of size 3 and `linalg.cross` the last. Pass `dim`.
Tensor cross(const Tensor& a, const Tensor& b) = delete;

/// `beta * x + alpha * sum(bmm(a, b), 0)`.
WICK_OP(addbmm, lower)
Tensor addbmm(const Tensor& x, const Tensor& a, const Tensor& b,
              const AddProductOptions& options = {});
WICK_IN_PLACE(addbmm_)
Tensor addbmm_(const Tensor& x, const Tensor& a, const Tensor& b,
               const AddProductOptions& options = {});

/// `beta * x + alpha * outer(a, b)`.
WICK_OP(addr, keep)
Tensor addr(const Tensor& x, const Tensor& a, const Tensor& b,
            const AddProductOptions& options = {});
WICK_IN_PLACE(addr_)
Tensor addr_(const Tensor& x, const Tensor& a, const Tensor& b,
             const AddProductOptions& options = {});

/// The dot product of each vector of `a` with each vector of `b`, along their last dimensions.
WICK_OP(inner, lower) Tensor inner(const Tensor& a, const Tensor& b);

/// `dot`, with `a` conjugated.
WICK_OP(vdot, gpu_promote) Tensor vdot(const Tensor& a, const Tensor& b);

/// `vdot` of the vectors along `dim`. The other dimensions broadcast.
WICK_OP(vecdot, lower) Tensor vecdot(const Tensor& a, const Tensor& b, std::int64_t dim = -1);

/// The product of a chain of matrices, in the order that takes the fewest multiplications. The
/// first and the last may be vectors.
WICK_OP(multi_dot, lower) Tensor multi_dot(const std::vector<Tensor>& tensors);

}  // namespace wick
