// The losses that compare each element with its target.
#include "ops/loss.hpp"
#include "ops/reduction.hpp"
#include "ops/require.hpp"

#include <cmath>
#include <numbers>

namespace wick {
namespace {

constexpr double kTwoPi = 2 * std::numbers::pi;

DType floating_result(const Tensor& x, const Tensor& target) {
  const DType dtype = result_type({x, target});
  if (!is_floating_point(dtype))
    fail(ErrorKind::DType, "the input or the target must be floating, but they give {}", dtype);
  return dtype;
}

/// A loss's derivative by one of its two inputs, in ops that can be differentiated again.
using LossSlope = Tensor (*)(const Tensor& x, const Tensor& target, double setting);

/// A loss of each element that has formulas for its value and for its gradient by `x`. The slopes
/// serve higher orders, and a target that needs a gradient.
struct PointwiseLoss {
  Differentiable formulas;
  LossSlope by_input;
  /// If this is null, the loss depends on `x - target` alone.
  LossSlope by_target = nullptr;
  /// The formulas' last input, if they take a number.
  std::optional<double> setting = {};
  bool slope_reads_input = true;

  /// Computes in the accumulator dtype of `dtype`. The value and the gradient take one pass each.
  Tensor operator()(const Tensor& input, const Tensor& wanted, DType dtype,
                    Reduction reduction) const {
    const Shape shape = broadcast_shapes(input.shape(), wanted.shape());
    const Tensor wide = to(input, accumulator_dtype(dtype));
    Tensor x = wide.shape() == shape
                   ? wide
                   : expand(wide.dim() == 0 ? to(wide, wanted.device()) : wide, shape);
    Tensor target = to(wanted, x.dtype());
    // The less is saved, the more the caller may overwrite before the backward pass.
    if (by_target == nullptr && is_recorded({x, target})) {
      x = x - target;
      target = setting_for(x, 0);
    }
    const Tensor kept = slope_reads_input || is_recorded({target}) ? x : expand_as(target, x);
    const bool averages = reduction == Reduction::Mean;
    const bool sums = averages || reduction == Reduction::Sum;
    const Summands terms{formulas.value, x, target, setting ? setting_for(x, *setting) : Tensor()};
    Tensor y = sums ? sum_of_terms(terms, {}, false, averages) : stored_terms(terms);
    record(y, {x, target}, save(kept, target),
           [loss = *this, averages](const Tensor& grad, const Needs& needs, const Tensor& x,
                                    const Tensor& target) {
             return loss.gradients(averages ? grad / x.numel() : grad, needs, x, target);
           });
    return sums ? y : reduced(y, reduction);
  }

