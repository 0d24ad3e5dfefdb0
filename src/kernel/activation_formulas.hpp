// The activation functions beyond ReLU, GELU, SiLU, sigmoid and tanh. formulas.hpp has those, and
// gives the rules for a formula.
#pragma once

#include "kernel/formulas.hpp"

namespace wick::kernel::formulas {

template <Float T>
WICK_HOST_DEVICE T softplus(T x) {
  return Maximum::apply(x, T(0)) + std::log1p(exp(-abs(x)));
}

WICK_FORMULA(Elu, Float, (T x, T alpha, T rate), x > 0 ? x : alpha * std::expm1(x * rate));
WICK_FORMULA(Selu, Float, (T x), T(kSeluScale) * Elu::apply(x, T(kSeluAlpha), T(1)));
WICK_FORMULA(HardShrink, Float, (T x, T limit), abs(x) <= limit ? T(0) : x);
WICK_FORMULA(SoftShrink, Float, (T x, T limit),
             abs(x) <= limit ? T(0) : x - std::copysign(limit, x));
WICK_FORMULA(HardSigmoid, Float, (T x), Clamp::apply(x + 3, T(0), T(6)) / 6);
WICK_FORMULA(HardSwish, Float, (T x), (x * Clamp::apply(x + 3, T(0), T(6))) / 6);
WICK_FORMULA(LogSigmoid, Float, (T x), -softplus(-x));
WICK_FORMULA(Mish, Float, (T x), (x * tanh(softplus(x))));
WICK_FORMULA(Softplus, Float, (T x, T beta, T threshold),
             (x * beta) > threshold ? x : softplus(x * beta) / beta);
WICK_FORMULA(Threshold, Real, (T x, T threshold, T value), x <= threshold ? value : x);

}  // namespace wick::kernel::formulas
