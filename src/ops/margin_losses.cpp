// The margin losses, which compare two or three inputs with each other.
#include "ops/loss.hpp"

namespace wick {
namespace {

void check_same_rank(const Tensor& a, const Tensor& b, const Tensor& c) {
  if (a.dim() != b.dim() || a.dim() != c.dim()) {
    fail(ErrorKind::Shape, "{}, {} and {} must have the same number of dimensions", a.shape(),
         b.shape(), c.shape());
  }
}

}  // namespace

Tensor margin_ranking_loss(const Tensor& x1, const Tensor& x2, const Tensor& target,
                           const MarginLossOptions& options) {
  const Op op("margin_ranking_loss");
  WICK_AUTOCAST(margin_ranking_loss, x1, x2, target, options);
  check_same_rank(x1, x2, target);
  const Tensor behind = -target * (widened_if_half(x1) - widened_if_half(x2));
  return to(reduced(clamp_min(behind + options.margin, 0), options.reduction),
            at_least_float(result_type({x1, x2, target})));
}

Tensor cosine_embedding_loss(const Tensor& x1, const Tensor& x2, const Tensor& target,
                             const MarginLossOptions& options) {
  const Op op("cosine_embedding_loss");
  WICK_AUTOCAST(cosine_embedding_loss, x1, x2, target, options);
  if (target.dim() > 1 || x1.dim() != target.dim() + 1 || x2.dim() != x1.dim()) {
    fail(ErrorKind::Shape,
         "the inputs and the target must be [N, D] and [N], or [D] and [], not {}, {} and {}",
         x1.shape(), x2.shape(), target.shape());
  }
  // This epsilon keeps the cosine of a zero vector finite.
  constexpr double kEps = 1e-12;
  const Tensor a = widened_if_half(x1);
  const Tensor b = widened_if_half(x2);
  const Tensor cosine = sum(a * b, -1) / sqrt((sum(a * a, -1) + kEps) * (sum(b * b, -1) + kEps));
  const Tensor losses = where(target == 1, 1 - cosine, 0) +
                        where(target == -1, clamp_min(cosine - options.margin, 0), 0);
  return to(reduced(losses, options.reduction), at_least_float(result_type({x1, x2})));
}

Tensor triplet_margin_loss(const Tensor& anchor, const Tensor& positive, const Tensor& negative,
                           const TripletMarginLossOptions& options) {
  const Op op("triplet_margin_loss");
  WICK_AUTOCAST(triplet_margin_loss, anchor, positive, negative, options);
  check_same_rank(anchor, positive, negative);
  if (!(options.margin > 0))
    fail(ErrorKind::Value, "the margin must be positive, not {}", options.margin);
  const auto distance = [&](const Tensor& a, const Tensor& b) {
    return pairwise_distance(widened_if_half(a), b, false, {options.p, options.eps});
  };
  Tensor far = distance(anchor, negative);
  if (options.swap) far = minimum(far, distance(positive, negative));
  const Tensor losses = clamp_min(options.margin + distance(anchor, positive) - far, 0);
  return to(reduced(losses, options.reduction),
            real_dtype(at_least_float(result_type({anchor, positive, negative}))));
}

}  // namespace wick
