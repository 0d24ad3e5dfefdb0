// The list of elementwise formulas, which every device implements.
#pragma once

#include <cstdint>
#include <numbers>

// Each formula is listed with its number of inputs, and defined in formulas/. A GPU compiles the
// rare ones into a separate kernel. An activation that an epilogue can apply must be a common one.
// clang-format off
#define WICK_COMMON_FORMULAS(X)                                                                    \
  X(Neg, 1) X(Abs, 1) X(Sign, 1) X(Conj, 1) X(Reciprocal, 1) X(Sqrt, 1) X(Rsqrt, 1) X(Exp, 1)      \
  X(Expm1, 1) X(Log, 1) X(Log1p, 1) X(Sin, 1) X(Cos, 1) X(Tanh, 1) X(Erf, 1) X(Floor, 1)           \
  X(Ceil, 1) X(Round, 1) X(Trunc, 1) X(IsNan, 1) X(IsInf, 1) X(IsFinite, 1) X(Sigmoid, 1)          \
  X(Relu, 1) X(Gelu, 1) X(GeluTanh, 1) X(Silu, 1) X(LeakyRelu, 2) X(Add, 2) X(AddScaled, 3)        \
  X(Sub, 2) X(Mul, 2) X(Div, 2) X(FloorDivide, 2) X(Remainder, 2) X(Pow, 2) X(Maximum, 2)          \
  X(Minimum, 2) X(Clamp, 3) X(Where, 3) X(Eq, 2) X(Ne, 2) X(Lt, 2) X(Le, 2) X(And, 2) X(Or, 2)     \
  X(Xor, 2) X(ReluGrad, 2) X(TanhGrad, 2) X(SigmoidGrad, 2) X(GeluGrad, 2) X(GeluTanhGrad, 2)      \
  X(SiluGrad, 2) X(Square, 1) X(Relu6, 1) X(HardSigmoid, 1) X(HardSwish, 1)
#define WICK_RARE_FORMULAS(X)                                                                      \
  X(Sgn, 1) X(SignBit, 1) X(CopySign, 2) X(Angle, 1) X(ScaledProduct, 3) X(AddProduct, 4)          \
  X(AddQuotient, 4) X(Cube, 1) X(InverseSquare, 1) X(Lerp, 3) X(Frac, 1) X(NextAfter, 3)           \
  X(TruncDivide, 2) X(Fmod, 2) X(IsProbability, 1) X(IsClose, 4) X(Fmax, 2) X(Fmin, 2)             \
  X(ClampGrad, 4) X(Heaviside, 2) X(NanToZero, 1) X(NanToNum, 4) X(BitAnd, 2) X(BitOr, 2)          \
  X(BitXor, 2) X(ShiftLeft, 2) X(ShiftRight, 2) X(WrapIndex, 2) X(Gcd, 2) X(Hypot, 2)              \
  X(ShiftedExp, 2) X(Xlogy, 2) X(Logit, 1) X(LogitGrad, 2) X(Exp2, 1) X(Log2, 1) X(Log10, 1)       \
  X(LogAddExp, 2) X(SinGrad, 2) X(CosGrad, 2) X(Tan, 1) X(Sinc, 1) X(Asin, 1) X(Acos, 1)           \
  X(Atan, 1) X(Atan2, 2) X(Sinh, 1) X(Cosh, 1) X(Asinh, 1) X(Acosh, 1) X(Atanh, 1) X(Erfc, 1)      \
  X(Erfinv, 1) X(Lgamma, 1) X(Polygamma, 2) X(LeakyReluGrad, 3) X(LeakyReluSlopeGrad, 2)           \
  X(Threshold, 3) X(ThresholdGrad, 4) X(HardtanhGrad, 4) X(Relu6Grad, 2) X(HardSigmoidGrad, 2)     \
  X(HardSwishGrad, 2) X(HardShrink, 2) X(SoftShrink, 2) X(ShrinkGrad, 3) X(Softsign, 1)            \
  X(SoftsignGrad, 2) X(Glu, 2) X(GluGateGrad, 3) X(Elu, 3) X(EluGrad, 4) X(Selu, 1) X(SeluGrad, 2) \
  X(Softplus, 3) X(SoftplusGrad, 4) X(LogSigmoid, 1) X(LogSigmoidGrad, 2) X(Mish, 1)               \
  X(MishGrad, 2) X(SquaredError, 2) X(SquaredErrorGrad, 3) X(AbsoluteError, 2)                     \
  X(AbsoluteErrorGrad, 3) X(Huber, 3) X(HuberGrad, 4) X(BinaryCrossEntropy, 2)                     \
  X(BinaryCrossEntropyGrad, 3) X(LogitCrossEntropy, 2) X(LogitCrossEntropyGrad, 3)                 \
  X(KlDivergence, 2) X(KlDivergenceGrad, 3) X(PoissonNll, 2) X(PoissonNllGrad, 3)                  \
  X(GaussianNll, 2) X(GaussianNllGrad, 3) X(Xlog1py, 2) X(LogAddExp2, 2) X(Entr, 1) X(Erfcx, 1)    \
  X(Ndtr, 1) X(LogNdtr, 1) X(Ndtri, 1) X(BesselI0, 1) X(BesselI0e, 1) X(BesselI1, 1)               \
  X(BesselI1e, 1) X(BesselJ0, 1) X(BesselJ1, 1) X(Zeta, 2) X(Igamma, 2) X(Igammac, 2)              \
  X(GammaQuantileSlope, 2) X(Mantissa, 1) X(Exponent, 1) X(Ldexp, 2)
#define WICK_FORMULAS(X) WICK_COMMON_FORMULAS(X) WICK_RARE_FORMULAS(X)
// clang-format on

namespace wick::kernel {

#define WICK_ENUMERATOR(name, inputs) name,
enum class Formula : std::uint8_t { WICK_FORMULAS(WICK_ENUMERATOR) Count };
#undef WICK_ENUMERATOR

constexpr Formula kFirstRareFormula = Formula::Sgn;
constexpr int kMaxFormulaInputs = 4;
/// An input after this many must be a number: a 0-d tensor on the host.
constexpr int kMaxFormulaTensors = 3;

// GELU's constants.
constexpr double kInverseSqrt2 = std::numbers::sqrt2 / 2;
constexpr double kNormalPeak = std::numbers::inv_sqrtpi * kInverseSqrt2;
constexpr double kGeluScale = 2 * kNormalPeak;
constexpr double kGeluCubic = 0.044715;

constexpr double kSeluScale = 1.0507009873554805;
constexpr double kSeluAlpha = 1.6732632423543772;

/// The least divisor in the gradient of binary cross-entropy.
constexpr double kLeastBernoulliVariance = 1e-12;

}  // namespace wick::kernel
