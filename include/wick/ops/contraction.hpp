// Tensor contractions
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct BilinearOptions {
  /// Added to each output channel.
  OptionalTensor bias = {};
};

/// Einstein summation, by an equation such as "bij,bjk->bik". With no arrow, the output has "..."
/// and then the subscripts that occur once, in ASCII order. Operands are contracted in pairs,
/// starting with the pair whose result is smallest.
WICK_OP(einsum, lower)
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

/// Contracts the last `dims` dimensions of `a` with the first `dims` of `b`.
WICK_OP(tensordot, lower) Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t dims = 2);

/// Contracts the dimensions `dims_a` of `a` with the dimensions `dims_b` of `b`.
WICK_OP(tensordot_dims, lower)
Tensor tensordot(const Tensor& a, const Tensor& b, const Ints& dims_a, const Ints& dims_b);

/// The bilinear form of [..., in1] and [..., in2] with each matrix of a weight [out, in1, in2]. The
/// result is [..., out].
WICK_OP(bilinear, gpu_promote)
Tensor bilinear(const Tensor& x1, const Tensor& x2, const Tensor& weight,
                const BilinearOptions& options = {});

}  // namespace wick
