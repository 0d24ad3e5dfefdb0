#include <limits>

#include "ops/elementwise.hpp"
#include "ops/positions.hpp"
#include "ops/require.hpp"
#include "ops/unsigned.hpp"

namespace wick {
namespace {

using ScatterKind = kernel::Scatter::Kind;

/// A scatter's checked arguments: an int64 index and values of the same shape, both at least 1-d.
struct Terms {
  Terms(const Tensor& x, int64_t given_dim, const Tensor& given, const Operand& src)
      : dim(wrap_dim(given_dim, x.dim())), index(at_least_1d(as_index(given))) {
    if (index.numel() == 0) {
      // An empty index writes nothing, so it may have any shape.
      index = reshape(index, Shape::filled(std::max<int64_t>(x.dim(), 1), 0));
    }
    check_index_fits(index, at_least_1d(x), dim);
    if (x.numel() == 0 && index.numel() > 0)
      fail(ErrorKind::Index, "a tensor of {} has no position to write to", x.shape());
    if (src.tensor() == nullptr) {
      values = expand(fill_(empty({}, {x.dtype(), x.device()}), src), index.shape());
      return;
    }
    check_dtype(*src.tensor(), x.dtype(), "src, like the input,");
    values = at_least_1d(*src.tensor());
    if (index.numel() == 0) values = reshape(narrow(flatten(values), 0, 0, 0), index.shape());
    check_index_fits(index, values, -1);
    for (int64_t i = 0; i < values.dim(); ++i) {
      if (values.size(i) != index.size(i)) values = narrow(values, i, 0, index.size(i));
    }
  }

