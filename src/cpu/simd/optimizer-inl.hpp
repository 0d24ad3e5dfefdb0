// Optimizer steps, each in one pass over memory.

#if defined(WICK_CPU_SIMD_OPTIMIZER_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_OPTIMIZER_INL_HPP
#undef WICK_CPU_SIMD_OPTIMIZER_INL_HPP
#else
#define WICK_CPU_SIMD_OPTIMIZER_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
void sgd(T* parameter, T* velocity, const T* grad, int64_t count, const SgdTerms<T>& given) {
  const SgdTerms<T> terms = given;
  for_each_vector<T>(count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> value = access.load(parameter + i);
    Vec<T> step = hn::Mul(access.load(grad + i), splat(terms.sign));
    if (terms.weight_decay != 0) step = hn::MulAdd(splat(terms.weight_decay), value, step);
    if (velocity != nullptr) {
      const Vec<T> momentum = splat(terms.momentum);
      const Vec<T> moved =
          hn::MulAdd(momentum, access.load(velocity + i), hn::Mul(splat(terms.undamped), step));
      access.store(velocity + i, moved);
      step = terms.nesterov ? hn::MulAdd(momentum, moved, step) : moved;
    }
    access.store(parameter + i, hn::NegMulAdd(splat(terms.lr), step, value));
  });
}

template <class T>
void adamw(T* parameter, T* mean, T* square, const T* grad, int64_t count,
           const AdamWTerms<T>& given) {
  const AdamWTerms<T> terms = given;
  for_each_vector<T>(count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> g = access.load(grad + i);
    const Vec<T> old_mean = access.load(mean + i);
    const Vec<T> m = hn::MulAdd(splat(terms.one_minus_beta1), hn::Sub(g, old_mean), old_mean);
    const Vec<T> v = hn::MulAdd(hn::Mul(splat(terms.one_minus_beta2), g), g,
                                hn::Mul(splat(terms.beta2), access.load(square + i)));
    const Vec<T> spread =
        hn::MulAdd(hn::Sqrt(v), splat(terms.inverse_correction2), splat(terms.eps));
    const Vec<T> decayed = hn::Mul(access.load(parameter + i), splat(terms.decay));
    access.store(mean + i, m);
    access.store(square + i, v);
    access.store(parameter + i, hn::NegMulAdd(splat(terms.step_size), hn::Div(m, spread), decayed));
  });
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
