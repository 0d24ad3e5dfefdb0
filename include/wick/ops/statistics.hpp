// Statistics
#pragma once

#include <wick/ops/reduction.hpp>
#include <wick/tensor.hpp>

namespace wick {

/// How `quantile` interpolates when a quantile lies between two elements.
enum class QuantileInterpolation : std::uint8_t {
  Linear = 0,
  Lower = 1,
  Higher = 2,
  Midpoint = 3,
  Nearest = 4
};

struct MinMax {
  Tensor min;
  Tensor max;
};

struct StdMean {
  Tensor std;
  Tensor mean;
};

struct VarMean {
  Tensor var;
  Tensor mean;
};

struct QuantileOptions {
  /// How a quantile between two elements is found.
  QuantileInterpolation interpolation = QuantileInterpolation::Linear;
};

struct CovOptions {
  /// Subtracted from the number of observations in the divisor.
  std::int64_t correction = 1;
  /// Integer frequency weights: how often each observation occurs.
  OptionalTensor fweights = {};
  /// Floating-point weights: the relative importance of each observation.
  OptionalTensor aweights = {};
};

struct HistcOptions {
  /// The number of bins.
  std::int64_t bins = 100;
  /// The range of the bins. If `min` equals `max`, the input's own range is used.
  double min = 0;
  /// The upper edge of the last bin.
  double max = 0;
};

struct BincountOptions {
  /// What each element adds to its bin, in place of 1.
  OptionalTensor weights = {};
  /// The least number of bins.
  std::int64_t minlength = 0;
};

struct HistogramOptions {
  /// The number of bins.
  std::int64_t bins = 100;
  /// The lowest and the highest edge. The default is the input's own range.
  Floats range = {};
  /// What each element adds to its bin, in place of 1.
  OptionalTensor weight = {};
  /// Scales the bins so that their integral is 1.
  bool density = false;
};

struct HistogramEdgesOptions {
  /// What each element adds to its bin, in place of 1.
  OptionalTensor weight = {};
  /// Scales the bins so that their integral is 1.
  bool density = false;
};

struct Histogram {
  Tensor hist;
  Tensor bin_edges;
};

/// `amin` and `amax` together.
WICK_OP(aminmax, keep)
MinMax aminmax(const Tensor& x, const Ints& dim = {}, Flag keepdim = false);

/// The number of nonzero elements over `dim`, or in the whole tensor.
WICK_OP(count_nonzero, keep)
Tensor count_nonzero(const Tensor& x, const Ints& dim = {});

/// `sum`, with each NaN left out.
WICK_OP(nansum, keep)
Tensor nansum(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
              const SumOptions& options = {});

/// `mean`, with each NaN left out.
WICK_OP(nanmean, keep)
Tensor nanmean(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
               const SumOptions& options = {});

/// `std` and `mean` together.
WICK_OP(std_mean, keep)
StdMean std_mean(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
                 const VarianceOptions& options = {});

/// `var` and `mean` together.
WICK_OP(var_mean, keep)
VarMean var_mean(const Tensor& x, const Ints& dim = {}, Flag keepdim = false,
                 const VarianceOptions& options = {});

/// The covariances of the rows of `x`, whose columns are observations.
WICK_OP(cov, keep)
Tensor cov(const Tensor& x, const CovOptions& options = {});

/// The correlation coefficients of the rows of `x`, whose columns are observations.
WICK_OP(corrcoef, keep)
Tensor corrcoef(const Tensor& x);

/// The sum of a matrix's diagonal.
WICK_OP(trace, keep)
Tensor trace(const Tensor& x);

/// The median, which for an even count is the lower of the middle two. NaN propagates. Ties share
/// the gradient.
WICK_OP(median, keep)
Tensor median(const Tensor& x);

/// The median along `dim`, and its index. For an even count it is the lower of the middle two. NaN
/// propagates.
WICK_OP(median_dim, keep)
ValuesIndices median(const Tensor& x, std::int64_t dim, Flag keepdim = false);

/// The most frequent value along `dim`, and the index of its last occurrence. A tie gives the
/// smallest value.
WICK_OP(mode, keep)
ValuesIndices mode(const Tensor& x, std::int64_t dim = -1, Flag keepdim = false);

/// The quantile `q`, from 0 to 1, along `dim` or over all elements. A 1-d `q` adds a leading
/// dimension.
WICK_OP(quantile, float32)
Tensor quantile(const Tensor& x, const Operand& q, std::optional<std::int64_t> dim = {},
                Flag keepdim = false, const QuantileOptions& options = {});

/// A histogram with bins of equal width.
WICK_OP(histc, keep)
Tensor histc(const Tensor& x, const HistcOptions& options = {});

/// Counts the occurrences of each non-negative integer in a 1-d tensor. It synchronises with the
/// GPU.
WICK_OP(bincount, keep)
Tensor bincount(const Tensor& x, const BincountOptions& options = {});

/// libtorch reads this bool as `unbiased`. Write `var_mean(x, dim, keepdim, {.correction = 1})`.
VarMean var_mean(const Tensor& x, const Ints& dim, bool unbiased_or_keepdim) = delete;
/// libtorch reads this bool as `unbiased`. Write `std_mean(x, dim, keepdim, {.correction = 1})`.
StdMean std_mean(const Tensor& x, const Ints& dim, bool unbiased_or_keepdim) = delete;

/// `median`, with each NaN left out.
WICK_OP(nanmedian, keep) Tensor nanmedian(const Tensor& x);

/// `median` along `dim`, with each NaN left out.
WICK_OP(nanmedian_dim, keep)
ValuesIndices nanmedian(const Tensor& x, std::int64_t dim, Flag keepdim = false);

/// `quantile`, with each NaN left out.
WICK_OP(nanquantile, float32)
Tensor nanquantile(const Tensor& x, const Operand& q, std::optional<std::int64_t> dim = {},
                   Flag keepdim = false, const QuantileOptions& options = {});

/// A histogram with bins of equal width, and the edges of its bins. It has no gradient.
WICK_OP(histogram, keep) Histogram histogram(const Tensor& x, const HistogramOptions& options = {});

/// A histogram whose bins lie between ascending `edges`. The last bin includes its upper edge.
WICK_OP(histogram_edges, keep)
Histogram histogram_edges(const Tensor& x, const Tensor& edges,
                          const HistogramEdgesOptions& options = {});

}  // namespace wick
