// The fused node that replaces an exporter's decomposed attention. No shapes or dtypes are known at
// load time, so each run checks all of the kernel's preconditions.
#include <cmath>

#include "models/onnx/operators/axes.hpp"
#include "models/onnx/operators/fused.hpp"

namespace wick::onnx {
namespace {

/// Whether an input can be read out as a number, and so join the attention's own scale.
bool is_number(const Call& c, std::size_t input) {
  const Tensor& x = c.given(input);
  return x.numel() == 1 && x.dim() <= 2 && x.device().is_cpu() && !x.requires_grad();
}

bool suits_kernel(const Call& c, const Tensor& q, const Tensor& k) {
  const auto is_like_queries = [&](const Tensor& x) {
    return x.dim() == q.dim() && x.dtype() == q.dtype() && x.numel() > 0;
  };
  if (q.dim() < 2 || !is_floating_point(q.dtype()) || !is_like_queries(k) ||
      !is_like_queries(c[kValues])) {
    return false;
  }
  // The kernel's softmax is at least as precise as its operands, so it cannot round the scores.
  const DType softmax_dtype = c.dtype("softmax_dtype", q.dtype());
  if (softmax_dtype != q.dtype() && element_size(softmax_dtype) <= element_size(q.dtype()))
    return false;
  if (const int64_t axis = c.integer("axis", -1); axis != -1 && axis != q.dim() - 1) return false;
  if (!c.has(kMask)) return true;
  const Shape batch = broadcast_shapes(sizes_of(q, 0, q.dim() - 2), sizes_of(k, 0, k.dim() - 2));
  return c[kMask].dtype() == q.dtype() &&
         broadcasts_to(c[kMask].shape(), joined({batch, {q.size(-2), k.size(-1)}}));
}

/// Undefined where the kernel cannot do the work.
Tensor run_flash_attention(const Call& c) {
  double scale = 1;
  for (const std::size_t input : {kScoreFactor, kScoreDivisor}) {
    if (!c.has(input)) continue;
    if (!is_number(c, input)) return {};
    scale *= input == kScoreFactor ? c.scalar(input).real() : 1 / c.scalar(input).real();
  }
  const auto scaled = [&](const Tensor& x, std::size_t factor) {
    if (!c.has(factor)) return x;
    if (!is_number(c, factor) || x.dim() < 2) return x * c[factor];
    scale *= c.scalar(factor).real();
    return x;
  };
  const Tensor q = scaled(c[kQueries], kQueryFactor);
  const Tensor k = scaled(c[kKeys], kKeyFactor);
  if (!std::isnormal(static_cast<float>(scale)) || !suits_kernel(c, q, k)) return {};
  return scaled_dot_product_attention(q, k.mT(), c[kValues],
                                      {.attn_mask = c.optional(kMask), .scale = scale});
}

/// Repeats the original nodes' steps, in their order and their dtypes.
Tensor unfused_attention(const Call& c) {
  const auto scaled = [&](const Tensor& x, std::size_t factor) {
    return c.has(factor) ? x * c[factor] : x;
  };
  Tensor scores =
      scaled(matmul(scaled(c[kQueries], kQueryFactor), scaled(c[kKeys], kKeyFactor)), kScoreFactor);
  if (c.has(kScoreDivisor)) scores = quotient(scores, c[kScoreDivisor]);
  if (c.has(kMask)) scores = scores + c[kMask];
  scores = scores.to(c.dtype("softmax_dtype", scores.dtype()));
  const int64_t axis = wrap_dim(c.integer("axis", -1), scores.dim());
  const Tensor rows = c.flag("flatten") ? scores.flatten(axis) : scores;
  Tensor weights = softmax(rows, axis).reshape(scores.shape());
  if (c.flag("zeroes_nan")) weights = where(isnan(weights), 0, weights);
  return matmul(weights.to(c[kValues].dtype()), c[kValues]);
}

}  // namespace

Tensor fused_attention(const Call& c) {
  const Tensor y = run_flash_attention(c);
  // The kernel gives 0 to a query that sees no key, but the file's guard zeroes any other NaN too.
  const bool holds = y.defined() && !(c.flag("zeroes_nan") && isnan(sum(y.detach())).item<bool>());
  return holds ? y : unfused_attention(c);
}

}  // namespace wick::onnx
