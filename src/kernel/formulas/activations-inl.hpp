// The activation functions. Each is followed by its gradient, which takes the result's gradient and
// then the activation's own arguments. Those of ReLU, sigmoid and tanh take its output instead.

WICK_FORMULA(Relu, Real, (T x), larger(T(0), x));
WICK_FORMULA(ReluGrad, Float, (T grad, T y), where(y <= 0, 0, grad));
WICK_FORMULA(Sigmoid, Inexact, (T x), T(1) / (T(1) + exp(-x)));
WICK_FORMULA(SigmoidGrad, Inexact, (T grad, T y), conjugate((T(1) - y) * y) * grad);
WICK_FORMULA(TanhGrad, Inexact, (T grad, T y), conjugate(mul_add(-y, y, T(1))) * grad);

WICK_FORMULA(LeakyRelu, Float, (T x, T slope), where(x > 0, x, (x * slope)));
WICK_FORMULA(LeakyReluGrad, Float, (T grad, T x, T slope), where(x > 0, grad, (grad * slope)));
WICK_FORMULA(LeakyReluSlopeGrad, Float, (T grad, T x), where(x > 0, 0, (grad * x)));
WICK_FORMULA(Threshold, Real, (T x, T threshold, T value), where(x <= threshold, value, x));
WICK_FORMULA(ThresholdGrad, Float, (T grad, T x, T threshold, T /*value*/),
             where(x <= threshold, 0, grad));
WICK_FORMULA(HardtanhGrad, Float, (T grad, T x, T low, T high),
             where(x > low && x < high, grad, 0));
WICK_FORMULA(Relu6, Real, (T x), where(x <= 0, 0, where(x > 6, 6, x)));
WICK_FORMULA(Relu6Grad, Float, (T grad, T x), HardtanhGrad::apply(grad, x, T(0), T(6)));
WICK_FORMULA(HardSigmoid, Float, (T x), Relu6::apply(x + 3) / 6);
WICK_FORMULA(HardSigmoidGrad, Float, (T grad, T x), where(abs(x) < 3, grad* T(1.0 / 6), 0));
WICK_FORMULA(HardSwish, Float, (T x), (x * Relu6::apply(x + 3)) / 6);
WICK_FORMULA(HardSwishGrad, Float, (T grad, T x),
             where(x <= -3, 0, where(x >= 3, grad, mul_add(x, T(1.0 / 3), T(0.5)) * grad)));
WICK_FORMULA(HardShrink, Float, (T x, T limit), where(abs(x) <= limit, 0, x));
WICK_FORMULA(SoftShrink, Float, (T x, T limit), where(abs(x) <= limit, 0, x - copysign(limit, x)));
WICK_FORMULA(ShrinkGrad, Float, (T grad, T x, T limit), where(abs(x) <= limit, 0, grad));
WICK_FORMULA(Softsign, Float, (T x), x / (abs(x) + 1));
WICK_FORMULA(SoftsignGrad, Float, (T grad, T x), grad / Square::apply(abs(x) + 1));

WICK_FORMULA(Gelu, Float, (T x), normal_cdf(x) * x);
WICK_FORMULA(GeluGrad, Float, (T grad, T x),
             mul_add(x* T(kNormalPeak), exp(T(-0.5) * x * x), normal_cdf(x)) * grad);

template <Float T>
WICK_FORMULA_FUNCTION T gelu_tanh_gate(T x) {
  return tanh(x * mul_add(x * x, T(kGeluScale * kGeluCubic), T(kGeluScale)));
}

WICK_FORMULA(GeluTanh, Float, (T x), T(0.5) * x * (1 + gelu_tanh_gate(x)));

struct GeluTanhGrad {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T grad, T x) {
    const T gate = gelu_tanh_gate(x);
    const T inner_slope = mul_add(x * x, T(3 * kGeluScale * kGeluCubic), T(kGeluScale));
    return grad * T(0.5) * mul_add(x * mul_add(-gate, gate, T(1)), inner_slope, 1 + gate);
  }
};

WICK_FORMULA(Silu, Inexact, (T x), x / (T(1) + exp(-x)));

struct SiluGrad {
  template <Inexact T>
  WICK_FORMULA_FUNCTION static T apply(T grad, T x) {
    const T gate = Sigmoid::apply(x);
    return grad * conjugate(gate) * conjugate(mul_add(x, T(1) - gate, T(1)));
  }
};

WICK_FORMULA(Glu, Float, (T x, T gate), x / (1 + exp(-gate)));
WICK_FORMULA(GluGateGrad, Float, (T grad, T x, T gate),
             SigmoidGrad::apply((grad * x), Sigmoid::apply(gate)));

WICK_FORMULA(Elu, Float, (T x, T alpha, T rate),
             where(x > 0, x, exp_minus_one((x * rate)) * alpha));
WICK_FORMULA(EluGrad, Float, (T grad, T x, T alpha, T rate),
             where(x > 0, grad, exp((x * rate)) * (alpha * rate) * grad));
WICK_FORMULA(Selu, Float, (T x), T(kSeluScale) * Elu::apply(x, T(kSeluAlpha), T(1)));
WICK_FORMULA(SeluGrad, Float, (T grad, T x),
             T(kSeluScale) * EluGrad::apply(grad, x, T(kSeluAlpha), T(1)));

template <Float T>
WICK_FORMULA_FUNCTION T softplus(T x) {
  return Relu::apply(x) + log_one_plus(exp(-abs(x)));
}

WICK_FORMULA(Softplus, Float, (T x, T beta, T threshold),
             where((x * beta) > threshold, x, softplus((x * beta)) / beta));
WICK_FORMULA(SoftplusGrad, Float, (T grad, T x, T beta, T threshold),
             where((x * beta) > threshold, grad, Glu::apply(grad, (x * beta))));
WICK_FORMULA(LogSigmoid, Float, (T x), 0 - softplus(-x));
WICK_FORMULA(LogSigmoidGrad, Float, (T grad, T x), Glu::apply(grad, -x));

/// e^x, with x cut off where tanh(softplus(x)) has become 1, so that its square cannot overflow.
template <Float T>
WICK_FORMULA_FUNCTION T mish_growth(T x) {
  return exp(where(x > 30, 30, x));
}

// With e = e^x and n = e * (e + 2), tanh(softplus(x)) is n / (n + 2).
struct Mish {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    const T e = mish_growth(x);
    const T n = e * (e + 2);
    return x * (n / (n + 2));
  }
};

struct MishGrad {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T grad, T x) {
    const T e = mish_growth(x);
    const T n = e * (e + 2);
    const T gate = n / (n + 2);
    return grad * mul_add(x * (e / (e + 1)), mul_add(-gate, gate, T(1)), gate);
  }
};
