// Roots, exponentials, logarithms, trigonometry and special functions.

WICK_FORMULA(Sqrt, Inexact, (T x), sqrt(x));
WICK_FORMULA(Rsqrt, Inexact, (T x), T(1) / sqrt(x));
WICK_FORMULA(Hypot, Float, (T a, T b), hypot(a, b));

WICK_FORMULA(Exp, Inexact, (T x), exp(x));
WICK_FORMULA(Expm1, Inexact, (T x), exp_minus_one(x));
WICK_FORMULA(ShiftedExp, Float, (T x, T shift), exp(x - shift));
WICK_FORMULA(Log, Inexact, (T x), log(x));
WICK_FORMULA(Log1p, Inexact, (T x), log_one_plus(x));
WICK_FORMULA(Xlogy, Float, (T x, T y), where(x == 0 && !is_nan(y), 0, (x * log(y))));
WICK_FORMULA(Xlog1py, Float, (T x, T y), where(x == 0 && !is_nan(y), 0, (x * log_one_plus(y))));
WICK_FORMULA(Entr, Float, (T x), where(x < 0, T(-INFINITY), where(x == 0, 0, (-x * log(x)))));
WICK_FORMULA(Logit, Float, (T x), log(x / (1 - x)));
WICK_FORMULA(LogitGrad, Float, (T grad, T x),
             where(x * (1 - x) >= 0, grad / (x * (1 - x)), T(NAN)));

struct Exp2 {
  template <Inexact T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    if constexpr (Complex<T>) {
      return exp(scaled(x, std::numbers::ln2));
    } else {
      return exp2(x);
    }
  }
};

struct Log2 {
  template <Inexact T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    if constexpr (Complex<T>) {
      return scaled(log(x), std::numbers::log2e);
    } else {
      return log2(x);
    }
  }
};

struct Log10 {
  template <Inexact T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    if constexpr (Complex<T>) {
      return scaled(log(x), std::numbers::log10e);
    } else {
      return log10(x);
    }
  }
};

struct LogAddExp {
  template <Inexact T>
  WICK_FORMULA_FUNCTION static T apply(T a, T b) {
    const auto rises = real_part(a) < real_part(b);
    const T high = where(rises, b, a);
    const T low = where(rises, a, b);
    // The difference of two equal infinities would be NaN.
    return where(real_part(low) == real_part(high) && is_inf(real_part(high)), high,
                 high + log_one_plus(exp(low - high)));
  }
};

struct LogAddExp2 {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T a, T b) {
    const T rest = scaled(log_one_plus(exp2(-abs(a - b))), std::numbers::log2e);
    return where(a == b && is_inf(a), a, larger(a, b) + rest);
  }
};

WICK_FORMULA(Sin, Inexact, (T x), sin(x));
WICK_FORMULA(SinGrad, Float, (T grad, T x), cos(x) * grad);
WICK_FORMULA(Cos, Inexact, (T x), cos(x));
WICK_FORMULA(CosGrad, Float, (T grad, T x), -sin(x) * grad);
WICK_FORMULA(Tan, Inexact, (T x), tan(x));
WICK_FORMULA(Sinc, Inexact, (T x),
             where(x == T(0), T(1),
                   sin(scaled(x, std::numbers::pi)) / scaled(x, std::numbers::pi)));
WICK_FORMULA(Asin, Inexact, (T x), asin(x));
WICK_FORMULA(Acos, Inexact, (T x), acos(x));
WICK_FORMULA(Atan, Inexact, (T x), atan(x));
WICK_FORMULA(Atan2, Float, (T y, T x), atan2(y, x));
WICK_FORMULA(Sinh, Inexact, (T x), sinh(x));
WICK_FORMULA(Cosh, Inexact, (T x), cosh(x));
WICK_FORMULA(Tanh, Inexact, (T x), tanh(x));
WICK_FORMULA(Asinh, Inexact, (T x), asinh(x));
WICK_FORMULA(Acosh, Inexact, (T x), acosh(x));
WICK_FORMULA(Atanh, Inexact, (T x), atanh(x));

WICK_FORMULA(Erf, Float, (T x), erf(x));
WICK_FORMULA(Erfc, Float, (T x), erfc(x));
WICK_FORMULA(Erfinv, Float, (T x), inverse_erf(x));
WICK_FORMULA(Lgamma, Float, (T x), log_gamma(x));
WICK_FORMULA(Polygamma, Float, (T x, T order), polygamma(x, order));
