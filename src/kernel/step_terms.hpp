// The factors of one optimizer step, worked out in double and rounded once.
#pragma once

#include <cmath>
#include <limits>

#include "kernel/host_device.hpp"
#include "kernel/kernels.hpp"

namespace wick::kernel {

/// The rules share one form, and each leaves alone the terms that it does not use.
template <class T>
struct StepTerms {
  T step_size;
  /// The gradient becomes sign * gradient + weight_decay * value.
  T sign;
  T weight_decay;
  /// Adam multiplies the value by it.
  T decay;
  T momentum;
  /// The share of a gradient that goes into the momentum's buffer.
  T gain;
  /// The squares become smoothing * squares + square_gain * gradient * gradient.
  T smoothing;
  T square_gain;
  /// Adam multiplies their root by it.
  T correction;
  T eps;
  /// NAdam moves by these multiples of the gradient and of its moving average.
  T grad_share = 0;
  T mean_share = 0;
  /// Momenta and squares below these become 0. Without a gradient they would decay into subnormal
  /// numbers and stay there, and some CPUs take a hundred cycles for each operation on those.
  T least_momentum = 0;
  T least_square = 0;
  Step::Rule rule;
  bool nesterov;
};

/// NAdam's momentum at a step, by Dozat's schedule.
WICK_HOST_DEVICE inline double nadam_momentum(const Step& step, double beta, double steps) {
  return beta * (1 - 0.5 * std::pow(0.96, steps * step.momentum_decay));
}

/// `count` is 1 at the first step. NAdam alone has a `momentum_product`, which this advances.
template <class T>
WICK_HOST_DEVICE StepTerms<T> terms_of(const Step& step, const Rates& rates, int64_t count,
                                       double* momentum_product) {
  StepTerms<T> terms{.step_size = T(rates.lr),
                     .sign = T(step.maximize ? -1 : 1),
                     .weight_decay = T(step.decoupled_weight_decay ? 0 : step.weight_decay),
                     .decay = T(step.decoupled_weight_decay ? 1 - rates.lr * step.weight_decay : 1),
                     .momentum = T(rates.momentum),
                     // SGD's first gradient goes into the buffer undamped.
                     .gain = T(count > 1 ? 1 - step.dampening : 1),
                     .smoothing = T(step.smoothing),
                     .square_gain = T(1 - step.smoothing),
                     .correction = T(1),
                     .eps = T(step.eps),
                     .rule = step.rule,
                     .nesterov = step.nesterov};
  // Both limits are far too small to move a parameter, unless eps is as small, and they shrink with
  // it. A momentum's is above the subnormals, so that dividing it by a spread cannot give one.
  constexpr double kLeastNormal = std::numeric_limits<T>::min();
  constexpr double kUlp = std::numeric_limits<T>::epsilon();
  const double negligible = step.rule == Step::Rule::Sgd ? 1 : step.eps * kUlp * kUlp;
  terms.least_momentum = T(std::fmin(kLeastNormal / kUlp, negligible));
  terms.least_square = T(std::fmin(kLeastNormal, step.eps * kUlp * step.eps * kUlp));
  const auto steps = static_cast<double>(count);
  if (step.rule == Step::Rule::Adam) {
    terms.step_size = T(rates.lr / (1 - std::pow(rates.momentum, steps)));
    terms.gain = T(1 - rates.momentum);
    terms.correction = T(1 / std::sqrt(1 - std::pow(step.smoothing, steps)));
  } else if (step.rule == Step::Rule::NAdam) {
    const double now = nadam_momentum(step, rates.momentum, steps);
    const double next = nadam_momentum(step, rates.momentum, steps + 1);
    *momentum_product *= now;
    terms.grad_share = T((1 - now) / (1 - *momentum_product));
    terms.mean_share = T(next / (1 - *momentum_product * next));
    terms.gain = T(1 - rates.momentum);
    terms.correction = T(1 / std::sqrt(1 - std::pow(step.smoothing, steps)));
  } else if (step.rule == Step::Rule::Adagrad) {
    // It is RMSprop with a sum in place of the average.
    terms.step_size = T(rates.lr / (1 + (steps - 1) * step.lr_decay));
    terms.smoothing = 1;
    terms.square_gain = 1;
  }
  return terms;
}

}  // namespace wick::kernel
