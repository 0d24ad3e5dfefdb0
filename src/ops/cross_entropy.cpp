// The losses over classes.
#include "ops/loss.hpp"

namespace wick {
namespace {

/// Scores for each class, [C] or [N, C, ...], with an optional weight for each.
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
    weight_ = to(weight, accumulator_dtype(x.dtype()));
  }

  [[nodiscard]] int64_t dim() const { return dim_; }
  [[nodiscard]] double count_as_float() const { return static_cast<double>(count()); }

  /// The weighted sum over the classes.
  [[nodiscard]] Tensor total(const Tensor& scores) const {
    Shape along = Shape::filled(scores.dim(), 1);
    along[dim_] = count();
    return sum(weight_.defined() ? scores * reshape(weight_, along) : scores, dim_);
  }

  /// The loss for class numbers, in the dtype of `log_probabilities`.
  [[nodiscard]] Tensor loss(const Tensor& log_probabilities, const Tensor& target,
                            const NllLossOptions& options, double smoothing) const {
    Shape expected = shape_;
    expected.erase(expected.begin() + dim_);
    if (target.shape() != expected) {
      fail(ErrorKind::Shape, "an input of {} needs class numbers of {}, not {}", shape_, expected,
           target.shape());
    }
    if (target.dtype() != DType::UInt8) check_dtype(target, DType::Int64, "class numbers");
    const Tensor numbers = to(target, DType::Int64);
    const Tensor counted = numbers != options.ignore_index;
    const Tensor classes = where(counted, numbers, 0);

    Tensor gains = squeeze(gather(log_probabilities, dim_, unsqueeze(classes, dim_)), dim_);
    Tensor shares = counted;
    if (weight_.defined()) {
      shares = reshape(index_select(weight_, 0, flatten(classes)), expected) * counted;
      gains = gains * shares;
    }
    if (smoothing > 0)
      gains = (1 - smoothing) * gains + smoothing / count_as_float() * total(log_probabilities);
    const Tensor losses = where(counted, -gains, 0);
    return options.reduction == Reduction::Mean ? sum(losses) / sum(shares)
                                                : reduced(losses, options.reduction);
  }

 private:
  [[nodiscard]] int64_t count() const { return shape_[dim_]; }

  int64_t dim_;
  Shape shape_;
  Tensor weight_;
};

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
  if (!(smoothing >= 0 && smoothing <= 1))
    fail(ErrorKind::Value, "label_smoothing must be from 0 to 1, not {}", smoothing);
  const Classes classes(x, options.weight);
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
