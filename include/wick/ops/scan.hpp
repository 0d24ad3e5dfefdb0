// Cumulative ops
#pragma once

#include <wick/ops/reduction.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct DiffOptions {
  /// Concatenated to the input along `dim`, before the differences are taken.
  OptionalTensor prepend = {};
  /// Values to put after the input, before the differences are taken.
  OptionalTensor append = {};
};

/// The cumulative sum along `dim`.
WICK_OP(cumsum, gpu_float32)
Tensor cumsum(const Tensor& x, std::int64_t dim, const SumOptions& options = {});
WICK_IN_PLACE(cumsum_)
Tensor cumsum_(const Tensor& x, std::int64_t dim, const SumOptions& options = {});

/// The cumulative product along `dim`.
WICK_OP(cumprod, gpu_float32)
Tensor cumprod(const Tensor& x, std::int64_t dim, const SumOptions& options = {});
WICK_IN_PLACE(cumprod_)
Tensor cumprod_(const Tensor& x, std::int64_t dim, const SumOptions& options = {});

/// The cumulative maximum along `dim`, and the index of its latest occurrence. NaN propagates.
WICK_OP(cummax, keep)
ValuesIndices cummax(const Tensor& x, std::int64_t dim);

/// The cumulative minimum along `dim`, and the index of its latest occurrence. NaN propagates.
WICK_OP(cummin, keep)
ValuesIndices cummin(const Tensor& x, std::int64_t dim);

/// `log(cumsum(exp(x)))` along `dim`, without overflow.
WICK_OP(logcumsumexp, keep)
Tensor logcumsumexp(const Tensor& x, std::int64_t dim);

/// The forward difference of order `n` along `dim`.
WICK_OP(diff, keep)
Tensor diff(const Tensor& x, std::int64_t n = 1, std::int64_t dim = -1,
            const DiffOptions& options = {});

}  // namespace wick
