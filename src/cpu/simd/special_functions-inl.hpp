// SIMD error functions and gamma functions. They need FMA.

#if defined(WICK_CPU_SIMD_SPECIAL_FUNCTIONS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_SPECIAL_FUNCTIONS_INL_HPP
#undef WICK_CPU_SIMD_SPECIAL_FUNCTIONS_INL_HPP
#else
#define WICK_CPU_SIMD_SPECIAL_FUNCTIONS_INL_HPP
#endif

#include "cpu/simd/exponential-inl.hpp"
#include "kernel/scalar_math.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

// NOLINTBEGIN(modernize-use-std-numbers): some coefficients lie near those constants

template <class T, std::size_t Short, std::size_t Long>
HWY_INLINE Lanes<T> fitted(Lanes<T> x, const kernel::fits::Fit<Short, Long>& fit) {
  return polynomial(x, by_precision<T>(fit.for_float, fit.for_double));
}

template <class T>
HWY_INLINE Lanes<T> fma(Lanes<T> a, Lanes<T> b, Lanes<T> c) {
  return mul_add(a, b, c);
}

/// erf(x), for |x| <= 1.
template <class T>
HWY_INLINE Lanes<T> small_erf(Lanes<T> x) {
  // These fit erf(x) / x in x^2.
  constexpr std::array kRatio = by_precision<T>(
      std::array{1.1283791F, -0.37612626F, 0.11283594F, -0.026854211F, 0.0051890872F,
                 -0.00080168643F, 7.875875e-05F},
      std::array{1.1283791670955126, -0.37612638903183543, 0.11283791670945006,
                 -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692,
                 0.00012055294904839707, -1.492473690741966e-05, 1.6447424703317362e-06,
                 -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10});
  return x * polynomial(x * x, kRatio);
}

/// erfc(x), for x >= 1 / 2.
template <class T>
HWY_INLINE Lanes<T> large_erfc(Lanes<T> x) {
  // These fit erfc(a) * e^(a^2) * (a + 3) in (a - 3) / (a + 3), up to where erfc rounds to 0.
  constexpr std::array kScaled = by_precision<T>(
      std::array{1.0740069F, -0.88339436F, 0.59022653F, -0.31047028F, 0.11955807F, -0.02679235F,
                 -0.0013755903F, 0.0028695764F, -0.00024348774F},
      std::array{1.0740069070883398,      -0.8833944531698835,     0.5902283571041086,
                 -0.3104672619005868,     0.11952776128686647,     -0.026827234623706526,
                 -0.0012124166168948631,  0.0030340619865039556,   -0.000548309819584541,
                 -0.00027677768810483914, 0.00010756240088019404,  3.0397118154486666e-05,
                 -1.7474571627297945e-05, -4.744838372608504e-06,  2.776341848896851e-06,
                 9.871442866731946e-07,   -4.2630044642090224e-07, -2.1399094459518544e-07,
                 6.356102782887272e-08,   3.195829835276733e-08,   -8.902965680419668e-09});
  const Lanes<T> a = at_most(x, by_precision<T>(10.1F, 27.3));
  const Lanes<T> factor = polynomial((a - 3) / (a + 3), kScaled) / (a + 3);
  // The rounding error of the square would be magnified by the exponential, so it is taken out.
  const Lanes<T> square = a * a;
  return exp(-square) * mul_add(factor, mul_add(-a, a, square), factor);
}

template <class T>
HWY_INLINE Lanes<T> erfc(Lanes<T> x) {
  const Lanes<T> tail = large_erfc(abs(x));
  return where(abs(x) < 0.5, 1 - small_erf(x), where(x < 0, 2 - tail, tail));
}

template <class T>
HWY_INLINE Lanes<T> erf(Lanes<T> x) {
  // At 6, erfc is below an ulp of 1, and still a normal number.
  const Lanes<T> a = at_most(abs(x), 6);
  return copysign(where(a < 1, small_erf(a), 1 - large_erfc(a)), x);
}

