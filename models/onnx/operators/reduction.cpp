// Reductions, scans and sorting.
#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

constexpr std::string_view kReduces = "keepdims noop_with_empty_axes";

/// `op` keeps the axes.
Tensor reduce(const Call& c, Tensor (*op)(const Tensor&, const Ints&)) {
  const Tensor x = c[0];
  Shape axes = c.ints_or_none(1);
  // Over no axis, the steps before and after the reduction still apply.
  if (x.dim() == 0 || (axes.empty() && c.flag("noop_with_empty_axes")))
    return typed_like(op(x.unsqueeze(0), 0).squeeze(0), x);
  if (axes.empty()) axes = range_of(0, x.dim());
  const Tensor y = typed_like(op(x, axes), x);
  return c.flag("keepdims", true) ? y : y.squeeze(axes);
}

template <Tensor (*op)(const Tensor&, const Ints&)>
Tensor reduction(const Call& c) {
  return reduce(c, op);
}

Tensor total(const Tensor& x, const Ints& axes) { return sum(x, axes, true); }
Tensor product(const Tensor& x, const Ints& axes) { return prod(x, axes, true); }
/// The mean of an empty set is 0, as in ONNX Runtime.
Tensor average(const Tensor& x, const Ints& axes) {
  return x.numel() == 0 ? total(x, axes) : mean(as_float(x), axes, true);
}
Tensor l1(const Tensor& x, const Ints& axes) { return total(abs(x), axes); }
Tensor l2(const Tensor& x, const Ints& axes) { return vector_norm(as_float(x), 2, axes, true); }
Tensor squares(const Tensor& x, const Ints& axes) { return total(square(x), axes); }
Tensor log_total(const Tensor& x, const Ints& axes) { return log(total(as_float(x), axes)); }
Tensor log_total_exp(const Tensor& x, const Ints& axes) {
  return logsumexp(as_float(x), axes, true);
}

/// The identity of a min or max reduction, which is the result for an empty set.
Scalar bound_of(DType dtype, bool upper) {
  if (is_inexact(dtype)) return upper ? kInfinity : -kInfinity;
  return finite_limit(dtype, upper);
}

template <bool kLargest>
Tensor extreme(const Tensor& x, const Ints& axes) {
  if (x.numel() == 0) return full_like(total(x, axes), bound_of(x.dtype(), !kLargest), {x.dtype()});
  return kLargest ? amax(x, axes, true) : amin(x, axes, true);
}

template <Tensor (*op)(const Tensor&, std::optional<int64_t>, Flag)>
Tensor position_of(const Call& c) {
  const int64_t axis = c.axis(0);
  const bool keeps = c.flag("keepdims", true);
  if (!c.flag("select_last_index")) return op(c[0], axis, keeps);
  return (c[0].size(axis) - 1) - op(flip(c[0], axis), axis, keeps);
}

/// `kIdentity` starts an exclusive scan.
template <Tensor (*op)(const Tensor&, int64_t, const SumOptions&), int kIdentity>
Tensor running(const Call& c) {
  const int64_t axis = wrap_dim(c.given(1).item<int64_t>(), c[0].dim());
  const auto turned = [&](const Tensor& x) { return c.flag("reverse") ? flip(x, axis) : x; };
  Tensor y = typed_like(op(turned(c[0]), axis, {}), c[0]);
  if (c.flag("exclusive") && y.numel() > 0) {
    const Tensor start = full_like(y.narrow(axis, 0, 1), kIdentity);
    y = cat({start, y.narrow(axis, 0, y.size(axis) - 1)}, axis);
  }
  return turned(y);
}

Values top(const Call& c) {
  const auto [values, indices] =
      topk(c[0], c.given(1).item<int64_t>(), c.axis(-1), {.largest = c.flag("largest", true)});
  return {values, indices};
}

Values distinct(const Call& c) {
  const bool flat = !c.has_attribute("axis");
  const int64_t axis = flat ? 0 : c.axis(0);
  const auto [values, inverse, counts] =
      unique(flat ? c[0].flatten() : c[0], axis, {.return_inverse = true, .return_counts = true});
  const Tensor first =
      scatter_reduce(zeros_like(counts), 0, inverse, positions(inverse.numel(), inverse.device()),
                     ScatterReduction::Amin, {.include_self = false});
  if (c.flag("sorted", true)) return {values, first, inverse, counts};
  const Tensor order = argsort(first);
  return {values.index_select(axis, order), first.take(order), argsort(order).take(inverse),
          counts.take(order)};
}

}  // namespace

Operators reduction_operators() {
  constexpr std::string_view kFinds = "axis keepdims select_last_index";
  return folding({
      {"ReduceL1", 2, kReduces, reduction<l1>},
      {"ReduceL2", 2, kReduces, in_float32<reduction<l2>>},
      {"ReduceLogSum", 2, kReduces, in_float32<reduction<log_total>>},
      {"ReduceLogSumExp", 2, kReduces, in_float32<reduction<log_total_exp>>},
      {"ReduceMax", 2, kReduces, reduction<extreme<true>>},
      {"ReduceMean", 2, kReduces, reduction<average>},
      {"ReduceMin", 2, kReduces, reduction<extreme<false>>},
      {"ReduceProd", 2, kReduces, reduction<product>},
      {"ReduceSum", 2, kReduces, reduction<total>},
      {"ReduceSumSquare", 2, kReduces, in_float32<reduction<squares>>},
      {"ArgMax", 1, kFinds, position_of<argmax>},
      {"ArgMin", 1, kFinds, position_of<argmin>},
      {"CumSum", 2, "exclusive reverse", running<cumsum, 0>},
      {"CumProd", 2, "exclusive reverse", running<cumprod, 1>},
      {"LogCumSumExp", 1, "axis", [](const Call& c) { return logcumsumexp(c[0], c.axis(-1)); }},
      {"TopK", 2, "axis largest sorted", top},
      {"Unique", 1, "axis sorted", distinct},
  });
}

}  // namespace wick::onnx
