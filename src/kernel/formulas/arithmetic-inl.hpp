// Arithmetic, rounding, comparisons and selection.

WICK_FORMULA(Neg, Number, (T x), -wrapping(x));
WICK_FORMULA(Abs, Number, (T x), magnitude(x));
WICK_FORMULA(Sign, Real, (T x), T(x > 0) - T(x < 0));
WICK_FORMULA(Sgn, Complex, (T x), x == T(0) ? T(0) : T(x.real() / abs(x), x.imag() / abs(x)));
WICK_FORMULA(SignBit, Float, (T x), signbit(x));
WICK_FORMULA(CopySign, Float, (T a, T b), copysign(a, b));
WICK_FORMULA(Conj, Number, (T x), conjugate(x));
WICK_FORMULA(Angle, Inexact, (T x), angle(x));

WICK_FORMULA(Add, Number, (T a, T b), wrapping(a) + wrapping(b));
WICK_FORMULA(AddScaled, Number, (T a, T b, T alpha), mul_add(alpha, b, a));
WICK_FORMULA(Sub, Number, (T a, T b), wrapping(a) - wrapping(b));
WICK_FORMULA(Mul, Number, (T a, T b), times(a, b));
WICK_FORMULA(ScaledProduct, Inexact, (T a, T b, T scale), times(a, times(scale, b)));
WICK_FORMULA(AddProduct, Number, (T x, T a, T b, T scale), mul_add(times(a, scale), b, x));
WICK_FORMULA(Div, Inexact, (T a, T b), quotient(a, b));
WICK_FORMULA(AddQuotient, Inexact, (T x, T a, T b, T scale), x + times(a, scale) / b);
WICK_FORMULA(Reciprocal, Inexact, (T x), T(1) / x);
WICK_FORMULA(Square, Number, (T x), times(x, x));
WICK_FORMULA(Cube, Number, (T x), times(times(x, x), x));
WICK_FORMULA(InverseSquare, Inexact, (T x), T(1) / times(x, x));
WICK_FORMULA(Pow, Number, (T base, T exponent), power(base, exponent));
// This interpolates from the nearer end, so that both ends are exact.
WICK_FORMULA(Lerp, Inexact, (T start, T end, T weight),
             where(abs(weight) < 0.5, start + weight * (end - start),
                   end - (end - start) * (T(1) - weight)));

WICK_FORMULA(Floor, Float, (T x), floor(x));
WICK_FORMULA(Ceil, Float, (T x), ceil(x));
WICK_FORMULA(Round, Float, (T x), nearbyint(x));
WICK_FORMULA(Trunc, Float, (T x), trunc(x));
WICK_FORMULA(Frac, Float, (T x), x - trunc(x));
WICK_FORMULA(NextAfter, Float, (T from, T to, T bits), next_after(from, to, bits));
WICK_FORMULA(TruncDivide, Real, (T a, T b), truncated_quotient(a, b));
WICK_FORMULA(Fmod, Real, (T a, T b), truncated_rest(a, b));

/// Whether rounding a quotient down differs from rounding it towards zero, which left `rest`.
template <Real T>
WICK_FORMULA_FUNCTION auto rounds_further(T rest, T divisor) {
  return rest != 0 && (rest < 0) != (divisor < 0);
}

struct Remainder {
  template <Real T>
  WICK_FORMULA_FUNCTION static T apply(T a, T b) {
    const T rest = truncated_rest(a, b);
    return where(rounds_further(rest, b), Add::apply(rest, b), rest);
  }
};

struct FloorDivide {
  template <Real T>
  WICK_FORMULA_FUNCTION static T apply(T a, T b) {
    const T rest = truncated_rest(a, b);
    if constexpr (Integer<T>) {
      return truncated_quotient(a, b) - T(rounds_further(rest, b));
    } else {
      // floor(a / b) would be off by one where the quotient rounds up to an integer.
      const T quotient = nearbyint((a - rest) / b) - T(rounds_further(rest, b));
      return where(b == 0, a / b, where(quotient == 0, copysign(T(0), a / b), quotient));
    }
  }
};

WICK_FORMULA(Eq, Number, (T a, T b), a == b);
WICK_FORMULA(Ne, Number, (T a, T b), a != b);
WICK_FORMULA(Lt, Real, (T a, T b), a < b);
WICK_FORMULA(Le, Real, (T a, T b), a <= b);
WICK_FORMULA(IsNan, Number, (T x), is_nan(x));
WICK_FORMULA(IsInf, Number, (T x), is_inf(x));
WICK_FORMULA(IsFinite, Number, (T x), !is_nan(x) && !is_inf(x));
WICK_FORMULA(IsProbability, Real, (T x), x >= 0 && x <= 1);

struct IsClose {
  template <Inexact T>
  WICK_FORMULA_FUNCTION static T apply(T a, T b, T rtol, T atol) {
    const auto error = abs(a - b);
    return T(a == b || (!is_inf(error) && error <= real_part(atol) + real_part(rtol) * abs(b)));
  }
};

WICK_FORMULA(Where, Number, (T condition, T a, T b), where(condition != T(0), a, b));
WICK_FORMULA(Maximum, Real, (T a, T b), where(is_nan(a), a, larger(a, b)));
WICK_FORMULA(Minimum, Real, (T a, T b), where(is_nan(a), a, smaller(a, b)));
WICK_FORMULA(Fmax, Real, (T a, T b), where(a > b || is_nan(b), a, b));
WICK_FORMULA(Fmin, Real, (T a, T b), where(a < b || is_nan(b), a, b));
WICK_FORMULA(Clamp, Real, (T x, T low, T high), Minimum::apply(Maximum::apply(x, low), high));
WICK_FORMULA(ClampGrad, Float, (T grad, T x, T low, T high), where(x >= low && x <= high, grad, 0));
WICK_FORMULA(Heaviside, Real, (T x, T at_zero), where(x == 0, at_zero, T(x > 0)));
WICK_FORMULA(NanToZero, Inexact, (T x), where(is_nan(x), T(0), x));
WICK_FORMULA(NanToNum, Float, (T x, T nan, T highest, T lowest),
             where(is_nan(x), nan, where(is_inf(x), where(x > 0, highest, lowest), x)));