/// For float32, the tail needs so little accuracy that it takes no division.
HWY_INLINE Lanes<float> erf(Lanes<float> x) {
  // A minimax fit of log(erfc(a)) in a - 1, from 1 to 4.
  constexpr std::array kLogTail{-1.84960556F,   -2.63896608F,    -0.843127549F,  -0.0414586402F,
                                0.00981067773F, -0.00176051201F, 0.000166680155F};
  const Lanes<float> a = at_most(abs(x), 4);
  const SplitExp<float> tail = split_exp(polynomial(a - 1, kLogTail));
  return copysign(
      where(a < 1, small_erf(a), 1 - mul_add(tail.fraction, tail.scale(), tail.scale())), x);
}

HWY_INLINE Lanes<double> normal_cdf(Lanes<double> x) {
  return 0.5 * (1 + erf(x * (std::numbers::sqrt2 / 2)));
}

HWY_INLINE Lanes<float> normal_cdf(Lanes<float> x) {
  // The tail probability is 2^(a * rate - 1), where `rate` is a minimax polynomial in a = |x|. That
  // takes half the steps of erf. Beyond the limit, the tail is under half an ulp of the floats just
  // below 1, and is taken as 0.
  const Lanes<float> limit = 5.5F;
  const Lanes<float> a = hn::Min(abs(x).v, limit.v);
  const Lanes<float> rate = mul_add(
      polynomial(a * a, std::array{-0.459127992F, 0.00751113379F, -2.97044808e-05F}), a,
      polynomial(a * a,
                 std::array{-1.15111244F, -0.0527782626F, -0.000500938913F, 5.73052967e-06F}));
  const Lanes<float> tail = hn::IfThenElseZero((a < limit).mask, exp2_of_product<-1>(a, rate).v);
  return where(x < 0, tail, 1 - tail);
}

template <class T>
HWY_INLINE Lanes<T> inverse_erf(Lanes<T> x) {
  // These fit erfinv(x) / x in w - 2.5, up to w = 5. The variable w is from Giles, "Approximating
  // the erfinv function".
  constexpr std::array kRatio = by_precision<T>(
      std::array{1.5014094F, 0.24664028F, -0.004177393F, -0.0012527264F, 0.00021834939F,
                 -4.97242e-06F, -3.4639852e-06F, 4.6813136e-07F, 2.3335968e-08F, -8.931926e-09F},
      std::array{1.501409351110792,       0.246640276744167,       -0.004177317724382887,
                 -0.0012527079078109066,  0.00021825026433935945,  -4.996079599279791e-06,
                 -3.416619584862394e-06,  4.78725219198754e-07,    1.3416788811913557e-08,
                 -1.0861169521763927e-08, 9.073147838739175e-10,   1.1960729171935375e-10,
                 -3.110795974484731e-11,  9.114669783363668e-13,   5.3717803411669e-13,
                 -7.610626530191807e-14,  -3.177077584174987e-15,  1.8941456297431503e-15,
                 -1.0138086192836234e-16, -2.6645648809770092e-17, 2.538203868845463e-18,
                 1.64533799430872e-19});
  const Lanes<T> w = -log(mul_add(-x, x, 1));
  return or_exactly(
      x * polynomial(w - 2.5, kRatio), w < 5,
      [](T a, T) { return kernel::formulas::inverse_erf(a); }, x, x);
}

/// The sum over k from 1 of B(2k) / 2k * weight(k) * x^(k - 1), where B are Bernoulli's numbers.
template <class T, class Weight>
HWY_INLINE Lanes<T> bernoulli_series(Lanes<T> x, const Weight& weight) {
  std::array<T, by_precision<T>(4, 7)> terms;
  constexpr int kCount = std::tuple_size_v<decltype(terms)>;
  WICK_UNROLLED
  for (int k = 1; k <= kCount; ++k)
    terms[k - 1] = static_cast<T>(kernel::special::bernoulli_term(k) * weight(k));
  return polynomial(x, terms);
}

