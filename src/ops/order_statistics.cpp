// Medians, modes and quantiles, which are computed by sorting.
#include "ops/positions.hpp"
#include "ops/reduction.hpp"
#include "ops/require.hpp"

namespace wick {
namespace {

int64_t checked_length(const Tensor& x, int64_t dim) {
  if (x.size(dim) == 0)
    fail(ErrorKind::Shape, "there is nothing to choose from in dimension {} of {}", dim, x.shape());
  return x.size(dim);
}

/// Reads sorted rows at ranks that may be fractional.
Tensor at_ranks(const Tensor& sorted, const Tensor& ranks, QuantileInterpolation how) {
  const auto at = [&](const Tensor& whole) { return gather(sorted, -1, to(whole, DType::Int64)); };
  switch (how) {
    case QuantileInterpolation::Lower: return at(floor(ranks));
    case QuantileInterpolation::Higher: return at(ceil(ranks));
    case QuantileInterpolation::Nearest: return at(round(ranks));
    case QuantileInterpolation::Midpoint: return lerp(at(floor(ranks)), at(ceil(ranks)), 0.5);
    case QuantileInterpolation::Linear:
      return lerp(at(floor(ranks)), at(ceil(ranks)),
                  to(ranks - floor(detach(ranks)), sorted.dtype()));
  }
  fail(ErrorKind::Value, "{} is not the code of an interpolation", static_cast<int>(how));
}

/// The rank of the largest element that is not NaN along `dim`, or 0 if there is none.
Tensor last_number_rank(const Tensor& x, int64_t dim) {
  return clamp_min_(x.size(dim) - 1 - sum(isnan(x), dim, true), 0);
}

Tensor quantiles(const Tensor& x, const Operand& q, std::optional<int64_t> dim, bool keepdim,
                 QuantileInterpolation how, bool skips_nan) {
  check_floating(x, "the input");
  const Tensor given = q.tensor() != nullptr
                           ? *q.tensor()
                           : full({}, q.scalar(), {accumulator_dtype(x.dtype()), x.device()});
  if (given.dim() > 1) fail(ErrorKind::Shape, "q must be a number or 1-d, not {}", given.shape());
  check_floating(given, "q");
  require_all(is_probability(given), "q must be from 0 to 1");
  const Tensor lines = dim ? movedim(at_least_1d(x), wrap_dim(*dim, x.dim()), -1) : flatten(x);
  const int64_t last = checked_length(lines, -1) - 1;
  const Tensor sorted = sort(widened(lines)).values;
  // Float32 cannot hold every rank of a very long row exactly, so such a row uses float64.
  const bool counts = last < (int64_t{1} << significand_bits(sorted.dtype()));
  const Tensor shares =
      to(at_least_1d(given), x.device(), counts ? sorted.dtype() : DType::Float64);
  // NaN sorts last. Unless it is skipped, it makes every quantile of its row NaN.
  const Tensor ranks = skips_nan ? shares * last_number_rank(sorted, -1)
                                 : where(isnan(narrow(sorted, -1, last, 1)), last, shares * last);
  Tensor y = movedim(to(at_ranks(sorted, ranks, how), x.dtype()), -1, 0);
  for (int64_t axis = 0; keepdim && axis < x.dim(); ++axis) {
    if (!dim || axis == wrap_dim(*dim, x.dim())) y = unsqueeze(y, axis + 1);
  }
  return given.dim() == 0 ? squeeze(y, 0) : y;
}

}  // namespace

ValuesIndices median(const Tensor& x, int64_t dim, Flag keepdim) {
  const Op op("median");
  if (x.dim() == 0) return sort(x, dim);
  Tensor indices = kthvalue(detach(x), (checked_length(x, dim) + 1) / 2, dim, true).indices;
  if (is_floating_point(x.dtype())) {
    const ValuesIndices largest = max(detach(x), dim, true);
    indices = where(isnan(largest.values), largest.indices, indices);
  }
  return picked(x, dim, indices, keepdim);
}

Tensor median(const Tensor& x) {
  const Op op("median");
  if (x.numel() == 0 && is_floating_point(x.dtype())) return mean(x);
  Tensor y = alias(median(flatten(detach(x)), 0).values);
  record(y, {x}, save(x, y), [](const Tensor& grad, const Tensor& x, const Tensor& y) {
    return share_among_ties(grad, x, y, {});
  });
  return y;
}

ValuesIndices nanmedian(const Tensor& x, int64_t dim, Flag keepdim) {
  const Op op("nanmedian");
  if (x.dim() == 0 || !is_floating_point(x.dtype())) return median(x, dim, keepdim);
  checked_length(x, dim);
  const Tensor middle = floor_divide(last_number_rank(x, dim), 2);
  return picked(x, dim, gather(argsort(detach(x), dim), dim, middle), keepdim);
}

Tensor nanmedian(const Tensor& x) {
  const Op op("nanmedian");
  if (!is_floating_point(x.dtype())) return median(x);
  // Selecting among the numbers is quicker than sorting them.
  const Tensor numbers = masked_select(x, logical_not(isnan(x)));
  return median(numbers.numel() > 0 ? numbers : x);
}

ValuesIndices mode(const Tensor& x, int64_t dim, Flag keepdim) {
  const Op op("mode");
  if (x.dim() == 0) return sort(x, dim);
  checked_length(x, dim);
  const auto [sorted, order] = sort(movedim(detach(x), dim, -1));
  const Tensor ends = searchsorted(sorted, sorted, {.right = true});
  // A run is longest from its first element on.
  const Tensor commonest = argmax(ends - positions_below(x.size(dim), x), -1, true);
  return picked(x, dim, movedim(gather(order, -1, gather(ends, -1, commonest) - 1), -1, dim),
                keepdim);
}

Tensor quantile(const Tensor& x, const Operand& q, std::optional<int64_t> dim, Flag keepdim,
                const QuantileOptions& options) {
  const Op op("quantile");
  WICK_AUTOCAST(quantile, x, q, dim, keepdim, options);
  return quantiles(x, q, dim, keepdim, options.interpolation, /*skips_nan=*/false);
}

Tensor nanquantile(const Tensor& x, const Operand& q, std::optional<int64_t> dim, Flag keepdim,
                   const QuantileOptions& options) {
  const Op op("nanquantile");
  WICK_AUTOCAST(nanquantile, x, q, dim, keepdim, options);
  return quantiles(x, q, dim, keepdim, options.interpolation, /*skips_nan=*/true);
}

}  // namespace wick
