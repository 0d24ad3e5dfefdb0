// The statistics that are composed from reductions, such as covariances and histograms.
#include <cmath>

#include "ops/positions.hpp"
#include "ops/reduction.hpp"
#include "ops/require.hpp"

namespace wick {
namespace {

Tensor without_nan(const Tensor& x) { return is_inexact(x.dtype()) ? where(isnan(x), 0, x) : x; }

void check_weights(const OptionalTensor& weights, int64_t count, Category wanted,
                   const char* name) {
  if (!weights.defined()) return;
  if (weights.dim() > 1 || weights.numel() != count) {
    fail(ErrorKind::Shape, "there are {} observations, but {} is {}", count, name, weights.shape());
  }
  if (category(weights.dtype()) != wanted) {
    fail(ErrorKind::DType, "{} must hold {}, not {}", name,
         wanted == Category::Float ? "floats" : "integers", weights.dtype());
  }
  require_all(weights >= 0, "a weight cannot be negative");
}

DType covariance_dtype(const Tensor& x, const CovOptions& options) {
  return at_least_float(
      options.aweights.defined() ? promote_types(x.dtype(), options.aweights.dtype()) : x.dtype());
}

/// The covariance matrix in the accumulator dtype. It is 2-d even for a single variable.
Tensor covariances(const Tensor& x, const CovOptions& options) {
  if (x.dim() > 2)
    fail(ErrorKind::Shape, "the input has 2 dimensions at most, but is {}", x.shape());
  refuse_bool(x.dtype());
  const Tensor rows = to(x.dim() == 2 ? x : unsqueeze(flatten(x), 0),
                         accumulator_dtype(covariance_dtype(x, options)));
  const int64_t count = rows.size(1);
  check_weights(options.fweights, count, Category::Integer, "fweights");
  check_weights(options.aweights, count, Category::Float, "aweights");
  // The divisor is a difference that may nearly cancel, so the weights are kept in float64.
  Tensor weights = ones({count}, {DType::Float64, x.device()});
  for (const Tensor& factor : {options.fweights, options.aweights}) {
    if (factor.defined()) weights = weights * factor;
  }
  const Tensor total = sum(weights);
  if (options.fweights.defined() || options.aweights.defined())
    require_all(total != 0, "the weights add up to 0");
  const Tensor lost =
      options.aweights.defined() ? sum(weights * options.aweights) / total : ones_like(total);
  weights = to(weights, real_dtype(rows.dtype()));
  const Tensor centred = rows - sum(rows * weights, 1, true) / total;
  return matmul(centred, t(conj(centred * weights))) /
         clamp_min(total - options.correction * lost, 0);
}

/// The sums of `weights`, by bin.
Tensor binned(const Tensor& bins, int64_t count, const Tensor& weights) {
  return scatter_add_(zeros_for({count}, weights), 0, bins, expand(weights, bins.shape()));
}

/// The lowest and the highest edge of a histogram of `x`, which are apart.
std::array<double, 2> outer_edges(const Tensor& x, const Floats& range) {
  if (!range.empty() && range.size() != 2)
    fail(ErrorKind::Value, "the range must be 2 numbers, not {}", range.size());
  if (range.empty() && x.numel() == 0) return {0, 1};
  const double low = range.empty() ? amin(detach(x)).item<double>() : range[0];
  const double high = range.empty() ? amax(detach(x)).item<double>() : range[1];
  if (!(low <= high) || !std::isfinite(high - low))
    fail(ErrorKind::Value, "from {} to {} is not a finite range", low, high);
  const double margin = low == high ? 0.5 : 0;
  return {low - margin, high + margin};
}

}  // namespace

MinMax aminmax(const Tensor& x, const Ints& dim, Flag keepdim) {
  const Op op("aminmax");
  return {amin(x, dim, keepdim), amax(x, dim, keepdim)};
}

Tensor count_nonzero(const Tensor& x, const Ints& dim) {
  const Op op("count_nonzero");
  return sum(x != 0, dim);
}

Tensor nansum(const Tensor& x, const Ints& dim, Flag keepdim, const SumOptions& options) {
  const Op op("nansum");
  if (!is_floating_point(x.dtype()) || is_recorded({x}) || options.dtype ||
      thread_state().autocasts())
    return sum(without_nan(x), dim, keepdim, options);
  return to(sum_of_terms({Formula::NanToZero, x}, dim, keepdim), x.dtype());
}

Tensor nanmean(const Tensor& x, const Ints& dim, Flag keepdim, const SumOptions& options) {
  const Op op("nanmean");
  const DType dtype = mean_dtype(x, options);
  return to(nansum(widened(to(x, dtype)), dim, keepdim) / sum(logical_not(isnan(x)), dim, keepdim),
            dtype);
}

StdMean std_mean(const Tensor& x, const Ints& dim, Flag keepdim, const VarianceOptions& options) {
  const Op op("std_mean");
  return {wick::std(x, dim, keepdim, options), mean(x, dim, keepdim)};
}

VarMean var_mean(const Tensor& x, const Ints& dim, Flag keepdim, const VarianceOptions& options) {
  const Op op("var_mean");
  return {var(x, dim, keepdim, options), mean(x, dim, keepdim)};
}

Tensor cov(const Tensor& x, const CovOptions& options) {
  const Op op("cov");
  return to(squeeze(covariances(x, options)), covariance_dtype(x, options));
}

Tensor corrcoef(const Tensor& x) {
  const Op op("corrcoef");
  const Tensor c = covariances(x, {});
  const Tensor deviations = sqrt(diagonal(c));
  const Tensor r = c / unsqueeze(deviations, 1) / deviations;
  // Rounding may have pushed a coefficient outside [-1, 1].
  const Tensor bounded =
      is_complex(r.dtype()) ? view_as_complex(clamp(view_as_real(r), -1, 1)) : clamp(r, -1, 1);
  return to(squeeze(bounded), at_least_float(x.dtype()));
}

Tensor trace(const Tensor& x) {
  const Op op("trace");
  if (x.dim() != 2) fail(ErrorKind::Shape, "the input must be a matrix, not {}", x.shape());
  return sum(diagonal(x));
}

Tensor histc(const Tensor& x, const HistcOptions& options) {
  const Op op("histc");
  check_floating(x, "the input");
  if (options.bins < 1)
    fail(ErrorKind::Value, "there must be at least one bin, not {}", options.bins);
  if (!(options.min <= options.max) || !std::isfinite(options.max - options.min)) {
    fail(ErrorKind::Value, "from {} to {} is not a finite range", options.min, options.max);
  }
  const Tensor values = widened(flatten(detach(x)));
  const bool own_range = options.min == options.max && x.numel() > 0;
  Tensor low = own_range ? amin(values) : full({}, options.min, {values.dtype(), x.device()});
  Tensor high = own_range ? amax(values) : full_like(low, options.max);
  require_all(isfinite(high - low), "the input's range is not finite: give min and max");
  const Tensor margin = to(low == high, low.dtype());
  low = low - margin;
  high = high + margin;
  const Tensor inside = logical_and(values >= low, values <= high);
  const Tensor bins =
      to(where(inside, (values - low) * options.bins / (high - low), 0), DType::Int64);
  Tensor y = to(binned(clamp_max(bins, options.bins - 1), options.bins, to(inside, DType::Int64)),
                x.dtype());
  record_undifferentiable(y, {x});
  return y;
}

Histogram histogram(const Tensor& x, const HistogramOptions& options) {
  const Op op("histogram");
  check_floating(x, "the input");
  if (options.bins < 1)
    fail(ErrorKind::Value, "there must be at least one bin, not {}", options.bins);
  const auto [low, high] = outer_edges(x, options.range);
  const Tensor edges = linspace(low, high, checked_add(options.bins, 1), {x.dtype(), x.device()});
  return histogram_edges(x, edges, {options.weight, options.density});
}

Histogram histogram_edges(const Tensor& x, const Tensor& edges,
                          const HistogramEdgesOptions& options) {
  const Op op("histogram");
  check_floating(x, "the input");
  check_dtype(edges, x.dtype(), "the edges, like the input,");
  if (edges.dim() != 1 || edges.numel() < 2)
    fail(ErrorKind::Shape, "the edges must be a vector of 2 or more, not {}", edges.shape());
  const Tensor& weight = options.weight;
  if (weight.defined()) {
    check_shape(weight, x.shape(), "the weight, like the input,");
    check_dtype(weight, x.dtype(), "the weight, like the input,");
  }
  const int64_t bins = edges.numel() - 1;
  const Tensor bounds = widened(detach(edges));
  require_all(narrow(bounds, 0, 1, bins) >= narrow(bounds, 0, 0, bins), "the edges must ascend");
  // Two more bins take what lies below and above the edges. NaN goes above.
  const Tensor values = widened(flatten(detach(x)));
  const Tensor places =
      masked_fill_(bucketize(values, bounds, {.right = true}), values == bounds[bins], bins);
  const Tensor terms = weight.defined() ? to(flatten(detach(weight)), DType::Float64)
                                        : ones({}, {DType::Int64, x.device()});
  Tensor totals = to(narrow(binned(places, bins + 2, terms), 0, 1, bins), DType::Float64);
  if (options.density) totals = totals / sum(totals) / diff(bounds);
  Histogram result{to(totals, x.dtype(), {.copy = true}), clone(detach(edges))};
  record_undifferentiable(result.hist, {x, edges, weight});
  return result;
}

Tensor bincount(const Tensor& x, const BincountOptions& options) {
  const Op op("bincount");
  if (x.dim() != 1) fail(ErrorKind::Shape, "the input must be 1-d, not {}", x.shape());
  if (category(x.dtype()) != Category::Integer)
    fail(ErrorKind::DType, "the input must hold integers, not {}", x.dtype());
  if (options.minlength < 0) fail(ErrorKind::Value, "minlength cannot be {}", options.minlength);
  if (options.weights.defined())
    check_shape(options.weights, x.shape(), "the weights, like the input,");
  if (x.numel() == 0) return zeros({options.minlength}, {DType::Int64, x.device()});
  require_all(amin(x) >= 0, "the input cannot hold a negative number");
  const int64_t count = std::max(checked_add(amax(x).item<int64_t>(), 1), options.minlength);
  const Tensor& weights = options.weights;
  return binned(
      to(x, DType::Int64), count,
      !weights.defined()
          ? ones({}, {DType::Int64, x.device()})
          : to(weights, weights.dtype() == DType::Float32 ? DType::Float32 : DType::Float64));
}

}  // namespace wick
