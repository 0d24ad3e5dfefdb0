// Reductions
#pragma once

#include <wick/ops/indexing.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct SumOptions {
  /// The input is cast to this first. Without it, integers and bools give int64.
  std::optional<DType> dtype = {};
};

struct VarianceOptions {
  /// The divisor is the number of elements minus this. 1 is Bessel's correction.
  double correction = 1;
};

/// The sum over `dim`, or over all elements when no dimension is given.
WICK_OP(sum, gpu_float32)
Tensor sum(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
           const SumOptions& options = {});

/// The mean over `dim`, or over all elements. The mean of an empty tensor is NaN.
WICK_OP(mean, keep)
Tensor mean(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
            const SumOptions& options = {});

/// The product over `dim`, or over all elements.
WICK_OP(prod, float32)
Tensor prod(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
            const SumOptions& options = {});

/// The variance over `dim`, or over all elements.
WICK_OP(var, keep)
Tensor var(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
           const VarianceOptions& options = {});

/// The standard deviation over `dim`, or over all elements.
WICK_OP(std, keep)
Tensor std(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
           const VarianceOptions& options = {});

/// `log(sum(exp(x)))` over `dim`, without overflow.
WICK_OP(logsumexp, gpu_float32)
Tensor logsumexp(const Tensor& x, const Ints& dim, Flag keepdim = false);

/// The largest value over `dim`, or over all elements. NaN propagates. Ties share the gradient.
WICK_OP(amax, keep) Tensor amax(const Tensor& x, const Ints& dim = {}, Flag keepdim = false);

/// The smallest value over `dim`, or over all elements. NaN propagates. Ties share the gradient.
WICK_OP(amin, keep) Tensor amin(const Tensor& x, const Ints& dim = {}, Flag keepdim = false);

/// The largest element. NaN propagates.
WICK_OP(max, keep) Tensor max(const Tensor& x);

/// The smallest element. NaN propagates.
WICK_OP(min, keep) Tensor min(const Tensor& x);

/// The largest values along `dim`, and the index of each one's first occurrence.
WICK_OP(max_dim, keep) ValuesIndices max(const Tensor& x, std::int64_t dim, Flag keepdim = false);

/// The smallest values along `dim`, and the index of each one's first occurrence.
WICK_OP(min_dim, keep) ValuesIndices min(const Tensor& x, std::int64_t dim, Flag keepdim = false);

/// The index of the first maximum along `dim`, or in the flattened tensor.
WICK_OP(argmax, keep)
Tensor argmax(const Tensor& x, std::optional<std::int64_t> dim = {}, Flag keepdim = false);

/// The index of the first minimum along `dim`, or in the flattened tensor.
WICK_OP(argmin, keep)
Tensor argmin(const Tensor& x, std::optional<std::int64_t> dim = {}, Flag keepdim = false);

/// Whether any element is nonzero, over `dim` or over the whole tensor.
WICK_OP(any, keep) Tensor any(const Tensor& x, const Ints& dim = {}, Flag keepdim = false);

/// Whether every element is nonzero, over `dim` or over the whole tensor.
WICK_OP(all, keep) Tensor all(const Tensor& x, const Ints& dim = {}, Flag keepdim = false);

/// libtorch reads this bool as `unbiased`. Write `var(x, dim, keepdim, {.correction = 1})`.
Tensor var(const Tensor& x, const Ints& dim, bool unbiased_or_keepdim) = delete;
/// libtorch reads this bool as `unbiased`. Write `std(x, dim, keepdim, {.correction = 1})`.
Tensor std(const Tensor& x, const Ints& dim, bool unbiased_or_keepdim) = delete;

/// Sums over the dimensions along which `shape` would broadcast to the shape of `x`.
WICK_VIEW(sum_to_size) Tensor sum_to_size(const Tensor& x, const Shape& shape);

}  // namespace wick
