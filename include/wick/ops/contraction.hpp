// Contractions
#pragma once

#include <wick/tensor.hpp>

namespace wick {

struct BilinearOptions {
  OptionalTensor bias = {};
};

/// Sums products over the letters that an equation such as "bij,bjk->bik" leaves out of its result.
/// With no arrow, the result has "..." and then the letters that come once, in ASCII order. Of
/// several operands, the pair with the smallest result goes first.
WICK_OP(einsum, lower)
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

/// Sums products over the last `dims` dimensions of `a` and the first of `b`.
WICK_OP(tensordot, lower) Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t dims = 2);

/// Sums products over the dimensions `dims_a` of `a`, which meet `dims_b` of `b`.
WICK_OP(tensordot_dims, lower)
Tensor tensordot(const Tensor& a, const Tensor& b, const Ints& dims_a, const Ints& dims_b);

/// For each matrix of a weight [out, in1, in2], the form `x1 * matrix * x2` of the last dimensions.
WICK_OP(bilinear, gpu_promote)
Tensor bilinear(const Tensor& x1, const Tensor& x2, const Tensor& weight,
                const BilinearOptions& options = {});

}  // namespace wick