  int64_t dim;
  Tensor index;
  Tensor values;
};

/// Launches the scatter kernel on `out`, or on a copy of `x`, and records no gradient.
Tensor scattered(ScatterKind kind, const Tensor& out, const Tensor& x, int64_t dim,
                 const Tensor& index, const Tensor& terms) {
  Tensor y = out.defined() ? out : clone(detach(x));
  const auto apart = [&](const Tensor& input) {
    return y.is_alias_of(input) || may_interfere(y, input) ? clone(detach(input)) : input;
  };
  // `launch` would check the index's dtype.
  if (y.dtype() == DType::UInt64 && !device_runs(kernel::Scatter{kind, dim}, y))
    fail(ErrorKind::DType, "this reduction is not supported for uint64");
  launch(kernel::Scatter{kind, dim}, {at_least_1d(detach(y))}, {apart(index), apart(terms)});
  return y;
}

/// A scatter that assigns or adds, with its gradient. Both are linear.
Tensor scatter_to(ScatterKind kind, const Tensor& out, const Tensor& x, int64_t dim,
                  const Tensor& index, const Tensor& terms) {
  Tensor y = scattered(kind, out, x, dim, index, terms);
  record(y, {x, terms}, save(kind == ScatterKind::Assign ? index : for_gradient_of(terms, index)),
         [kind, dim](const Tensor& grad, const Needs& needs, const Tensor& at) {
           return Gradients{
               needs[0] && kind == ScatterKind::Assign ? scatter(grad, dim, at, 0) : grad,
               needs[1] ? gather(grad, dim, at) : Tensor()};
         });
  return y;
}

Tensor scatter_copy(ScatterKind kind, const Tensor& x, const Terms& terms) {
  return scatter_to(kind, kNoTensor, x, terms.dim, terms.index, terms.values);
}

Tensor scatter_in_place(ScatterKind kind, const Tensor& x, const Terms& terms) {
  const auto apply = [&](const Tensor& out, const Tensor& input, const Operand& values) {
    return scatter_to(kind, out, input, terms.dim, terms.index, tensor_in(values));
  };
  return in_place(Keeps::Nothing, apply, x, Operand(terms.values));
}

/// A scatter that takes the maximum or the minimum. Values that tie share the gradient equally.
Tensor scatter_extreme(ScatterKind kind, const Tensor& x, const Terms& terms) {
  Tensor y = scattered(kind, kNoTensor, x, terms.dim, terms.index, terms.values);
  record(y, {x, terms.values}, save(x, terms.values, terms.index, y),
         [dim = terms.dim](const Tensor& grad, const Needs& /*needs*/, const Tensor& x,
                           const Tensor& values, const Tensor& at, const Tensor& y) {
           const Tensor kept = to(x == y, grad.dtype());
           const Tensor won = to(values == gather(y, dim, at), grad.dtype());
           const Tensor share = grad / scatter_add(kept, dim, at, won);
           return Gradients{kept * share, won * gather(share, dim, at)};
         });
  return y;
}

/// A factor's gradient is the product of the other factors. Zeros are counted apart, to avoid
/// dividing by them, and a single zero among the others still gets its own second derivative.
Gradients product_gradients(const Tensor& grad, const Tensor& x, const Tensor& values, int64_t dim,
                            const Tensor& at) {
  const auto parts = [](const Tensor& factors) {
    const Tensor is_zero = factors == 0;
    return std::array{where(is_zero, 1, factors), to(is_zero, DType::Int64),
                      where(is_zero, factors, 0)};
  };
  const auto [own, own_zeros, own_rest] = parts(x);
  const auto [given, given_zeros, given_rest] = parts(values);
  const Tensor total = grad * conj(scatter_reduce(own, dim, at, given, ScatterReduction::Prod));
  const Tensor zeros = scatter_add(own_zeros, dim, at, given_zeros);
  const Tensor rest = scatter_add(own_rest, dim, at, given_rest);
  const auto of_others = [](const Tensor& product, const Tensor& count, const Tensor& zero) {
    return where(count == 0, product, where(count == 1, product * conj(zero), 0));
  };
  return {of_others(total / conj(own), zeros - own_zeros, rest - own_rest),
          of_others(gather(total, dim, at) / conj(given), gather(zeros, dim, at) - given_zeros,
                    gather(rest, dim, at) - given_rest)};
}

Tensor scatter_product(const Tensor& x, const Terms& terms) {
  Tensor y = scattered(ScatterKind::Multiply, kNoTensor, x, terms.dim, terms.index, terms.values);
  record(y, {x, terms.values}, save(x, terms.values, terms.index),
         [dim = terms.dim](const Tensor& grad, const Needs& /*needs*/, const Tensor& x,
                           const Tensor& values, const Tensor& at) {
           return product_gradients(grad, x, values, dim, at);
         });
  return y;
}

Tensor scatter_mean(const Tensor& start, const Terms& terms, bool include_self) {
  const Tensor counts = full(start.shape(), include_self ? 1 : 0, {DType::Int64, start.device()});
  scatter_in_place(ScatterKind::Add, counts, {counts, terms.dim, terms.index, 1});
  const Tensor totals = scatter_add(widened(start), terms.dim, terms.index, widened(terms.values));
  clamp_min_(counts, 1);
  if (is_inexact(start.dtype())) return to(totals / counts, start.dtype());
  return integer_mean(totals, counts, start.dtype(), RoundingMode::Floor);
}

/// The value that leaves any other unchanged under this reduction.
Scalar identity_element(ScatterReduction reduce, DType dtype) {
  if (reduce != ScatterReduction::Amax && reduce != ScatterReduction::Amin)
    return reduce == ScatterReduction::Prod ? 1 : 0;
  const bool lowest = reduce == ScatterReduction::Amax;
  if (is_inexact(dtype)) return (lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
  return integer_limit(dtype, !lowest);
}

Tensor scatter_reduced(const Tensor& x, const Terms& terms, ScatterReduction reduce,
                       bool include_self) {
  const Tensor start =
      include_self ? x : scatter(x, terms.dim, terms.index, identity_element(reduce, x.dtype()));
  switch (reduce) {
    case ScatterReduction::Sum: return scatter_copy(ScatterKind::Add, start, terms);
    case ScatterReduction::Prod: return scatter_product(start, terms);
    case ScatterReduction::Mean: return scatter_mean(start, terms, include_self);
    case ScatterReduction::Amax: return scatter_extreme(ScatterKind::Max, start, terms);
    case ScatterReduction::Amin: return scatter_extreme(ScatterKind::Min, start, terms);
  }
  fail(ErrorKind::Value, "{} is not the code of a reduction", static_cast<int>(reduce));
}

/// The arguments of a scatter that puts the slices of `source` at `index` along `dim`.
Terms slices_at(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  dim = wrap_dim(dim, x.dim());
  const Tensor positions = broadcast_index(index, dim, at_least_1d(x).shape());
  if (at_least_1d(source).shape() != positions.shape()) {
    fail(ErrorKind::Shape, "{} positions along dimension {} of {} need a source of {}, not {}",
         index.numel(), dim, x.shape(), positions.shape(), source.shape());
  }
  return {x, dim, positions, source};
}

Terms scaled_slices_at(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                       const Scalar& alpha) {
  Terms terms = slices_at(x, dim, index, source);
  if (!equals(alpha, 1)) {
    terms.values =
        terms.values *
        scalar_tensor(alpha, is_inexact(x.dtype()) ? accumulator_dtype(x.dtype()) : x.dtype());
  }
  return terms;
}

}  // namespace

Tensor scatter(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src) {
  const Op op("scatter");
  return scatter_copy(ScatterKind::Assign, x, {x, dim, index, src});
}

Tensor scatter_(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src) {
  const Op op("scatter_");
  return scatter_in_place(ScatterKind::Assign, x, {x, dim, index, src});
}

Tensor scatter_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& src) {
  const Op op("scatter_add");
  WICK_AUTOCAST(scatter_add, x, dim, index, src);
  return scatter_copy(ScatterKind::Add, x, {x, dim, index, src});
}

Tensor scatter_add_(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& src) {
  const Op op("scatter_add_");
  return scatter_in_place(ScatterKind::Add, x, {x, dim, index, src});
}

Tensor scatter_reduce(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src,
                      ScatterReduction reduce, const ScatterReduceOptions& options) {
  const Op op("scatter_reduce");
  return scatter_reduced(x, {x, dim, index, src}, reduce, options.include_self);
}

Tensor scatter_reduce_(const Tensor& x, int64_t dim, const Tensor& index, const Operand& src,
                       ScatterReduction reduce, const ScatterReduceOptions& options) {
  const Op op("scatter_reduce_");
  return overwrite(
      x, scatter_reduce(before_overwrite(x, {tensor_in(src)}), dim, index, src, reduce, options));
}

Tensor index_add(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                 const IndexAddOptions& options) {
  const Op op("index_add");
  return scatter_copy(ScatterKind::Add, x, scaled_slices_at(x, dim, index, source, options.alpha));
}

Tensor index_add_(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                  const IndexAddOptions& options) {
  const Op op("index_add_");
  return scatter_in_place(ScatterKind::Add, x,
                          scaled_slices_at(x, dim, index, source, options.alpha));
}

Tensor index_reduce(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                    ScatterReduction reduce, const ScatterReduceOptions& options) {
  const Op op("index_reduce");
  return scatter_reduced(x, slices_at(x, dim, index, source), reduce, options.include_self);
}

Tensor index_reduce_(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source,
                     ScatterReduction reduce, const ScatterReduceOptions& options) {
  const Op op("index_reduce_");
  return overwrite(
      x, index_reduce(before_overwrite(x, {source}), dim, index, source, reduce, options));
}

Tensor index_copy(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  const Op op("index_copy");
  return scatter_copy(ScatterKind::Assign, x, slices_at(x, dim, index, source));
}

Tensor index_copy_(const Tensor& x, int64_t dim, const Tensor& index, const Tensor& source) {
  const Op op("index_copy_");
  return scatter_in_place(ScatterKind::Assign, x, slices_at(x, dim, index, source));
}

Tensor index_fill(const Tensor& x, int64_t dim, const Tensor& index, const Operand& value) {
  const Op op("index_fill");
  return index_fill_(clone(x), dim, index, value);
}

// This fills through a mask, so that a repeated index adds to the value's gradient only once.
Tensor index_fill_(const Tensor& x, int64_t dim, const Tensor& index, const Operand& value) {
  const Op op("index_fill_");
  dim = wrap_dim(dim, x.dim());
  const int64_t size = at_least_1d(x).size(dim);
  const Tensor chosen = zeros({size}, {DType::Bool, x.device()});
  scatter_(chosen, 0, broadcast_index(wrap_negative(index, size), 0, {size}), true);
  return masked_fill_(x, x.dim() == 0 ? chosen[0] : lying_along(chosen, dim, x.dim()), value);
}

Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source) {
  const Op op("masked_scatter");
  check_dtype(mask, DType::Bool, "the mask");
  check_dtype(source, x.dtype(), "the source, like the input,");
  const Shape shape = broadcast_shapes(x.shape(), mask.shape());
  const Tensor flat = flatten(expand(mask, shape));
  const Tensor ranks = cumsum(flat, 0);
  const Tensor suffices = all(ranks <= source.numel());
  require_all(suffices, "the source has fewer elements than the mask has true ones");
  // The ranks count from 1, so a dummy element at index 0 serves positions before the first true
  // one.
  const Tensor supply = cat({zeros_for({1}, source), flatten(source)});
  // A GPU reports the error later, and `masked_scatter_` must have changed nothing by then.
  const Tensor chosen = x.device().is_cpu() ? mask : logical_and(mask, suffices);
  return where(chosen, view(gather(supply, 0, ranks), shape), x);
}

Tensor masked_scatter_(const Tensor& x, const Tensor& mask, const Tensor& source) {
  const Op op("masked_scatter_");
  return overwrite(x, masked_scatter(x, mask, source));
}

}  // namespace wick
