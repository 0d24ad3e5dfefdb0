// The losses that compare an element with its target, each followed by its gradient by that
// element.

WICK_FORMULA(SquaredError, Float, (T x, T target), Square::apply(x - target));
WICK_FORMULA(SquaredErrorGrad, Float, (T grad, T x, T target), 2 * (x - target) * grad);
WICK_FORMULA(AbsoluteError, Float, (T x, T target), abs(x - target));
WICK_FORMULA(AbsoluteErrorGrad, Float, (T grad, T x, T target), Sign::apply(x - target) * grad);

struct Huber {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x, T target, T delta) {
    const T size = abs(x - target);
    const T slope = where(size > delta, delta, size);
    return slope * mul_add(T(-0.5), slope, size);
  }
};

WICK_FORMULA(HuberGrad, Float, (T grad, T x, T target, T delta),
             Clamp::apply(x - target, -delta, delta) * grad);

// As in PyTorch, the logarithms and the gradient's divisor are clamped, so that both stay finite
// where `p` is 0 or 1.
WICK_FORMULA(BinaryCrossEntropy, Float, (T p, T target),
             (target - 1) * Maximum::apply(log_one_plus(-p), T(-100)) -
                 target * Maximum::apply(log(p), T(-100)));
WICK_FORMULA(BinaryCrossEntropyGrad, Float, (T grad, T p, T target),
             (p - target) * grad / Maximum::apply((1 - p) * p, T(kLeastBernoulliVariance)));

// This uses that log(1 - sigmoid(x)) is log(sigmoid(x)) - x.
WICK_FORMULA(LogitCrossEntropy, Float, (T x, T target), (1 - target) * x + softplus(-x));
WICK_FORMULA(LogitCrossEntropyGrad, Float, (T grad, T x, T target),
             (Sigmoid::apply(x) - target) * grad);

WICK_FORMULA(KlDivergence, Float, (T x, T target), Xlogy::apply(target, target) - target * x);
WICK_FORMULA(KlDivergenceGrad, Float, (T grad, T /*x*/, T target), (-target * grad));
WICK_FORMULA(PoissonNll, Float, (T x, T target), exp(x) - target * x);
WICK_FORMULA(PoissonNllGrad, Float, (T grad, T x, T target), (exp(x) - target) * grad);

// Here the variance stands in the target's place.
WICK_FORMULA(GaussianNll, Float, (T error, T variance),
             T(0.5) * (log(variance) + error * error / variance));
WICK_FORMULA(GaussianNllGrad, Float, (T grad, T error, T variance), error / variance * grad);
