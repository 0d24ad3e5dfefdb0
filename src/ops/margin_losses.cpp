// The margin losses, which are hinges on the difference of two scores or distances.
#include <limits>

#include "ops/dimensions.hpp"
#include "ops/loss.hpp"
#include "ops/require.hpp"

namespace wick {
namespace {

void check_same_rank(const Tensor& a, const Tensor& b, const Tensor& c) {
  if (a.dim() != b.dim() || a.dim() != c.dim()) {
    fail(ErrorKind::Shape, "{}, {} and {} must have the same number of dimensions", a.shape(),
         b.shape(), c.shape());
  }
}

/// Checks scores of [N, C] or [C], and returns them as a matrix.
Tensor score_rows(const Tensor& x) {
  check_floating(x, "the input");
  if (x.dim() > 2 || (x.dim() > 0 && x.size(-1) == 0))
    fail(ErrorKind::Shape, "the input must be [N, C] or [C], with a class, not {}", x.shape());
  return raised_to_rank(x, 2);
}

/// For each of `bounds`, the sum of `max(0, bound - value)` over the values in its row. Sorting and
/// prefix sums avoid a term for each pair. The two sums cancel, so both tensors are float64.
Tensor summed_hinges(const Tensor& bounds, const Tensor& values) {
  const Tensor sorted = sort(values).values;
  const Tensor counts = searchsorted(detach(sorted), detach(bounds));
  const Tensor below = gather(pad(cumsum(sorted, 1), {1, 0}), 1, counts);
  return where(counts > 0, bounds, 0) * counts - below;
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

Tensor hinge_embedding_loss(const Tensor& x, const Tensor& target,
                            const HingeEmbeddingLossOptions& options) {
  const Op op("hinge_embedding_loss");
  WICK_AUTOCAST(hinge_embedding_loss, x, target, options);
  check_floating(x, "the input");
  const Tensor wide = widened(x);
  const Tensor losses =
      where(target != 1, clamp_min(options.margin - wide, 0), 0) + where(target != -1, wide, 0);
  return to(reduced(losses, options.reduction), x.dtype());
}

Tensor multi_margin_loss(const Tensor& x, const Tensor& target,
                         const MultiMarginLossOptions& options) {
  const Op op("multi_margin_loss");
  WICK_AUTOCAST(multi_margin_loss, x, target, options);
  const auto& [p, margin, weight, reduction] = options;
  if (p != 1 && p != 2) fail(ErrorKind::Value, "p must be 1 or 2, not {}", p);
  const Tensor scores = widened(score_rows(x));
  if (target.dim() > 1 || target.numel() != scores.size(0)) {
    fail(ErrorKind::Shape, "the target must have a class for each row of {}, but it is {}",
         x.shape(), target.shape());
  }
  check_dtype(target, DType::Int64, "class numbers");
  const Tensor classes = reshape(target, {scores.size(0), 1});
  // A class is no rival of itself.
  const Tensor hinges =
      relu(scatter_(scores + (margin - gather(scores, 1, classes)), 1, classes, 0));
  Tensor losses = view(mean(p == 1 ? hinges : square(hinges), 1), target.shape());
  if (weight.defined()) {
    check_shape(atleast_1d(weight), {scores.size(1)}, "the weight");
    losses = losses * take(weight, target);
  }
  return to(reduced(losses, reduction), x.dtype());
}

Tensor multilabel_margin_loss(const Tensor& x, const Tensor& target,
                              const ReductionOptions& options) {
  const Op op("multilabel_margin_loss");
  WICK_AUTOCAST(multilabel_margin_loss, x, target, options);
  const Tensor scores = to(score_rows(x), DType::Float64);
  check_shape(atleast_1d(target), atleast_1d(x).shape(), "the target, like the input,");
  check_dtype(target, DType::Int64, "class numbers");
  const Tensor lists = raised_to_rank(target, 2);
  require_all(logical_and(lists >= -1, lists < scores.size(1)), "a target must be a class, or -1");
  const Tensor listed = cumsum(lists < 0, 1) == 0;
  const Tensor classes = where(listed, lists, 0);
  const Tensor is_target = scatter_add(zeros_like(listed), 1, classes, listed);
  const Tensor rivals = where(is_target, std::numeric_limits<double>::infinity(), -scores);
  const Tensor hinges = summed_hinges(1 - gather(scores, 1, classes), rivals);
  const Tensor losses = mean(where(listed, hinges, 0), 1);
  return to(reduced(x.dim() == 2 ? losses : squeeze(losses, 0), options.reduction), x.dtype());
}

}  // namespace wick
