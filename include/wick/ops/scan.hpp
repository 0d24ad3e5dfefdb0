// Scans
#pragma once

#include <wick/ops/reduction.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct DiffOptions {
  /// Joined to the input along `dim` first.
  OptionalTensor prepend = {};
  OptionalTensor append = {};
};

/// The sum of each element and those before it along `dim`.
WICK_OP(cumsum, gpu_float32)
Tensor cumsum(const Tensor& x, std::int64_t dim, const SumOptions& options = {});
WICK_IN_PLACE(cumsum_)
Tensor cumsum_(const Tensor& x, std::int64_t dim, const SumOptions& options = {});

/// The product of each element and those before it along `dim`.
WICK_OP(cumprod, gpu_float32)
Tensor cumprod(const Tensor& x, std::int64_t dim, const SumOptions& options = {});
WICK_IN_PLACE(cumprod_)
Tensor cumprod_(const Tensor& x, std::int64_t dim, const SumOptions& options = {});

/// The largest value so far along `dim`, and where it last stands. NaN wins.
WICK_OP(cummax, keep)
ValuesIndices cummax(const Tensor& x, std::int64_t dim);

/// The smallest value so far along `dim`, and where it last stands. NaN wins.
WICK_OP(cummin, keep)
ValuesIndices cummin(const Tensor& x, std::int64_t dim);

/// `log(cumsum(exp(x)))` along `dim`, without overflow.
WICK_OP(logcumsumexp, keep)
Tensor logcumsumexp(const Tensor& x, std::int64_t dim);

/// The differences of neighbours along `dim`, taken `n` times.
WICK_OP(diff, keep)
Tensor diff(const Tensor& x, std::int64_t n = 1, std::int64_t dim = -1,
            const DiffOptions& options = {});

}  // namespace wick
