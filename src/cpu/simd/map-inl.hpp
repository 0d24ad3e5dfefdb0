// SIMD versions of the most used elementwise formulas, for float32. Each computes the same function
// as the formula of that name in kernel/formulas.hpp.

#if defined(WICK_CPU_SIMD_MAP_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_MAP_INL_HPP
#undef WICK_CPU_SIMD_MAP_INL_HPP
#else
#define WICK_CPU_SIMD_MAP_INL_HPP
#endif

#include "cpu/simd/math-inl.hpp"
#include "kernel/formula.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

constexpr auto kGeluScale = static_cast<float>(kernel::kGeluScale);
constexpr auto kGeluCubic = static_cast<float>(kernel::kGeluCubic);

HWY_INLINE Floats one() { return splat(1.0F); }
HWY_INLINE Floats half_of(Floats x) { return hn::Mul(splat(0.5F), x); }
HWY_INLINE Floats truth(hn::Mask<Tag<float>> holds) { return hn::IfThenElseZero(holds, one()); }

HWY_INLINE Floats normal_cdf(Floats x) {
  // The tail probability is 2^(a * rate - 1), where `rate` is a minimax polynomial in a = |x|. That
  // takes half the steps of erf. Beyond the limit, the tail is under half an ulp of the floats just
  // below 1, and is taken as 0.
  const Floats limit = splat(5.5F);
  const Floats a = hn::Min(hn::Abs(x), limit);
  const Floats square = hn::Mul(a, a);
  const Floats rate = hn::MulAdd(
      polynomial(square, -0.459127992F, 0.00751113379F, -2.97044808e-05F), a,
      polynomial(square, -1.15111244F, -0.0527782626F, -0.000500938913F, 5.73052967e-06F));
  const Floats tail = hn::IfThenElseZero(hn::Lt(a, limit), exp2_of_product<-1>(a, rate));
  return hn::IfThenElse(hn::Lt(x, zero<float>()), tail, hn::Sub(one(), tail));
}

HWY_INLINE Floats gelu_tanh_gate(Floats x) {
  return tanh(hn::Mul(x, polynomial(hn::Mul(x, x), kGeluScale, kGeluScale * kGeluCubic)));
}

HWY_INLINE Floats gelu_slope(Floats x) {
  const Floats peak = splat(static_cast<float>(kernel::kNormalPeak));
  return hn::MulAdd(hn::Mul(x, peak), exp(hn::Neg(half_of(hn::Mul(x, x)))), normal_cdf(x));
}

HWY_INLINE Floats gelu_tanh_slope(Floats x) {
  const Floats gate = gelu_tanh_gate(x);
  const Floats inner_slope = polynomial(hn::Mul(x, x), kGeluScale, 3 * kGeluScale * kGeluCubic);
  const Floats bend = hn::Mul(x, hn::NegMulAdd(gate, gate, one()));
  return half_of(hn::MulAdd(bend, inner_slope, hn::Add(one(), gate)));
}

HWY_INLINE Floats silu_slope(Floats x) {
  const Floats gate = sigmoid(x);
  return hn::Mul(gate, hn::MulAdd(x, hn::Sub(one(), gate), one()));
}

template <class Function, std::size_t... Input>
void map_run(float* y, const float* const* inputs, int64_t count) {
  const std::array x{inputs[Input]...};
  // A short array is one row of a tile. The memory after it probably belongs to another thread, so
  // it is not prefetched.
  const int64_t ahead = count * int64_t{sizeof(float)} > kPrefetchDistance ? kPrefetchDistance : 0;
  for_each_vector<float>(count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    (prefetch(x[Input] + i, ahead), ...);
    prefetch(y + i, ahead);
    access.store(y + i, Function::apply(access.load(x[Input] + i)...));
  });
}

#define WICK_MAP(name, parameters, expression, ...)                  \
  struct name {                                                      \
    static HWY_INLINE Floats apply parameters { return expression; } \
  };                                                                 \
  maps[static_cast<std::size_t>(kernel::Formula::name)] = map_run<name, __VA_ARGS__>
#define WICK_UNARY(name, expression) WICK_MAP(name, (Floats x), expression, 0)
#define WICK_BINARY(name, expression) WICK_MAP(name, (Floats a, Floats b), expression, 0, 1)
#define WICK_TERNARY(name, expression) \
  WICK_MAP(name, (Floats a, Floats b, Floats c), expression, 0, 1, 2)

inline void fill_maps(MapRoutines<float>& maps) {
  WICK_UNARY(Sqrt, hn::Sqrt(x));
  WICK_UNARY(Rsqrt, hn::Div(one(), hn::Sqrt(x)));
  WICK_UNARY(Exp, exp(x));
  WICK_UNARY(Log, log(x));
  WICK_UNARY(Tanh, tanh(x));
  WICK_UNARY(Erf, erf(x));
  WICK_UNARY(Sigmoid, sigmoid(x));
  WICK_UNARY(Relu, relu(x));
  WICK_UNARY(Gelu, hn::Mul(normal_cdf(x), x));
  WICK_UNARY(GeluTanh, hn::Mul(half_of(x), hn::Add(one(), gelu_tanh_gate(x))));
  WICK_UNARY(Silu, hn::Div(x, hn::Add(one(), exp(hn::Neg(x)))));
  WICK_BINARY(Add, hn::Add(a, b));
  WICK_BINARY(Sub, hn::Sub(a, b));
  WICK_BINARY(Mul, hn::Mul(a, b));
  WICK_BINARY(Div, hn::Div(a, b));
  WICK_BINARY(Maximum, hn::IfThenElse(hn::Or(hn::Gt(a, b), hn::IsNaN(a)), a, b));
  WICK_BINARY(Minimum, hn::IfThenElse(hn::Or(hn::Lt(a, b), hn::IsNaN(a)), a, b));
  WICK_BINARY(Eq, truth(hn::Eq(a, b)));
  WICK_BINARY(Lt, truth(hn::Lt(a, b)));
  WICK_BINARY(Le, truth(hn::Le(a, b)));
  WICK_BINARY(LeakyRelu, hn::IfThenElse(hn::Gt(a, zero<float>()), a, hn::Mul(a, b)));
  WICK_BINARY(ReluGrad, relu_grad(a, b));
  WICK_BINARY(TanhGrad, hn::Mul(hn::NegMulAdd(b, b, one()), a));
  WICK_BINARY(SigmoidGrad, hn::Mul(hn::Mul(hn::Sub(one(), b), b), a));
  WICK_BINARY(GeluGrad, hn::Mul(gelu_slope(b), a));
  WICK_BINARY(GeluTanhGrad, hn::Mul(gelu_tanh_slope(b), a));
  WICK_BINARY(SiluGrad, hn::Mul(silu_slope(b), a));
  WICK_TERNARY(AddScaled, hn::MulAdd(c, b, a));
  WICK_TERNARY(Clamp, Minimum::apply(Maximum::apply(a, b), c));
  WICK_TERNARY(Where, hn::IfThenElse(hn::Eq(a, zero<float>()), c, b));
}

#undef WICK_TERNARY
#undef WICK_BINARY
#undef WICK_UNARY
#undef WICK_MAP

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
