// The factors of one optimizer step, worked out in double and rounded once.
#pragma once

#include <cmath>

#include "kernel/host_device.hpp"
#include "kernel/kernels.hpp"

namespace wick::kernel {

template <class T>
struct SgdTerms {
  T lr;
  T momentum;
  T undamped;
  T weight_decay;
  T sign;
  bool nesterov;
};

template <class T>
struct AdamWTerms {
  T decay;
  T one_minus_beta1;
  T beta2;
  T one_minus_beta2;
  T inverse_correction2;
  T eps;
  T step_size;
};

/// In both, `count` is 1 at the first step.
template <class T>
WICK_HOST_DEVICE SgdTerms<T> terms_of(const SgdStep& step, const Rates& rates, int64_t count) {
  // The first gradient goes into the buffer undamped.
  return {T(rates.lr),          T(rates.momentum),         T(count > 1 ? 1 - step.dampening : 1),
          T(step.weight_decay), T(step.maximize ? -1 : 1), step.nesterov};
}

template <class T>
WICK_HOST_DEVICE AdamWTerms<T> terms_of(const AdamWStep& step, const Rates& rates, int64_t count) {
  const double correction1 = 1 - std::pow(rates.momentum, static_cast<double>(count));
  const double correction2 = std::sqrt(1 - std::pow(step.beta2, static_cast<double>(count)));
  return {T(1 - rates.lr * step.weight_decay),
          T(1 - rates.momentum),
          T(step.beta2),
          T(1 - step.beta2),
          T(1 / correction2),
          T(step.eps),
          T(rates.lr / correction1)};
}

}  // namespace wick::kernel