  [[nodiscard]] Gradients gradients(const Tensor& grad, const Needs& needs, const Tensor& x,
                                    const Tensor& target) const {
    Gradients grads(2);
    if (is_recorded({grad, x, target})) {
      grads[0] = expand_as(grad * by_input(x, target, setting.value_or(0)), x);
    } else if (setting) {
      grads[0] = map(kNoTensor, formulas.gradient, {grad, x, target, setting_for(x, *setting)});
    } else {
      grads[0] = map(kNoTensor, formulas.gradient, {grad, x, target});
    }
    if (needs[1]) grads[1] = grad * by_target(x, target, setting.value_or(0));
    return grads;
  }
};

#define WICK_SLOPE(expression)                                                \
  []([[maybe_unused]] const Tensor& x, [[maybe_unused]] const Tensor& target, \
     [[maybe_unused]] double setting) { return expression; }

constexpr PointwiseLoss kSquaredError{{Formula::SquaredError, Formula::SquaredErrorGrad},
                                      WICK_SLOPE(2 * (x - target))};
constexpr PointwiseLoss kAbsoluteError{{Formula::AbsoluteError, Formula::AbsoluteErrorGrad},
                                       WICK_SLOPE(sign(x - target))};
constexpr PointwiseLoss kBinaryCrossEntropy{
    {Formula::BinaryCrossEntropy, Formula::BinaryCrossEntropyGrad},
    WICK_SLOPE((x - target) / clamp_min((1 - x) * x, kernel::kLeastBernoulliVariance)),
    WICK_SLOPE(-logit(x))};
constexpr PointwiseLoss kLogitCrossEntropy{
    {Formula::LogitCrossEntropy, Formula::LogitCrossEntropyGrad},
    WICK_SLOPE(sigmoid(x) - target),
    WICK_SLOPE(-x)};
// The quotient is 1, except that like PyTorch's gradient it is NaN for a target of 0.
constexpr PointwiseLoss kKlDivergence{
    .formulas = {Formula::KlDivergence, Formula::KlDivergenceGrad},
    .by_input = WICK_SLOPE(-target),
    .by_target = WICK_SLOPE(log(target) + target / target - x),
    .slope_reads_input = false};
constexpr PointwiseLoss kPoissonNll{
    {Formula::PoissonNll, Formula::PoissonNllGrad}, WICK_SLOPE(exp(x) - target), WICK_SLOPE(-x)};
constexpr PointwiseLoss kGaussianNll{{Formula::GaussianNll, Formula::GaussianNllGrad},
                                     WICK_SLOPE(x / target),
                                     WICK_SLOPE(0.5 * (reciprocal(target) - square(x / target)))};

PointwiseLoss huber(double delta) {
  return {{Formula::Huber, Formula::HuberGrad},
          WICK_SLOPE(clamp(x - target, -setting, setting)),
          nullptr,
          delta};
}

#undef WICK_SLOPE

void check_target_shape(const Tensor& x, const Tensor& target) {
  check_shape(target, x.shape(), "the target, like the input,");
}

Tensor weighted(const Tensor& losses, const OptionalTensor& weight, const char* name = "weight") {
  if (!weight.defined()) return losses;
  if (!broadcasts_to(weight.shape(), losses.shape()))
    fail(ErrorKind::Shape, "a {} of {} does not fit an input of {}", name, weight.shape(),
         losses.shape());
  return losses * weight;
}

/// The loss with a weight for each element, which does not change the divisor of a mean.
Tensor weighted_loss(const PointwiseLoss& loss, const Tensor& x, const Tensor& target,
                     const OptionalTensor& weight, Reduction reduction) {
  const DType dtype = floating_result(x, target);
  return to(weight.defined()
                ? reduced(weighted(loss(x, target, dtype, Reduction::None), weight), reduction)
                : loss(x, target, dtype, reduction),
            dtype);
}

/// Here a mean is divided by the sum of the weights.
Tensor weighted_average_loss(const PointwiseLoss& loss, const Tensor& x, const Tensor& target,
                             const LossOptions& options) {
  const auto& [reduction, weight] = options;
  if (weight.defined()) check_shape(weight, x.shape(), "the weight, like the input,");
  if (!weight.defined() || reduction != Reduction::Mean)
    return weighted_loss(loss, x, target, weight, reduction);
  const DType dtype = floating_result(x, target);
  return to(sum(loss(x, target, dtype, Reduction::None) * weight) / sum(widened(weight)), dtype);
}

/// Checks the variances, and shapes them to broadcast to `x`.
Tensor variances_for(const Tensor& x, const Tensor& var) {
  if (x.dim() > 0 && var.shape() == Sizes(x.shape()).first(x.dim() - 1)) return unsqueeze(var, -1);
  int64_t shared = 0;
  for (int64_t dim = 0; var.dim() == x.dim() && dim < x.dim(); ++dim)
    shared += var.size(dim) != x.size(dim) ? 1 : 0;
  if (var.dim() != x.dim() || shared > 1 || !broadcasts_to(var.shape(), x.shape())) {
    fail(ErrorKind::Shape,
         "a variance of {} does not fit an input of {}: one size may be 1, or the last left out",
         var.shape(), x.shape());
  }
  return var;
}

}  // namespace

Tensor reduced(const Tensor& losses, Reduction reduction) {
  switch (reduction) {
    case Reduction::None: return losses;
    case Reduction::Mean: return mean(losses);
    case Reduction::Sum: return sum(losses);
    case Reduction::BatchMean: fail(ErrorKind::Value, "only kl_div takes the reduction BatchMean");
  }
  fail(ErrorKind::Value, "{} is not the code of a reduction", static_cast<int>(reduction));
}

Tensor mse_loss(const Tensor& x, const Tensor& target, const LossOptions& options) {
  const Op op("mse_loss");
  WICK_AUTOCAST(mse_loss, x, target, options);
  check_target_shape(x, target);
  return weighted_average_loss(kSquaredError, x, target, options);
}

Tensor l1_loss(const Tensor& x, const Tensor& target, const LossOptions& options) {
  const Op op("l1_loss");
  WICK_AUTOCAST(l1_loss, x, target, options);
  check_target_shape(x, target);
  const DType dtype = result_type({x, target});
  if (!is_complex(dtype)) return weighted_average_loss(kAbsoluteError, x, target, options);
  const Tensor sizes = abs(to(x, accumulator_dtype(dtype)) - to(target, accumulator_dtype(dtype)));
  return to(weighted_average_loss(kAbsoluteError, sizes, zeros_like(sizes), options),
            real_dtype(dtype));
}

Tensor smooth_l1_loss(const Tensor& x, const Tensor& target, const SmoothL1LossOptions& options) {
  const Op op("smooth_l1_loss");
  WICK_AUTOCAST(smooth_l1_loss, x, target, options);
  const auto [reduction, beta] = options;
  if (!(beta >= 0)) fail(ErrorKind::Value, "beta cannot be negative, as {} is", beta);
  const DType dtype = floating_result(x, target);
  check_target_shape(x, target);
  return to(beta == 0 ? kAbsoluteError(x, target, dtype, reduction)
                      : huber(beta)(x, target, dtype, reduction) / beta,
            dtype);
}

Tensor huber_loss(const Tensor& x, const Tensor& target, const HuberLossOptions& options) {
  const Op op("huber_loss");
  WICK_AUTOCAST(huber_loss, x, target, options);
  const auto& [reduction, delta, weight] = options;
  if (!(delta > 0)) fail(ErrorKind::Value, "delta must be positive, not {}", delta);
  if (weight.defined()) check_shape(weight, x.shape(), "the weight, like the input,");
  check_target_shape(x, target);
  return weighted_loss(huber(delta), x, target, weight, reduction);
}

Tensor binary_cross_entropy(const Tensor& x, const Tensor& target,
                            const BinaryCrossEntropyOptions& options) {
  const Op op("binary_cross_entropy");
  WICK_AUTOCAST(binary_cross_entropy, x, target, options);
  check_target_shape(x, target);
  check_floating(x, "the input");
  check_dtype(target, x.dtype(), "the target, like the input,");
  require_all(is_probability(x), "the input must be from 0 to 1");
  require_all(is_probability(target), "the target must be from 0 to 1");
  return weighted_loss(kBinaryCrossEntropy, x, target, options.weight, options.reduction);
}

Tensor binary_cross_entropy_with_logits(const Tensor& x, const Tensor& target,
                                        const BinaryCrossEntropyWithLogitsOptions& options) {
  const Op op("binary_cross_entropy_with_logits");
  WICK_AUTOCAST(binary_cross_entropy_with_logits, x, target, options);
  check_target_shape(x, target);
  if (!options.pos_weight.defined())
    return weighted_loss(kLogitCrossEntropy, x, target, options.weight, options.reduction);
  const DType dtype = floating_result(x, target);
  const Tensor logits = to(x, accumulator_dtype(dtype));
  const Tensor positive = to(target, logits.dtype());
  const Tensor negative = 1 - positive;
  // log(1 - sigmoid(x)) is log_sigmoid(x) - x.
  const Tensor logs =
      log_sigmoid(logits) * (negative + weighted(positive, options.pos_weight, "pos_weight"));
  return to(reduced(weighted(negative * logits - logs, options.weight), options.reduction), dtype);
}

Tensor kl_div(const Tensor& x, const Tensor& target, const KlDivOptions& options) {
  const Op op("kl_div");
  WICK_AUTOCAST(kl_div, x, target, options);
  check_floating(x, "the input");
  check_floating(target, "the target");
  const DType dtype = result_type({x, target});
  const bool by_sample = options.reduction == Reduction::BatchMean;
  const Reduction reduction = by_sample ? Reduction::Sum : options.reduction;
  const Tensor wanted = widened(target);
  const Tensor y = options.log_target ? reduced(exp(wanted) * (wanted - widened(x)), reduction)
                                      : kKlDivergence(x, wanted, dtype, reduction);
  return to(by_sample && x.dim() > 0 ? y / x.size(0) : y, dtype);
}

Tensor poisson_nll_loss(const Tensor& x, const Tensor& target,
                        const PoissonNllLossOptions& options) {
  const Op op("poisson_nll_loss");
  WICK_AUTOCAST(poisson_nll_loss, x, target, options);
  if (const DType dtype = result_type({x, target});
      options.log_input && !options.full && is_floating_point(dtype)) {
    // As in PyTorch, the input may be overwritten before the backward pass.
    return to(kPoissonNll(is_recorded({x}) ? clone(x) : x, target, dtype, options.reduction),
              dtype);
  }
  const Tensor rates = widened_if_half(x);
  const Tensor counts = widened_if_half(target);
  Tensor losses =
      options.log_input ? exp(rates) - counts * rates : rates - counts * log(rates + options.eps);
  if (options.full) {
    const Tensor few = counts <= 1;
    const Tensor many = where(few, 1, counts);
    losses = losses + where(few, 0, many * log(many) - many + 0.5 * log(kTwoPi * many));
  }
  return to(reduced(losses, options.reduction), at_least_float(result_type({x, target})));
}

Tensor gaussian_nll_loss(const Tensor& x, const Tensor& target, const Operand& var,
                         const GaussianNllLossOptions& options) {
  const Op op("gaussian_nll_loss");
  WICK_AUTOCAST(gaussian_nll_loss, x, target, var, options);
  const DType wide = accumulator_dtype(floating_result(x, target));
  const Tensor given =
      var.tensor() != nullptr ? variances_for(x, to(*var.tensor(), wide)) : as_tensor(var, wide);
  require_all(logical_not(given < 0), "a variance cannot be negative");
  const Tensor variance = guarded_below(given, options.eps);
  const Tensor error = to(x, wide) - to(target, wide);
  const Tensor y =
      options.full
          ? reduced(kGaussianNll(error, variance, wide, Reduction::None) + 0.5 * std::log(kTwoPi),
                    options.reduction)
          : kGaussianNll(error, variance, wide, options.reduction);
  return to(y, result_type({x, target, var}));
}

Tensor soft_margin_loss(const Tensor& x, const Tensor& target, const ReductionOptions& options) {
  const Op op("soft_margin_loss");
  WICK_AUTOCAST(soft_margin_loss, x, target, options);
  check_floating(x, "the input");
  const Tensor agreement = weighted(widened(x), to(target, accumulator_dtype(x.dtype())), "target");
  return to(-reduced(log_sigmoid(agreement), options.reduction), x.dtype());
}

Tensor multilabel_soft_margin_loss(const Tensor& x, const Tensor& target,
                                   const BinaryCrossEntropyOptions& options) {
  const Op op("multilabel_soft_margin_loss");
  WICK_AUTOCAST(multilabel_soft_margin_loss, x, target, options);
  check_target_shape(x, target);
  const DType dtype = floating_result(x, target);
  const Tensor losses =
      weighted(kLogitCrossEntropy(x, target, dtype, Reduction::None), options.weight);
  return to(reduced(mean(losses, -1), options.reduction), dtype);
}

}  // namespace wick