template <class T>
HWY_INLINE Lanes<T> log_gamma(Lanes<T> x) {
  // These fit lgamma(2 + t) / t, for |t| <= 1 / 2.
  constexpr std::array kRatio = by_precision<T>(
      std::array{0.42278433F, 0.32246703F, -0.067352295F, 0.020581625F, -0.0073859207F,
                 0.0028788687F, -0.0011874848F, 0.00057025126F, -0.00025056204F},
      std::array{0.42278433509846713, 0.3224670334241132, -0.06735230105319563, 0.02058080842778338,
                 -0.007385551028935545, 0.002890510330865901, -0.0011927539009983087,
                 0.0005096695196526673, -0.00022315497746292723, 9.945761692157133e-05,
                 -4.4923727564247656e-05, 2.050601970174762e-05, -9.45628851510172e-06,
                 4.3828545383846665e-06, -1.9743106888421067e-06, 9.242852225162277e-07,
                 -5.811277768921246e-07, 2.7475390051909663e-07});
  // A small x is taken to 2 + t by the recurrence, and a large one has Stirling's series. They
  // share one logarithm.
  constexpr int kLargestReduced = 8;
  const Lanes<T> n = nearbyint(x);
  const Lanes<T> t = x - n;
  Lanes<T> factors = where(n < 2, where(n < 1, mul_add(x, x, x), x), 1);
  WICK_UNROLLED
  for (int k = 2; k < kLargestReduced; ++k) factors = factors * where(n > k, t + k, 1);
  const Truths<T> large = n > kLargestReduced;
  const Lanes<T> logarithm = log(where(large, x, factors));
  const Lanes<T> reduced =
      mul_add(t, polynomial(t, kRatio), where(n < 2, 0 - logarithm, logarithm));
  const Lanes<T> inverse = 1 / x;
  const Lanes<T> series =
      bernoulli_series(inverse * inverse, [](int k) { return 1.0 / (2 * k - 1); });
  constexpr double kOffset = 0.41893853320467274178;  // (log(2 * pi) - 1) / 2
  const Lanes<T> stirling = mul_add(x - 0.5, logarithm - 1, mul_add(series, inverse, kOffset));
  return or_exactly(
      where(large, stirling, reduced), x > 0 && x < kInfinity<T>,
      [](T a, T) { return kernel::formulas::log_gamma(a); }, x, x);
}

/// Digamma and trigamma of positive numbers have vector code. All lanes have the same order.
template <class T>
HWY_INLINE Lanes<T> polygamma(Lanes<T> x, Lanes<T> order) {
  const bool is_trigamma = hn::GetLane(order.v) == 1;
  // The recurrence takes a small x to where the asymptotic series holds. Its terms are added as one
  // fraction, which takes one division.
  constexpr int kSteps = by_precision<T>(6, 12);
  const Truths<T> small = x < kSteps;
  Lanes<T> numerator = 0;
  Lanes<T> denominator = 1;
  for (int k = 0; k < kSteps; ++k) {
    const Lanes<T> divisor = is_trigamma ? (x + k) * (x + k) : x + k;
    numerator = mul_add(numerator, divisor, denominator);
    denominator = denominator * divisor;
  }
  const Lanes<T> steps = where(small, numerator / denominator, 0);
  const Lanes<T> far = where(small, x + kSteps, x);
  const Lanes<T> inverse = 1 / far;
  const Lanes<T> square = inverse * inverse;
  const Lanes<T> y =
      is_trigamma
          ? steps + mul_add(mul_add(bernoulli_series(square, [](int k) { return 2 * k; }), inverse,
                                    0.5),
                            square, inverse)
          : log(far) - steps -
                mul_add(bernoulli_series(square, [](int) { return 1; }), square, 0.5 * inverse);
  return or_exactly(y, x > 1e-15 && order <= 1, kernel::formulas::polygamma<T>, x, order);
}

// NOLINTEND(modernize-use-std-numbers)

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
