// The updates of the composed optimizers. composed.cpp keeps their state.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/op.hpp"
#include "optim/composed_rule.hpp"
#include "optim/groups.hpp"

namespace wick::optim {
namespace {

using detail::ComposedRule;
using detail::like_the_parameter;
using RuleStep = ComposedRule::Step;
constexpr auto kOnlyReal = ComposedRule::Complex::Refused;

/// Returns the gradient with the L2 penalty's added.
Tensor penalised_gradient(const RuleStep& step) {
  const double decay = *step.options.weight_decay;
  return decay == 0 ? step.grad : add(step.grad, step.parameter, {.alpha = decay});
}

/// Applies decoupled weight decay.
void shrink_parameter(const RuleStep& step) {
  const double decay = *step.options.weight_decay;
  if (decay != 0) mul_(step.parameter, 1 - *step.options.lr * decay);
}

void average_squares(const Tensor& average, const Tensor& x, double decay) {
  addcmul_(mul_(average, decay), x, x, {.value = 1 - decay});
}

/// The total weight of the terms of a moving average that started at 0.
double bias_correction(const RuleStep& step, double beta) {
  return 1 - std::pow(beta, static_cast<double>(step.count));
}

/// Liu et al., "On the Variance of the Adaptive Learning Rate and Beyond".
void radam_update(const RuleStep& step) {
  const auto [beta1, beta2] = *step.options.betas;
  const bool is_decoupled = *step.options.decoupled_weight_decay;
  if (is_decoupled) shrink_parameter(step);
  const Tensor grad = is_decoupled ? step.grad : penalised_gradient(step);
  const Tensor average = lerp_(step.buffers[0], grad, 1 - beta1);
  average_squares(step.buffers[1], grad, beta2);
  const double rate = *step.options.lr / bias_correction(step, beta1);
  const double correction = bias_correction(step, beta2);
  // These are the lengths of the simple moving averages that the average of squares resembles, in
  // the limit and now. Up to a length of 5 its variance is too large to divide by it.
  const double limit = 2 / (1 - beta2) - 1;
  const double length = limit - 2 * static_cast<double>(step.count) * (1 - correction) / correction;
  if (length <= 5) {
    add_(step.parameter, average, {.alpha = -rate});
    return;
  }
  const double rectifier =
      std::sqrt((length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length));
  addcdiv_(step.parameter, average, add_(sqrt(step.buffers[1]), *step.options.eps),
           {.value = -rate * rectifier * std::sqrt(correction)});
}

void adamax_update(const RuleStep& step) {
  const auto [beta1, beta2] = *step.options.betas;
  const Tensor grad = penalised_gradient(step);
  const Tensor average = lerp_(step.buffers[0], grad, 1 - beta1);
  const Tensor& largest = step.buffers[1];
  copy_(largest, maximum(mul_(largest, beta2), add_(abs(grad), *step.options.eps)));
  addcdiv_(step.parameter, average, largest,
           {.value = -*step.options.lr / bias_correction(step, beta1)});
}

void adadelta_update(const RuleStep& step) {
  const double rho = *step.options.rho;
  const double eps = *step.options.eps;
  const Tensor grad = penalised_gradient(step);
  average_squares(step.buffers[0], grad, rho);
  const Tensor delta = mul_(div_(sqrt_(step.buffers[1] + eps), sqrt_(step.buffers[0] + eps)), grad);
  average_squares(step.buffers[1], delta, rho);
  add_(step.parameter, delta, {.alpha = -*step.options.lr});
}

std::vector<ComposedRule::Buffer> adafactor_buffers(const Shape& parameter) {
  const std::size_t rank = parameter.size();
  if (rank < 2) return {{"variance", parameter}};
  Shape rows = parameter;
  Shape columns = parameter;
  rows[rank - 1] = 1;
  columns[rank - 2] = 1;
  return {{"row_var", rows}, {"col_var", columns}};
}

Tensor root_mean_square(const Tensor& x) {
  return vector_norm(x) / std::sqrt(static_cast<double>(x.numel()));
}

/// Shazeer and Stern, "Adafactor: Adaptive Learning Rates with Sublinear Memory Cost".
void adafactor_update(const RuleStep& step) {
  const auto& [parameter, grad, buffers, count, options] = step;
  const double epsilon = parameter.dtype() == DType::Float64
                             ? std::numeric_limits<double>::epsilon()
                             : double{std::numeric_limits<float>::epsilon()};
  const double least = std::isnan(*options.eps1) ? epsilon : *options.eps1;
  const double weight = std::pow(static_cast<double>(count), *options.beta2_decay);
  const double rate = std::min(*options.lr, 1 / std::sqrt(static_cast<double>(count)));
  const Tensor size = clamp_min(root_mean_square(parameter), *options.eps2);
  shrink_parameter(step);
  Tensor variance;
  if (grad.dim() < 2) {
    variance = lerp_(buffers[0], square(grad), weight);
  } else {
    const Tensor squares = square(grad);
    const Tensor rows = lerp_(buffers[0], mean(squares, -1, true), weight);
    const Tensor columns = lerp_(buffers[1], mean(squares, -2, true), weight);
    variance = div_(rows * columns, clamp_min(mean(rows, -2, true), least));
  }
  const Tensor change = mul_(rsqrt_(clamp_min(variance, least * least)), grad);
  const Tensor excess = clamp_min(root_mean_square(change) / *options.d, 1);
  addcmul_(parameter, change, size / excess, {.value = -rate});
}

/// Moves all singular values near to 1, by a quintic Newton-Schulz iteration.
Tensor orthogonalised(const Tensor& matrix, const ParamGroupOptions& options) {
  // The Gram matrix of a wide matrix is the smaller one.
  if (matrix.size(0) > matrix.size(1)) return mT(orthogonalised(mT(matrix), options));
  const auto [linear, cubic, quintic] = *options.ns_coefficients;
  Tensor x = to(matrix, DType::BFloat16);
  x = x / clamp_min(vector_norm(x), *options.eps);
  for (int64_t i = 0; i < *options.ns_steps; ++i) {
    const Tensor gram = mm(x, mT(x));
    x = addmm(x, addmm(gram, gram, gram, {.beta = cubic, .alpha = quintic}), x, {.beta = linear});
  }
  return x;
}

double muon_rate_factor(AdjustLR adjustment, const Shape& shape) {
  const auto rows = static_cast<double>(shape[0]);
  const auto columns = static_cast<double>(shape[1]);
  if (adjustment == AdjustLR::MatchRmsAdamw) return 0.2 * std::sqrt(std::max(rows, columns));
  const double ratio = rows / columns;
  return std::sqrt(adjustment == AdjustLR::Original ? std::max(ratio, 1.0) : ratio);
}

void muon_update(const RuleStep& step) {
  const auto& [parameter, grad, buffers, count, options] = step;
  const Tensor momentum = lerp_(buffers[0], grad, 1 - *options.momentum);
  const Tensor change = orthogonalised(
      *options.nesterov ? lerp(grad, momentum, *options.momentum) : momentum, options);
  shrink_parameter(step);
  add_(parameter, change,
       {.alpha = -*options.lr * muon_rate_factor(*options.adjust_lr_fn, parameter.shape())});
}

/// Unlike Adam, it adds `eps` before the bias correction, as PyTorch does.
void sparse_adam_update(const RuleStep& step) {
  const auto [beta1, beta2] = *step.options.betas;
  const Tensor average = lerp_(step.buffers[0], step.grad, 1 - beta1);
  average_squares(step.buffers[1], step.grad, beta2);
  const double rate =
      *step.options.lr * std::sqrt(bias_correction(step, beta2)) / bias_correction(step, beta1);
  addcdiv_(step.parameter, average, add_(sqrt(step.buffers[1]), *step.options.eps),
           {.value = -rate});
}

/// A group marks an `eps1` that was left out as NaN, so a user's own must not be NaN.
double eps1_for_group(std::optional<double> eps1) {
  const Op op("Adafactor");
  if (eps1) check_range("eps1", *eps1);
  return eps1.value_or(std::numeric_limits<double>::quiet_NaN());
}

}  // namespace

RAdam::RAdam(std::vector<Tensor> parameters, const RAdamOptions& options)
    : ComposedOptimizer({"RAdam", like_the_parameter({"exp_avg", "exp_avg_sq"}), radam_update},
                        std::move(parameters),
                        {.lr = options.lr,
                         .betas = options.betas,
                         .eps = options.eps,
                         .weight_decay = options.weight_decay,
                         .maximize = options.maximize,
                         .decoupled_weight_decay = options.decoupled_weight_decay}) {}

Adamax::Adamax(std::vector<Tensor> parameters, const AdamaxOptions& options)
    : ComposedOptimizer({"Adamax", like_the_parameter({"exp_avg", "exp_inf"}), adamax_update},
                        std::move(parameters),
                        {.lr = options.lr,
                         .betas = options.betas,
                         .eps = options.eps,
                         .weight_decay = options.weight_decay,
                         .maximize = options.maximize}) {}

Adadelta::Adadelta(std::vector<Tensor> parameters, const AdadeltaOptions& options)
    : ComposedOptimizer(
          {"Adadelta", like_the_parameter({"square_avg", "acc_delta"}), adadelta_update},
          std::move(parameters),
          {.lr = options.lr,
           .eps = options.eps,
           .weight_decay = options.weight_decay,
           .maximize = options.maximize,
           .rho = options.rho}) {}

Adafactor::Adafactor(std::vector<Tensor> parameters, const AdafactorOptions& options)
    : ComposedOptimizer({"Adafactor", adafactor_buffers, adafactor_update, kOnlyReal},
                        std::move(parameters),
                        {.lr = options.lr,
                         .weight_decay = options.weight_decay,
                         .maximize = options.maximize,
                         .beta2_decay = options.beta2_decay,
                         .eps1 = eps1_for_group(options.eps1),
                         .eps2 = options.eps2,
                         .d = options.d}) {}

Muon::Muon(std::vector<Tensor> parameters, const MuonOptions& options)
    : ComposedOptimizer({.name = "Muon",
                         .buffers = like_the_parameter({"momentum_buffer"}),
                         .update = muon_update,
                         .complex = kOnlyReal,
                         .needs_matrices = true},
                        std::move(parameters),
                        {.lr = options.lr,
                         .momentum = options.momentum,
                         .eps = options.eps,
                         .weight_decay = options.weight_decay,
                         .nesterov = options.nesterov,
                         .ns_coefficients = options.ns_coefficients,
                         .ns_steps = options.ns_steps,
                         .adjust_lr_fn = options.adjust_lr_fn}) {}

SparseAdam::SparseAdam(std::vector<Tensor> parameters, const SparseAdamOptions& options)
    : ComposedOptimizer({.name = "SparseAdam",
                         .buffers = like_the_parameter({"exp_avg", "exp_avg_sq"}),
                         .update = sparse_adam_update,
                         .complex = kOnlyReal,
                         .is_sparse = true},
                        std::move(parameters),
                        {.lr = options.lr,
                         .betas = options.betas,
                         .eps = options.eps,
                         .maximize = options.maximize}) {
  const Op op("SparseAdam");
  if (options.lr == 0 || options.eps == 0) {
    fail(ErrorKind::Value, "lr and eps must be positive, but they are {} and {}", options.lr,
         options.eps);
  }
}

}  // namespace wick::optim
