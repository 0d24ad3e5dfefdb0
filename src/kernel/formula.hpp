// The list of elementwise formulas, which every device implements.
#pragma once

#include <cstdint>
#include <numbers>

// Each formula is listed with its number of inputs. formulas.hpp defines the common ones. The rare
// ones, which a GPU compiles into a separate kernel, are in math_formulas.hpp, integer_formulas.hpp
// and activation_formulas.hpp.
// clang-format off
#define WICK_COMMON_FORMULAS(X)                                                                    \
  X(Neg, 1) X(Abs, 1) X(Sign, 1) X(Conj, 1) X(Reciprocal, 1) X(Sqrt, 1) X(Rsqrt, 1)                \
  X(Exp, 1) X(Expm1, 1) X(Log, 1) X(Log1p, 1) X(Sin, 1) X(Cos, 1) X(Tanh, 1) X(Erf, 1)             \
  X(Floor, 1) X(Ceil, 1) X(Round, 1) X(Trunc, 1) X(IsNan, 1) X(IsInf, 1) X(IsFinite, 1)            \
  X(Sigmoid, 1) X(Relu, 1) X(Gelu, 1) X(GeluTanh, 1) X(Silu, 1) X(LeakyRelu, 2)                    \
  X(Add, 2) X(AddScaled, 3) X(Sub, 2) X(Mul, 2) X(Div, 2) X(FloorDivide, 2) X(Remainder, 2)        \
  X(Pow, 2) X(Maximum, 2) X(Minimum, 2) X(Clamp, 3) X(Where, 3)                                    \
  X(Eq, 2) X(Ne, 2) X(Lt, 2) X(Le, 2) X(And, 2) X(Or, 2) X(Xor, 2)                                 \
  X(ReluGrad, 2) X(TanhGrad, 2) X(SigmoidGrad, 2) X(GeluGrad, 2) X(GeluTanhGrad, 2) X(SiluGrad, 2)
#define WICK_RARE_FORMULAS(X)                                                                      \
  X(Acos, 1) X(Acosh, 1) X(Asin, 1) X(Asinh, 1) X(Atan, 1) X(Atanh, 1) X(Cosh, 1) X(Sinh, 1)       \
  X(Tan, 1) X(Sinc, 1) X(Exp2, 1) X(Log2, 1) X(Log10, 1) X(Erfc, 1) X(Erfinv, 1) X(Lgamma, 1)      \
  X(Polygamma, 2) X(Frac, 1) X(Logit, 1) X(SignBit, 1) X(Angle, 1) X(Sgn, 1) X(Atan2, 2)           \
  X(CopySign, 2) X(Hypot, 2) X(Fmax, 2) X(Fmin, 2) X(Fmod, 2) X(TruncDivide, 2) X(Heaviside, 2)    \
  X(Xlogy, 2) X(LogAddExp, 2) X(Lerp, 3) X(NextAfter, 3) X(BitAnd, 2) X(BitOr, 2) X(BitXor, 2)     \
  X(ShiftLeft, 2) X(ShiftRight, 2) X(Gcd, 2) X(Elu, 3) X(Selu, 1) X(HardShrink, 2)                 \
  X(SoftShrink, 2) X(HardSigmoid, 1) X(HardSwish, 1) X(LogSigmoid, 1) X(Mish, 1) X(Softplus, 3)    \
  X(Threshold, 3)
#define WICK_FORMULAS(X) WICK_COMMON_FORMULAS(X) WICK_RARE_FORMULAS(X)
// clang-format on

namespace wick::kernel {

#define WICK_ENUMERATOR(name, inputs) name,
enum class Formula : std::uint8_t { WICK_FORMULAS(WICK_ENUMERATOR) Count };
#undef WICK_ENUMERATOR

constexpr Formula kFirstRareFormula = Formula::Acos;
constexpr int kMaxFormulaInputs = 3;

// GELU's constants.
constexpr double kInverseSqrt2 = std::numbers::sqrt2 / 2;
constexpr double kNormalPeak = std::numbers::inv_sqrtpi * kInverseSqrt2;
constexpr double kGeluScale = 2 * kNormalPeak;
constexpr double kGeluCubic = 0.044715;

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

}  // namespace wick::kernel
