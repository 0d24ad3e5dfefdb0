// The losses that compare each element with its target.
#include "ops/loss.hpp"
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

/// Returns `x - target` in the accumulator dtype of `dtype`.
Tensor error_of(const Tensor& x, const Tensor& target, DType dtype) {
  check_shape(target, x.shape(), "the target, like the input,");
  return to(x, accumulator_dtype(dtype)) - to(target, accumulator_dtype(dtype));
}

Tensor weighted(const Tensor& losses, const OptionalTensor& weight, const char* name = "weight") {
  if (!weight.defined()) return losses;
  if (!broadcasts_to(weight.shape(), losses.shape()))
    fail(ErrorKind::Shape, "a {} of {} does not fit an input of {}", name, weight.shape(),
         losses.shape());
  return losses * weight;
}

Tensor weighted_and_reduced(const Tensor& losses, const LossOptions& options) {
  const auto& [reduction, weight] = options;
  if (!weight.defined()) return reduced(losses, reduction);
  check_shape(weight, losses.shape(), "the weight, like the input,");
  if (reduction != Reduction::Mean) return reduced(losses * weight, reduction);
  return sum(losses * weight) / sum(widened(weight));
}

Tensor huber(const Tensor& error, double delta) {
  const Tensor slope = clamp(error, -delta, delta);
  return slope * (error - 0.5 * slope);
}

/// The loss of each element. As in PyTorch, the logarithms and the gradient's divisor are clamped,
/// so that the loss and its gradient by `p` stay finite where `p` is 0 or 1.
Tensor binary_cross_entropies(const Tensor& p, const Tensor& target) {
  constexpr double kLeastLog = -100;
  constexpr double kLeastVariance = 1e-12;
  Tensor y;
  {
    const NoGrad no_grad;
    y = (target - 1) * clamp_min(log1p(-p), kLeastLog) - target * clamp_min(log(p), kLeastLog);
  }
  record(y, {p, target}, save(p, target),
         [](const Tensor& grad, const Needs& needs, const Tensor& p, const Tensor& target) {
           return Gradients{
               needs[0] ? grad * (p - target) / clamp_min((1 - p) * p, kLeastVariance) : Tensor(),
               needs[1] ? grad * -logit(p) : Tensor()};
         });
  return y;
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
  const DType dtype = floating_result(x, target);
  return to(weighted_and_reduced(square(error_of(x, target, dtype)), options), dtype);
}

Tensor l1_loss(const Tensor& x, const Tensor& target, const LossOptions& options) {
  const Op op("l1_loss");
  WICK_AUTOCAST(l1_loss, x, target, options);
  const DType given = result_type({x, target});
  const DType dtype = is_complex(given) ? given : floating_result(x, target);
  return to(weighted_and_reduced(abs(error_of(x, target, dtype)), options), real_dtype(dtype));
}

Tensor smooth_l1_loss(const Tensor& x, const Tensor& target, const SmoothL1LossOptions& options) {
  const Op op("smooth_l1_loss");
  WICK_AUTOCAST(smooth_l1_loss, x, target, options);
  const auto [reduction, beta] = options;
  if (!(beta >= 0)) fail(ErrorKind::Value, "beta cannot be negative, as {} is", beta);
  const DType dtype = floating_result(x, target);
  const Tensor error = error_of(x, target, dtype);
  return to(reduced(beta == 0 ? abs(error) : huber(error, beta) / beta, reduction), dtype);
}

Tensor huber_loss(const Tensor& x, const Tensor& target, const HuberLossOptions& options) {
  const Op op("huber_loss");
  WICK_AUTOCAST(huber_loss, x, target, options);
  const auto& [reduction, delta, weight] = options;
  if (!(delta > 0)) fail(ErrorKind::Value, "delta must be positive, not {}", delta);
  if (weight.defined()) check_shape(weight, x.shape(), "the weight, like the input,");
  const DType dtype = floating_result(x, target);
  return to(reduced(weighted(huber(error_of(x, target, dtype), delta), weight), reduction), dtype);
}

Tensor binary_cross_entropy(const Tensor& x, const Tensor& target,
                            const BinaryCrossEntropyOptions& options) {
  const Op op("binary_cross_entropy");
  WICK_AUTOCAST(binary_cross_entropy, x, target, options);
  check_shape(target, x.shape(), "the target, like the input,");
  check_floating(x, "the input");
  check_dtype(target, x.dtype(), "the target, like the input,");
  require_all(is_probability(x), "the input must be from 0 to 1");
  require_all(is_probability(target), "the target must be from 0 to 1");
  const Tensor losses = binary_cross_entropies(widened(x), widened(target));
  return to(reduced(weighted(losses, options.weight), options.reduction), x.dtype());
}

Tensor binary_cross_entropy_with_logits(const Tensor& x, const Tensor& target,
                                        const BinaryCrossEntropyWithLogitsOptions& options) {
  const Op op("binary_cross_entropy_with_logits");
  WICK_AUTOCAST(binary_cross_entropy_with_logits, x, target, options);
  check_shape(target, x.shape(), "the target, like the input,");
  const DType dtype = floating_result(x, target);
  const Tensor logits = to(x, accumulator_dtype(dtype));
  const Tensor positive = to(target, logits.dtype());
  const Tensor negative = 1 - positive;
  // log(1 - sigmoid(x)) is log_sigmoid(x) - x.
  Tensor logs = log_sigmoid(logits);
  if (options.pos_weight.defined())
    logs = logs * (negative + weighted(positive, options.pos_weight, "pos_weight"));
  return to(reduced(weighted(negative * logits - logs, options.weight), options.reduction), dtype);
}

Tensor kl_div(const Tensor& x, const Tensor& target, const KlDivOptions& options) {
  const Op op("kl_div");
  WICK_AUTOCAST(kl_div, x, target, options);
  check_floating(x, "the input");
  check_floating(target, "the target");
  const Tensor logs = widened(x);
  const Tensor wanted = widened(target);
  const Tensor losses =
      options.log_target ? exp(wanted) * (wanted - logs) : xlogy(wanted, wanted) - wanted * logs;
  return to(options.reduction == Reduction::BatchMean ? sum(losses) / (x.dim() == 0 ? 1 : x.size(0))
                                                      : reduced(losses, options.reduction),
            result_type({x, target}));
}

Tensor poisson_nll_loss(const Tensor& x, const Tensor& target,
                        const PoissonNllLossOptions& options) {
  const Op op("poisson_nll_loss");
  WICK_AUTOCAST(poisson_nll_loss, x, target, options);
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
  Tensor losses = 0.5 * (log(variance) + square(to(x, wide) - to(target, wide)) / variance);
  if (options.full) losses = losses + 0.5 * std::log(kTwoPi);
  return to(reduced(losses, options.reduction), result_type({x, target, var}));
}

}  // namespace wick
