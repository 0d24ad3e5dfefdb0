// Cross-entropy and negative log-likelihood, with class weights and label smoothing.
#include "ops/loss.hpp"
#include "ops/positions.hpp"
#include "ops/require.hpp"

namespace wick {
namespace {

/// The class dimension of an input of [C] or [N, C, ...], and the optional weight of each class.
class Classes {
 public:
  Classes(const Tensor& x, const OptionalTensor& weight)
      : dim_(x.dim() == 1 ? 0 : 1), shape_(x.shape()) {
    if (x.dim() == 0)
      fail(ErrorKind::Shape, "the input must be [C] or [N, C, ...], not {}", x.shape());
    check_floating(x, "the input");
    if (!weight.defined()) return;
    check_shape(weight, {count()}, "the weight");
    check_dtype(weight, x.dtype(), "the weight, like the input,");
    weight_ = contiguous(widened(weight));
  }

  [[nodiscard]] int64_t dim() const { return dim_; }
  [[nodiscard]] double count_as_float() const { return static_cast<double>(count()); }

  /// The weighted sum over the classes.
  [[nodiscard]] Tensor total(const Tensor& scores) const {
    return sum(weight_.defined() ? scores * lying_along(weight_, dim_, scores.dim()) : scores,
               dim_);
  }

  [[nodiscard]] const OptionalTensor& weight() const { return weight_; }

  /// Checks a target of class indices, and returns it as int64.
  [[nodiscard]] Tensor class_numbers(const Tensor& target) const {
    Shape expected = shape_;
    expected.erase(expected.begin() + dim_);
    if (target.shape() != expected) {
      fail(ErrorKind::Shape, "an input of {} needs class numbers of {}, not {}", shape_, expected,
           target.shape());
    }
    if (target.dtype() != DType::UInt8) check_dtype(target, DType::Int64, "class numbers");
    return to(target, DType::Int64);
  }

  /// The negative log-likelihood of class indices, in the dtype of `log_probabilities`.
  [[nodiscard]] Tensor loss(const Tensor& log_probabilities, const Tensor& target,
                            const NllLossOptions& options, double smoothing) const {
    const Tensor numbers = class_numbers(target);
    const Tensor counted = numbers != options.ignore_index;
    const Tensor classes = where(counted, numbers, 0);

    Tensor log_likelihoods =
        squeeze(gather(log_probabilities, dim_, unsqueeze(classes, dim_)), dim_);
    Tensor weights = counted;
    if (weight_.defined()) {
      weights = reshape(index_select(weight_, 0, flatten(classes)), classes.shape()) * counted;
      log_likelihoods = log_likelihoods * weights;
    }
    if (smoothing > 0)
      log_likelihoods = (1 - smoothing) * log_likelihoods +
                        smoothing / count_as_float() * total(log_probabilities);
    const Tensor losses = where(counted, -log_likelihoods, 0);
    return options.reduction == Reduction::Mean ? sum(losses) / sum(weights)
                                                : reduced(losses, options.reduction);
  }

 private:
  [[nodiscard]] int64_t count() const { return shape_[dim_]; }

  int64_t dim_;
  Shape shape_;
  Tensor weight_;
};

/// Computes what the fused backward kernel does, from ops that can be differentiated again.
Tensor composed_loss_gradient(const Tensor& grad, const Tensor& logits, const Tensor& targets,
                              const OptionalTensor& weight, const kernel::CrossEntropy& loss) {
  const Tensor counted = targets != loss.ignore_index;
  const Tensor weights =
      weight.defined() ? grad * gather(weight, 0, where(counted, targets, 0)) : grad;
  const Tensor chosen = unsqueeze(targets, 1) == positions_below(logits.size(1), logits);
  const Tensor wanted = to(chosen, grad.dtype()) * (1 - loss.smoothing) +
                        loss.smoothing / static_cast<double>(logits.size(1));
  return (softmax(widened(logits), 1) - wanted) * unsqueeze(where(counted, weights, 0), 1);
}

/// Fused log-softmax and NLL loss of contiguous logits, [rows, classes]. It saves no
/// log-probabilities, because backward recomputes them.
Tensor fused_loss(const Tensor& logits, const Tensor& targets, const OptionalTensor& weight,
                  kernel::CrossEntropy loss, Reduction reduction) {
  const bool averages = reduction == Reduction::Mean;
  const Tensor terms = allocate({averages ? 2 : 1, targets.numel()},
                                accumulator_dtype(logits.dtype()), logits.device());
  launch(loss, {terms[0], averages ? terms[1] : Tensor()}, {logits, targets, weight});
  const Tensor totals = averages ? sum(terms, 1) : Tensor();
  const Tensor divisor = averages ? totals[1] : Tensor();
  Tensor y = alias(averages ? totals[0] / divisor : reduced(terms[0], reduction));
  loss.backward = true;
  record(y, {logits}, save(logits, targets, weight, divisor),
         [loss](const Tensor& grad, const Tensor& logits, const Tensor& targets,
                const Tensor& weight, const Tensor& divisor) {
           if (is_recorded({grad, logits}))
             return composed_loss_gradient(divisor.defined() ? grad / divisor : grad, logits,
                                           targets, weight, loss);
           Tensor dlogits = allocate(logits.shape(), logits.dtype(), logits.device());
           launch(loss, {dlogits}, {logits, targets, weight, contiguous(grad), divisor});
           return dlogits;
         });
  return y;
}

}  // namespace

Tensor nll_loss(const Tensor& x, const Tensor& target, const NllLossOptions& options) {
  const Op op("nll_loss");
  WICK_AUTOCAST(nll_loss, x, target, options);
  return to(Classes(x, options.weight).loss(widened(x), target, options, 0), x.dtype());
}

Tensor cross_entropy(const Tensor& x, const Tensor& target, const CrossEntropyOptions& options) {
  const Op op("cross_entropy");
  WICK_AUTOCAST(cross_entropy, x, target, options);
  const double smoothing = options.label_smoothing;
  check_probability(smoothing, "label_smoothing");
  const Classes classes(x, options.weight);
  const bool plain_weight =
      !options.weight.defined() || (smoothing == 0 && !is_recorded({options.weight}));
  if (target.shape() != x.shape() && plain_weight && x.numel() > 0) {
    const Tensor numbers = classes.class_numbers(target);
    const Tensor rows =
        x.dim() == 2 ? x : reshape(movedim(x, classes.dim(), -1), {target.numel(), -1});
    const Tensor y = fused_loss(contiguous(rows), contiguous(flatten(numbers)), classes.weight(),
                                {options.ignore_index, smoothing}, options.reduction);
    return to(options.reduction == Reduction::None ? view(y, target.shape()) : y, x.dtype());
  }
  const Tensor log_probabilities = log_softmax(widened(x), classes.dim());
  if (target.shape() != x.shape()) {
    return to(classes.loss(log_probabilities, target, {{}, options.ignore_index, options.reduction},
                           smoothing),
              x.dtype());
  }
  check_floating(target, "a target in the input's shape holds probabilities, so it");
  if (options.ignore_index >= 0)
    fail(ErrorKind::Value, "ignore_index does not apply to probabilities");
  const Tensor wanted =
      smoothing > 0 ? target * (1 - smoothing) + smoothing / classes.count_as_float() : target;
  return to(reduced(-classes.total(log_probabilities * wanted), options.reduction),
            promote_types(x.dtype(), target.dtype()));
}

}  // namespace wick
