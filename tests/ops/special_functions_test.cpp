// The special functions of statistics and physics, and the ops on a float's parts. The expected
// values are mpmath's, computed with 40 digits.
#include <complex>
#include <numbers>

#include "support/gradient_table.hpp"

namespace wick {
namespace {

using Numbers = std::vector<double>;

/// Checks the relative error in both precisions, and with each point repeated, so that the vector
/// loops run as well as their tails.
void expect_function(const TensorFunction& function, const std::vector<Numbers>& arguments,
                     const Numbers& expected) {
  for (const DType dtype : {DType::Float64, DType::Float32}) {
    Inputs inputs;
    for (const Numbers& numbers : arguments)
      inputs.push_back(tensor(numbers, {dtype}).repeat({11}));
    const Tensor y = function(inputs);
    EXPECT_EQ(y.dtype(), dtype);
    const Tensor exact = tensor(expected, {DType::Float64}).repeat({11});
    EXPECT_THAT(y / exact, IsNear(ones_like(exact), dtype == DType::Float64 ? 1e-13 : 1e-5));
  }
}

#define EXPECT_FUNCTION(expression, ...)                                      \
  do {                                                                        \
    SCOPED_TRACE(#expression);                                                \
    expect_function([](const Inputs& x) { return expression; }, __VA_ARGS__); \
  } while (false)

TEST(SpecialFunctions, Bessel) {
  EXPECT_FUNCTION(i0(x[0]), {{0.5, -3, 20}},
                  {1.0634833707413236, 4.8807925858650245, 43558282.559553534});
  EXPECT_FUNCTION(i1(x[0]), {{1e-8, -3, 20}}, {5e-09, -3.9533702174026093, 42454973.38512777});
  EXPECT_FUNCTION(i0e(x[0]), {{0.5, -9, 1000}},
                  {0.6450352704491501, 0.134959524581723, 0.012617240455891257});
  EXPECT_FUNCTION(i1e(x[0]), {{0.5, -9, 1000}},
                  {0.1564208031848717, -0.1272249839358912, 0.012610930256928629});
  EXPECT_FUNCTION(
      bessel_j0(x[0]), {{0.5, -4, 13, 1000}},
      {0.9384698072408129, -0.39714980986384735, 0.20692610237706782, 0.024786686152420176});
  EXPECT_FUNCTION(
      bessel_j1(x[0]), {{0.5, -4, 13, 1000}},
      {0.2422684576748739, 0.06604332802354913, -0.07031805212177837, 0.004728311907089524});
}

TEST(SpecialFunctions, OfTheNormalDistribution) {
  EXPECT_FUNCTION(
      erfcx(x[0]), {{-3, 0.5, 30, 1e6}},
      {16205.988853999586, 0.6156903441929259, 0.01879588886141675, 5.641895835474742e-07});
  EXPECT_FUNCTION(ndtr(x[0]), {{-8, -1, 2}},
                  {6.220960574271784e-16, 0.15865525393145705, 0.9772498680518208});
  EXPECT_FUNCTION(
      log_ndtr(x[0]), {{-100, -3, 0.5, 8}},
      {-5005.524208694205, -6.607726221510349, -0.3689464152886564, -6.220960574271786e-16});
  EXPECT_FUNCTION(
      ndtri(x[0]), {{1e-30, 0.01, 0.3, 0.875}},
      {-11.464024688443615, -2.326347874040841, -0.5244005127080408, 1.150349380376008});
}

TEST(SpecialFunctions, OfTheGammaFamily) {
  EXPECT_FUNCTION(polygamma(1, x[0]), {{0.25, -1.5}}, {17.19732915450711, 9.379246644989124});
  EXPECT_FUNCTION(polygamma(2, x[0]), {{3}}, {-0.15411380631918858});
  EXPECT_FUNCTION(polygamma(3, x[0]), {{50}}, {1.6486398720682052e-05});
  EXPECT_FUNCTION(polygamma(4, x[0]), {{0.5}}, {-771.4742498266672});
  EXPECT_FUNCTION(mvlgamma(x[0], 3), {{1.25, 7}}, {3.11012646848166, 18.74639984342339});
  EXPECT_FUNCTION(zeta(x[0], x[1]), {{2, 1.5, 7}, {1, 0.25, 30}},
                  {1.6449340668482264, 10.213055360466601, 2.523739640438644e-10});
  // These reach the series, the continued fraction, Temme's expansion and the case of a small a.
  const std::vector<Numbers> points{{0.5, 3, 3, 100, 10000, 0x1p-7}, {0.125, 2, 20, 90, 10100, 1}};
  EXPECT_FUNCTION(igamma(x[0], x[1]), points,
                  {0.3829249225480262, 0.32332358381693654, 0.9999995444850495, 0.15822098918643016,
                   0.8413487504471796, 0.9982723870028528});
  EXPECT_FUNCTION(igammac(x[0], x[1]), points,
                  {0.6170750774519738, 0.6766764161830635, 4.555149505589213e-07,
                   0.8417790108135699, 0.15865124955282037, 0.0017276129971471803});
}

TEST(SpecialFunctions, OfLogarithms) {
  using std::numbers::ln2;
  EXPECT_FUNCTION(entr(x[0]), {{0.5, 4}}, {ln2 / 2, -8 * ln2});
  EXPECT_FUNCTION(xlog1py(x[0], x[1]), {{3, 2}, {1, 1e-20}}, {3 * ln2, 2e-20});
  EXPECT_FUNCTION(logaddexp2(x[0], x[1]), {{2000, -2000, 0}, {2000, 1, 1}},
                  {2001, 1, 1.584962500721156});
}

#undef EXPECT_FUNCTION

TEST(SpecialFunctions, EdgesHaveTheirLimits) {
  const Tensor ends = tensor({-kInf, 0.0, kInf, kNaN});
  EXPECT_THAT(ndtr(ends), HasValues({0, 0.5, 1, kNaN}));
  EXPECT_THAT(erfcx(ends), HasValues({kInf, 1, 0, kNaN}, 1e-7));
  EXPECT_THAT(i0e(ends), HasValues({0, 1, 0, kNaN}, 1e-7));
  EXPECT_THAT(log_ndtr(tensor({-kInf, kInf})), HasValues({-kInf, 0}));
  EXPECT_THAT(ndtri(tensor({0.0, 1.0, 0.5, 1.5, -1.0})), HasValues({-kInf, kInf, 0, kNaN, kNaN}));
  EXPECT_THAT(entr(tensor({0.0, -1.0, kNaN})), HasValues({0, -kInf, kNaN}));
  EXPECT_THAT(xlog1py(0, tensor({-1.0, kNaN})), HasValues({0, kNaN}));
  EXPECT_THAT(logaddexp2(ends, ends), HasValues({-kInf, 1, kInf, kNaN}));
  EXPECT_THAT(zeta(tensor({1.0, 0.5, 2.0}), tensor({1.0, 1.0, -2.0})),
              HasValues({kInf, kNaN, kInf}));
  EXPECT_THAT(igamma(tensor({0.0, 1.0, 1.0, -1.0, kNaN}), tensor({1.0, 0.0, kInf, 1.0, 1.0})),
              HasValues({1, 0, 1, kNaN, kNaN}));
}

TEST(SpecialFunctions, GradientsHaveTheirLimits) {
  const Tensor zero = zeros({1}).requires_grad_();
  for (const Tensor& y : {i1(zero), i1e(zero), bessel_j1(zero)})
    EXPECT_THAT(grad(y.sum(), {zero})[0], HasValues({0.5}, 1e-7));
  const Tensor tails = tensor({-1000.0, 1000.0}).requires_grad_();
  EXPECT_THAT(grad(log_ndtr(tails).sum(), {tails})[0], HasValues({1000.001, 0}, 1e-3));
}

TEST(SpecialFunctions, TheIncompleteGammaFunctionHasAGradientInBothArguments) {
  const Tensor a = tensor({0.3, 3.0, 3.0, 100.0}, {DType::Float64}).requires_grad_();
  const Tensor x = tensor({0.2, 2.0, 9.0, 95.0}, {DType::Float64}).requires_grad_();
  const GradcheckOptions tight{.atol = 1e-8, .rtol = 1e-6};
  EXPECT_TRUE(gradcheck([](const Inputs& v) { return igamma(v[0], v[1]); }, {a, x}, tight));
  EXPECT_TRUE(gradcheck([](const Inputs& v) { return igammac(v[0], v[1]); }, {a, x}, tight));
}

TEST(SpecialFunctions, PromoteIntegersAndRefuseTheRest) {
  EXPECT_THAT(i0(tensor({0})), IsNear(ones({1}), 1e-7));
  EXPECT_EQ(ndtr(tensor({0})).dtype(), DType::Float32);
  EXPECT_EQ(mvlgamma(full({1}, 3, {DType::BFloat16}), 2).dtype(), DType::BFloat16);
  EXPECT_FAILS(polygamma(-1, ones({1})), Value, "polygamma: n cannot be negative");
  EXPECT_FAILS(mvlgamma(ones({1}), 0), Value, "mvlgamma: p must be at least 1");
  EXPECT_FAILS(i0(ones({1}, {DType::Complex64})), DType, "i0: complex64");
  EXPECT_FAILS(igamma(tensor({1}), tensor({1})), DType, "igamma: int64");
  EXPECT_FAILS(zeta(variable({1}), 2).sum().backward(), Autograd, "no gradient for its first");
}

TEST(FloatParts, LdexpUndoesFrexp) {
  const Tensor x = tensor({12.0, -0.75, 0.0, 0x1p-140, kInf});
  const auto [mantissa, exponent] = frexp(x);
  EXPECT_THAT(mantissa, HasValues({0.75, -0.75, 0, 0.5, kInf}));
  EXPECT_THAT(exponent, HasValues({4, 0, 0, -139, 0}));
  EXPECT_EQ(exponent.dtype(), DType::Int32);
  EXPECT_THAT(ldexp(mantissa, exponent), IsNear(x));
  // 2 to this power is beyond float32, though the product is not.
  EXPECT_THAT(ldexp(tensor({0x1p-100}), tensor({200})), HasValues({0x1p100}));
  EXPECT_THAT(ldexp(tensor({3.0}), tensor({0.5})), HasValues({3 * std::numbers::sqrt2}, 1e-6));
  EXPECT_FAILS(frexp(tensor({1})), DType, "frexp: the input");
}

TEST(FloatParts, FloatPowerWorksInDoublePrecision) {
  EXPECT_THAT(float_power(tensor({2}), tensor({-1, 200})), HasValues({0.5, 0x1p200}));
  EXPECT_EQ(float_power(ones({1}, {DType::Float16}), 2).dtype(), DType::Float64);
  EXPECT_EQ(float_power(ones({1}), std::complex(0.0, 1.0)).dtype(), DType::Complex128);
  EXPECT_FAILS(float_power_(ones({1}), 2), DType, "float64");
}

std::vector<GradientRow> special_function_rows() {
  return {
      ROW(i0, Real, i0(x[0]), {2, 3}),
      ROW(i0e, Real, i0e(x[0]), {2, 3}),
      ROW(i1, Real, i1(x[0]), {2, 3}),
      ROW(i1e, Real, i1e(x[0]), {2, 3}),
      ROW(bessel_j0, Real, bessel_j0(x[0] * 5), {2, 3}),
      ROW(bessel_j1, Real, bessel_j1(x[0] * 5), {2, 3}),
      ROW(entr, Positive, entr(x[0]), {2, 3}),
      ROW(erfcx, Real, erfcx(x[0]), {2, 3}),
      ROW(ndtr, Real, ndtr(x[0]), {2, 3}),
      ROW(log_ndtr, Real, log_ndtr(x[0] * 10), {2, 3}),
      ROW(ndtri, Real, ndtri(sigmoid(x[0])), {2, 3}),
      ROW(xlog1py, Positive, xlog1py(x[0], x[1]), {2, 3}, {3}),
      ROW(logaddexp2, Real, logaddexp2(x[0], x[1]), {2, 3}, {3}),
      ROW(polygamma, Positive, polygamma(2, x[0]), {2, 3}),
      ROW(polygamma_, Positive, x[0].clone().polygamma_(1), {2, 3}),
      ROW(mvlgamma, Positive, mvlgamma(x[0] + 1, 3), {2, 3}),
      ROW(mvlgamma_, Positive, (x[0] + 1).mvlgamma_(3), {2, 3}),
      ROW(zeta, Positive, zeta(2.5, x[0]), {2, 3}),
      ROW(igamma, Positive, igamma(full_like(x[0], 2.5), x[0]), {2, 3}),
      ROW(igammac, Positive, igammac(full_like(x[0], 0.5), x[0]), {2, 3}),
      ROW(frexp, Real, frexp(x[0]).mantissa.square(), {2, 3}),
      ROW(ldexp, AlsoComplex, ldexp(x[0], x[1]), {2, 3}, {3}),
      ROW(ldexp_whole, Real, ldexp(x[0], tensor({-2, 0, 3})).square(), {2, 3}),
      ROW(float_power, Positive, float_power(x[0], x[1]), {2, 3}, {3}),
  };
}
CHECK_GRADIENTS(SpecialFunction, special_function_rows());

}  // namespace
}  // namespace wick
