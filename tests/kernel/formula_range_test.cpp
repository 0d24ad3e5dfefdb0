// The elementwise functions over the whole range of float32 and float64, against libm's long
// double.
#include <bit>
#include <cmath>
#include <random>

#include "support/property.hpp"

namespace wick {
namespace {

using KernelFormulas = KernelTest;
using Wide = long double;

/// Numbers of every exponent and both signs, more of them near 1, and the special values.
template <class T>
std::vector<T> numbers_everywhere(unsigned seed, int count) {
  using Limits = std::numeric_limits<T>;
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  std::mt19937_64 bits(seed);
  std::vector<T> numbers;
  for (int i = 0; i < count; ++i) {
    numbers.push_back(std::bit_cast<T>(static_cast<Bits>(bits())));
    const T unit = std::ldexp(T(static_cast<int64_t>(bits())), -63);
    numbers.push_back(std::ldexp(unit, static_cast<int>(bits() % 14) - 3));
    numbers.push_back(std::copysign(1 + std::ldexp(unit, -static_cast<int>(bits() % 50)), unit));
  }
  for (const T special : {T(0), T(0.5), T(1), T(2), T(3), Limits::denorm_min(), Limits::min(),
                          Limits::max(), std::log(Limits::max()), std::log(Limits::max()) + T(0.5),
                          Limits::infinity(), Limits::quiet_NaN()})
    numbers.insert(numbers.end(), {special, -special});
  return numbers;
}

template <class T>
Tensor tensor_of(std::vector<T>& values) {
  return from_blob(values.data(), {std::ssize(values)}).to(test_device()).clone();
}

/// An error is measured in epsilons of the result, or of `least_size` if that is larger.
template <class T>
testing::AssertionResult is_rounding_of(T actual, Wide exact, double epsilons, Wide least_size) {
  using Limits = std::numeric_limits<T>;
  const bool same = std::isnan(exact) ? std::isnan(actual) : actual == static_cast<T>(exact);
  const Wide unit = Limits::epsilon() * std::max(std::abs(exact), least_size);
  if (same || std::abs(actual - exact) <= epsilons * (unit + Limits::denorm_min()))
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << testing::PrintToString(actual) << " is off by "
                                     << std::abs(actual - exact) / unit << " epsilons";
}

struct OneArgument {
  const char* name;
  Tensor (*op)(const Tensor&);
  Wide (*exact)(Wide);
  double epsilons = 4;
  /// It is set where a function cancels, or comes from one that overflows first.
  Wide least_size = 0;
};

#define AS_IN_LIBM(name) \
  {#name, [](const Tensor& x) { return name(x); }, [](Wide x) { return std::name(x); }}
#define DEFINED_AS(name, formula, ...)                                                     \
  {#name, [](const Tensor& x) { return name(x); }, [](Wide x) -> Wide { return formula; }, \
   __VA_ARGS__}

Wide wide_softplus(Wide x) { return std::fmax(x, 0) + std::log1p(std::exp(-std::abs(x))); }

const std::vector<OneArgument> kOneArgument{
    AS_IN_LIBM(exp),
    AS_IN_LIBM(exp2),
    AS_IN_LIBM(expm1),
    AS_IN_LIBM(log),
    AS_IN_LIBM(log2),
    AS_IN_LIBM(log10),
    AS_IN_LIBM(log1p),
    AS_IN_LIBM(sin),
    AS_IN_LIBM(cos),
    AS_IN_LIBM(tan),
    AS_IN_LIBM(asin),
    AS_IN_LIBM(acos),
    AS_IN_LIBM(atan),
    AS_IN_LIBM(sinh),
    AS_IN_LIBM(cosh),
    AS_IN_LIBM(tanh),
    AS_IN_LIBM(asinh),
    // MinGW's acoshl cancels near 1.
    DEFINED_AS(acosh,
               x < 2 ? std::log1p(x - 1 + std::sqrt(x - 1) * std::sqrt(x + 1)) : std::acosh(x), 4),
    AS_IN_LIBM(atanh),
    AS_IN_LIBM(erf),
    DEFINED_AS(erfc, std::erfc(x), 6),
    DEFINED_AS(lgamma, std::lgamma(x), 8, 1),
    DEFINED_AS(sigmoid, 1 / (1 + std::exp(-x)), 4, 1e-30),
    DEFINED_AS(elu, x > 0 ? x : std::expm1(x), 4),
    DEFINED_AS(softplus, x > 20 ? x : wide_softplus(x), 4),
    DEFINED_AS(log_sigmoid, -wide_softplus(-x), 4),
    DEFINED_AS(mish, std::tanh(wide_softplus(x)) * x, 4, 1e-30),
    DEFINED_AS(logit, std::log(x / (1 - x)), 4, 1),
};

template <class T>
void check_one_argument() {
  std::vector<T> xs = numbers_everywhere<T>(1, 3000);
  for (const OneArgument& function : kOneArgument) {
    const std::vector<T> ys = function.op(tensor_of(xs)).template to_vector<T>();
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const auto holds =
          is_rounding_of(ys[i], function.exact(xs[i]), function.epsilons, function.least_size);
      EXPECT_TRUE(holds) << function.name << " of " << testing::PrintToString(xs[i]);
      if (!holds) break;
    }
  }
}

TEST_F(KernelFormulas, OfOneFloat32MatchLibm) { check_one_argument<float>(); }
TEST_F(KernelFormulas, OfOneFloat64MatchLibm) { check_one_argument<double>(); }

struct TwoArguments {
  const char* name;
  Tensor (*op)(const Tensor&, const Tensor&);
  Wide (*exact)(Wide, Wide);
  double epsilons;
};

#define OF_TWO(name, epsilons)                                         \
  {#name, [](const Tensor& a, const Tensor& b) { return name(a, b); }, \
   [](Wide a, Wide b) { return std::name(a, b); }, epsilons}

template <class T>
void check_two_arguments() {
  std::vector<T> as;
  std::vector<T> bs;
  for (const T a : numbers_everywhere<T>(2, 25)) {
    for (const T b : numbers_everywhere<T>(3, 25)) {
      as.push_back(a);
      bs.push_back(b);
    }
  }
  for (const TwoArguments& function : std::vector<TwoArguments>{
           OF_TWO(pow, 4), OF_TWO(atan2, 4), OF_TWO(hypot, 3), OF_TWO(fmod, 0)}) {
    const std::vector<T> ys = function.op(tensor_of(as), tensor_of(bs)).template to_vector<T>();
    for (std::size_t i = 0; i < as.size(); ++i) {
      const auto holds = is_rounding_of(ys[i], function.exact(as[i], bs[i]), function.epsilons, 0);
      EXPECT_TRUE(holds) << function.name << " of " << testing::PrintToString(as[i]) << " and "
                         << testing::PrintToString(bs[i]);
      if (!holds) break;
    }
  }
}

TEST_F(KernelFormulas, OfTwoFloat32sMatchLibm) { check_two_arguments<float>(); }
TEST_F(KernelFormulas, OfTwoFloat64sMatchLibm) { check_two_arguments<double>(); }

TEST_F(KernelFormulas, PowersAndLogarithmsThatAreWholeAreExact) {
  if (test_device().is_cuda()) GTEST_SKIP() << "CUDA's functions do not promise it";
  for (const DType dtype : {DType::Float32, DType::Float64}) {
    const Tensor exponents = arange(11).to(dtype);
    const Tensor tens = tensor({1., 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10}, {dtype});
    EXPECT_THAT(pow(full_like(exponents, 10), exponents), IsNear(tens));
    EXPECT_THAT(log10(tens), IsNear(exponents));
    EXPECT_THAT(log2(exp2(exponents * 12 - 60)), IsNear(exponents * 12 - 60));
  }
}

TEST_F(KernelFormulas, ConstantExponentsGiveWhatTensorsOfThemDo) {
  std::vector<float> xs = numbers_everywhere<float>(4, 100);
  // As in PyTorch, an exponent of a half is a square root, which differs at -0 and -infinity.
  std::erase_if(xs, [](float x) { return x == 0 || std::isinf(x) || std::abs(x) < 1e-19; });
  std::erase_if(xs, [](float x) { return std::abs(x) > 1e19; });
  for (const double exponent : {-2., -1., -0.5, 0., 0.5, 1., 2., 3.}) {
    const std::vector<float> ys = pow(tensor_of(xs), exponent).to_vector<float>();
    for (std::size_t i = 0; i < xs.size(); ++i)
      ASSERT_TRUE(is_rounding_of(ys[i], std::pow(Wide(xs[i]), exponent), 2, 0))
          << xs[i] << " to the " << exponent;
  }
}

// Lanes that need libm take another path than their neighbours, which must not show.
TEST_F(KernelFormulas, AResultDoesNotDependOnItsNeighbours) {
  std::vector<float> values = numbers_everywhere<float>(5, 200);
  const Tensor xs = tensor_of(values);
  const Tensor order = randperm(xs.numel());
  for (const OneArgument& function : kOneArgument)
    EXPECT_THAT(function.op(xs.take(order)), IsNear(function.op(xs).take(order))) << function.name;
}

}  // namespace
}  // namespace wick
