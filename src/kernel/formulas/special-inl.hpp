// The normal distribution's functions, Bessel functions, and the relatives of the gamma function.

/// e^(factor * x^2), for a factor that is a power of 2. The exponential would magnify the rounding
/// error of the square, so that is taken out. By 40, the result is 0 or infinite.
template <Float T>
WICK_FORMULA_FUNCTION T exp_of_square(T x, double factor) {
  const T a = smaller(T(40), abs(x));
  const T square = a * a;
  return exp(scaled(square, factor)) * (1 + scaled(fma(a, a, -square), factor));
}

/// erfcx(a), for a >= 0.
template <Float T>
WICK_FORMULA_FUNCTION T positive_erfcx(T a) {
  return 1 / mul_add(a, fitted(1 - 6 / (a + 3), fits::erfcx()), T(1));
}

/// ndtr(-|x|) * e^(x^2 / 2).
template <Float T>
WICK_FORMULA_FUNCTION T scaled_normal_tail(T x) {
  return positive_erfcx(scaled(abs(x), kInverseSqrt2)) * T(0.5);
}

struct Erfcx {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    const T mirrored = positive_erfcx(abs(x));
    return where(x < 0, 2 * exp_of_square(x, 1) - mirrored, mirrored);
  }
};

struct Ndtr {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    const T tail = scaled_normal_tail(x) * exp_of_square(x, -0.5);
    return where(x < 0, tail, 1 - tail);
  }
};

struct LogNdtr {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    const T factor = scaled_normal_tail(x);
    return where(x < 0, log(factor) - T(0.5) * x * x,
                 log_one_plus(-factor * exp_of_square(x, -0.5)));
  }
};

struct Ndtri {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T p) {
    const T tail = smaller(p, 1 - p);
    const auto is_middle = tail > T(0.001);
    const T w = -log(where(is_middle, 4 * p * (1 - p), tail));
    const T root = sqrt(w);
    const T far = root * fitted(T(4.625) / sqrt(root) - T(1.875), fits::ndtri_tail());
    return where(is_middle, (2 * p - 1) * fitted(scaled(w, 1.0 / 3) - 1, fits::ndtri_middle()),
                 where(p < T(0.5), -far, far));
  }
};

/// The modified Bessel function of the first kind. If it is `Scaled`, it is divided by e^|x|.
template <int Order, bool Scaled>
struct ModifiedBessel {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    // An unscaled result has overflowed by 1000, and an infinite argument would give NaN.
    const T a = Scaled ? abs(x) : smaller(T(1000), abs(x));
    const T square = scaled(a * a, 1.0 / 64);
    const T inverse = 16 / a - 1;
    const T near =
        Order == 0 ? fitted(square, fits::small_i0()) : a * fitted(square, fits::small_i1());
    const T far =
        (Order == 0 ? fitted(inverse, fits::large_i0()) : fitted(inverse, fits::large_i1())) /
        sqrt(a);
    // e^a overflows before the result does, so it is applied in two halves.
    const T growth = exp(Scaled ? -a : a * T(0.5));
    const T y =
        Scaled ? where(a < 8, near * growth, far) : where(a < 8, near, far * growth * growth);
    return Order == 0 ? y : copysign(y, x);
  }
};

using BesselI0 = ModifiedBessel<0, false>;
using BesselI0e = ModifiedBessel<0, true>;
using BesselI1 = ModifiedBessel<1, false>;
using BesselI1e = ModifiedBessel<1, true>;

/// The Bessel function of the first kind. From 5 up it takes Hankel's form, whose shift of phase is
/// applied to the sine and the cosine, because subtracting it from a large x would round.
template <int Order>
struct Bessel {
  template <Float T>
  WICK_FORMULA_FUNCTION static T apply(T x) {
    const T a = abs(x);
    const T square = scaled(a * a, 0.08) - 1;
    const T inverse = 1 / a;
    const T t = 50 * inverse * inverse - 1;
    const T sum = (sin(a) + cos(a)) * sqrt(inverse);
    const T difference = (sin(a) - cos(a)) * sqrt(inverse);
    if constexpr (Order == 0) {
      const T far =
          fitted(t, fits::hankel_p0()) * sum - fitted(t, fits::hankel_q0()) * inverse * difference;
      return where(a < 5, 1 - a * a * fitted(square, fits::small_j0()), far);
    } else {
      const T far =
          fitted(t, fits::hankel_p1()) * difference + fitted(t, fits::hankel_q1()) * inverse * sum;
      return where(a < 5, x * fitted(square, fits::small_j1()), where(x < 0, -far, far));
    }
  }
};

using BesselJ0 = Bessel<0>;
using BesselJ1 = Bessel<1>;

// These loop or call libm, so they have no form for vectors.
WICK_FORMULA(Zeta, std::floating_point, (T s, T x), special::zeta(s, x));
WICK_FORMULA(Igamma, std::floating_point, (T a, T x),
             special::incomplete_gamma(a, x, special::Tail::Lower, special::kTolerance<T>));
WICK_FORMULA(Igammac, std::floating_point, (T a, T x),
             special::incomplete_gamma(a, x, special::Tail::Upper, special::kTolerance<T>));
WICK_FORMULA(GammaQuantileSlope, std::floating_point, (T a, T x),
             special::gamma_quantile_slope(a, x, special::kTolerance<T>));
WICK_FORMULA(Mantissa, std::floating_point, (T x), special::split_float(x).mantissa);
WICK_FORMULA(Exponent, std::floating_point, (T x), special::split_float(x).exponent);
WICK_FORMULA(Ldexp, std::floating_point, (T x, T exponent), special::shift_float(x, exponent));
