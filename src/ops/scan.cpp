// Prefix scans along a dimension, such as `cumsum` and `cummax`, and `diff`.
#include "ops/elementwise.hpp"
#include "ops/positions.hpp"
#include "ops/reduction.hpp"

namespace wick {
namespace {

using kernel::Scan;

/// Launches the scan kernel, and records no gradient. `dim` must not be negative.
ValuesIndices scan(const Scan& how, const Tensor& x, int64_t dim,
                   const OptionalTensor& factors = {}) {
  const NoGrad no_grad;
  const bool extreme = how.kind == Scan::Kind::Max || how.kind == Scan::Kind::Min;
  const Tensor values = allocate(x.shape(), x.dtype(), x.device());
  const Tensor indices = extreme ? allocate(x.shape(), DType::Int64, x.device()) : Tensor();
  const Shape lines = lines_along(x.shape(), dim);
  // The parts of complex numbers add up apart, as neighbouring lines.
  const bool by_parts = how.kind == Scan::Kind::Sum && is_complex(x.dtype());
  const auto as_lines = [&](const Tensor& t) {
    if (!t.defined()) return t;
    const Tensor all = view(contiguous(t), lines);
    return by_parts ? flatten(view_as_real(all), 2) : all;
  };
  launch(how, {as_lines(values), as_lines(indices)}, {as_lines(x), as_lines(factors)});
  return {values, indices};
}

/// Shifts `x` by one along `dim` in the scan's direction, and puts `first` in the gap.
Tensor preceding(const Tensor& x, int64_t dim, bool backward, const Scalar& first) {
  if (x.dim() == 0 || x.size(dim) <= 1) return full_like(x, first);
  const Tensor edge = full_like(narrow(x, dim, 0, 1), first);
  const Tensor rest = narrow(x, dim, backward ? 1 : 0, x.size(dim) - 1);
  return backward ? cat({rest, edge}, dim) : cat({edge, rest}, dim);
}

Tensor running_sum(const Tensor& x, int64_t dim, bool backward) {
  Tensor y = scan({Scan::Kind::Sum, backward}, x, dim).values;
  record(y, {x}, [=](const Tensor& grad) { return running_sum(grad, dim, !backward); });
  return y;
}

/// The linear recurrence y[i] = x[i] + factors[i] * y[i - 1]. Its gradient is the same recurrence
/// in the other direction. It gives the gradients of `cumprod` and `logcumsumexp` without a
/// division.
Tensor recurrence(const Tensor& x, const Tensor& factors, int64_t dim, bool backward) {
  Tensor y = scan({Scan::Kind::Recurrence, backward}, x, dim, factors).values;
  record(y, {x, factors}, save(factors, y),
         [=](const Tensor& grad, const Needs& needs, const Tensor& factors, const Tensor& y) {
           const Tensor total =
               recurrence(grad, conj(preceding(factors, dim, !backward, 0)), dim, !backward);
           return Gradients{total,
                            needs[1] ? total * conj(preceding(y, dim, backward, 0)) : Tensor()};
         });
  return y;
}

SumOptions for_destination(const Tensor& x, const SumOptions& options) {
  check_dtype(x, options.dtype.value_or(x.dtype()), "with this dtype option, the tensor");
  return {x.dtype()};
}

ValuesIndices running_extreme(Scan::Kind kind, const Tensor& x, int64_t dim) {
  dim = wrap_dim(dim, x.dim());
  ValuesIndices result = scan({kind}, x, dim);
  record(result.values, {x}, save(result.indices), [dim](const Tensor& grad, const Tensor& at) {
    return scatter_add_(zeros_like(grad), dim, at, grad);
  });
  return result;
}

}  // namespace

Tensor cumsum(const Tensor& x, int64_t dim, const SumOptions& options) {
  const Op op("cumsum");
  WICK_AUTOCAST(cumsum, x, dim, options);
  return running_sum(to(x, sum_dtype(x, options)), wrap_dim(dim, x.dim()), false);
}

Tensor cumsum_(const Tensor& x, int64_t dim, const SumOptions& options) {
  const Op op("cumsum_");
  return overwrite(x, cumsum(x, dim, for_destination(x, options)));
}

Tensor cumprod(const Tensor& x, int64_t dim, const SumOptions& options) {
  const Op op("cumprod");
  WICK_AUTOCAST(cumprod, x, dim, options);
  dim = wrap_dim(dim, x.dim());
  const Tensor factors = to(x, sum_dtype(x, options));
  Tensor y = scan({Scan::Kind::Product}, factors, dim).values;
  record(y, {factors}, save(factors, y),
         [dim](const Tensor& grad, const Tensor& x, const Tensor& y) {
           return recurrence(grad, conj(preceding(x, dim, true, 0)), dim, true) *
                  conj(preceding(y, dim, false, 1));
         });
  return y;
}

Tensor cumprod_(const Tensor& x, int64_t dim, const SumOptions& options) {
  const Op op("cumprod_");
  return overwrite(x, cumprod(before_overwrite(x), dim, for_destination(x, options)));
}

ValuesIndices cummax(const Tensor& x, int64_t dim) {
  const Op op("cummax");
  return running_extreme(Scan::Kind::Max, x, dim);
}

ValuesIndices cummin(const Tensor& x, int64_t dim) {
  const Op op("cummin");
  return running_extreme(Scan::Kind::Min, x, dim);
}

Tensor logcumsumexp(const Tensor& x, int64_t dim) {
  const Op op("logcumsumexp");
  dim = wrap_dim(dim, x.dim());
  const DType dtype = at_least_float(x.dtype());
  const Tensor wide = to(x, accumulator_dtype(dtype));
  const Tensor y = scan({Scan::Kind::LogSumExp}, wide, dim).values;
  record(y, {wide}, save(wide, y), [dim](const Tensor& grad, const Tensor& x, const Tensor& y) {
    const Tensor growth = y - preceding(y, dim, false, 0);
    const Tensor shares = exp(-preceding(growth, dim, true, 0));
    return recurrence(grad, conj(shares), dim, true) * conj(exp(x - y));
  });
  return to(y, dtype);
}

Tensor diff(const Tensor& x, int64_t n, int64_t dim, const DiffOptions& options) {
  const Op op("diff");
  if (x.dim() == 0) fail(ErrorKind::Shape, "a 0-d tensor has no neighbours");
  if (n < 0) fail(ErrorKind::Value, "n cannot be {}", n);
  dim = wrap_dim(dim, x.dim());
  std::vector<Tensor> parts;
  for (const Tensor& part : {options.prepend, x, options.append}) {
    if (!part.defined()) continue;
    if (part.dim() != x.dim())
      fail(ErrorKind::Shape, "cannot join {} to {}: their ranks differ", part.shape(), x.shape());
    parts.push_back(part);
  }
  if (n == 0 || (parts.size() == 1 && x.size(dim) == 0)) return clone(x);
  Tensor y = parts.size() == 1 ? x : cat(parts, dim);
  for (; n > 0 && y.size(dim) > 0; --n) {
    const Tensor later = narrow(y, dim, 1, y.size(dim) - 1);
    const Tensor earlier = narrow(y, dim, 0, y.size(dim) - 1);
    y = y.dtype() == DType::Bool ? later != earlier : later - earlier;
  }
  return y;
}

}  // namespace wick
