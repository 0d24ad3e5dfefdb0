// The vector loops of fused optimizer steps: SGD, Adam with its variants, and RMSprop, which also
// serves Adagrad. Each reads and writes a parameter and its state once.

#if defined(WICK_CPU_SIMD_OPTIMIZER_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_OPTIMIZER_INL_HPP
#undef WICK_CPU_SIMD_OPTIMIZER_INL_HPP
#else
#define WICK_CPU_SIMD_OPTIMIZER_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

// The rules take their arguments by value, so that no store can be thought to change them.

template <class T>
HWY_INLINE Vec<T> descent(Vec<T> grad, Vec<T> value, const StepTerms<T>& terms) {
  const Vec<T> aimed = hn::Mul(grad, splat(terms.sign));
  return terms.weight_decay != 0 ? hn::MulAdd(splat(terms.weight_decay), value, aimed) : aimed;
}

template <class T>
HWY_INLINE Vec<T> flushed(Vec<T> x, T least) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(x), splat(least)), x);
}

template <class T>
HWY_INLINE Vec<T> next_square(Vec<T> square, Vec<T> grad, const StepTerms<T>& terms) {
  return flushed(hn::MulAdd(hn::Mul(splat(terms.square_gain), grad), grad,
                            hn::Mul(splat(terms.smoothing), square)),
                 terms.least_square);
}

template <class T>
void sgd(const StepRun<T> x, const StepTerms<T> terms) {
  for_each_vector<T>(x.count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> value = access.load(x.values + i);
    Vec<T> move = descent(access.load(x.grads + i), value, terms);
    if (x.momenta != nullptr) {
      const Vec<T> momentum = splat(terms.momentum);
      const Vec<T> velocity =
          hn::MulAdd(momentum, access.load(x.momenta + i), hn::Mul(splat(terms.gain), move));
      access.store(x.momenta + i, flushed(velocity, terms.least_momentum));
      move = terms.nesterov ? hn::MulAdd(momentum, velocity, move) : velocity;
    }
    access.store(x.values + i, hn::NegMulAdd(splat(terms.step_size), move, value));
  });
}

/// A `Plain` step takes the gradient as it is, and has no AMSGrad. It is AdamW's usual one.
template <class T, bool Plain>
void adam(const StepRun<T> x, const StepTerms<T> terms) {
  for_each_vector<T>(x.count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> value = access.load(x.values + i);
    const Vec<T> given = access.load(x.grads + i);
    const Vec<T> grad = Plain ? given : descent(given, value, terms);
    const Vec<T> old_mean = access.load(x.momenta + i);
    const Vec<T> mean = hn::MulAdd(splat(terms.gain), hn::Sub(grad, old_mean), old_mean);
    Vec<T> square = next_square(access.load(x.squares + i), grad, terms);
    access.store(x.momenta + i, flushed(mean, terms.least_momentum));
    access.store(x.squares + i, square);
    if (!Plain && x.third != nullptr) {
      const Vec<T> peak = access.load(x.third + i);
      square = hn::IfThenElse(hn::Gt(peak, square), peak, square);
      access.store(x.third + i, square);
    }
    const Vec<T> spread = hn::MulAdd(hn::Sqrt(square), splat(terms.correction), splat(terms.eps));
    const Vec<T> move =
        !Plain && terms.rule == kernel::Step::Rule::NAdam
            ? hn::MulAdd(splat(terms.grad_share), grad, hn::Mul(splat(terms.mean_share), mean))
            : mean;
    access.store(x.values + i, hn::NegMulAdd(splat(terms.step_size), hn::Div(move, spread),
                                             hn::Mul(value, splat(terms.decay))));
  });
}

template <class T>
void rms_prop(const StepRun<T> x, const StepTerms<T> terms) {
  for_each_vector<T>(x.count, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> value = access.load(x.values + i);
    const Vec<T> grad = descent(access.load(x.grads + i), value, terms);
    Vec<T> square = next_square(access.load(x.squares + i), grad, terms);
    access.store(x.squares + i, square);
    if (x.third != nullptr) {
      const Vec<T> old_mean = access.load(x.third + i);
      const Vec<T> mean = hn::MulAdd(splat(terms.square_gain), hn::Sub(grad, old_mean), old_mean);
      // The mean goes when its square does, because its own square must not exceed that.
      const auto faded = hn::Lt(square, splat(terms.least_square));
      access.store(x.third + i, hn::IfThenZeroElse(faded, flushed(mean, terms.least_momentum)));
      square = hn::IfThenZeroElse(faded, hn::NegMulAdd(mean, mean, square));
    }
    Vec<T> move = hn::Div(grad, hn::Add(hn::Sqrt(square), splat(terms.eps)));
    if (x.momenta != nullptr) {
      move = hn::MulAdd(splat(terms.momentum), access.load(x.momenta + i), move);
      access.store(x.momenta + i, flushed(move, terms.least_momentum));
    }
    access.store(x.values + i, hn::NegMulAdd(splat(terms.step_size), move, value));
  });
}

template <class T>
void step(const StepRun<T>& run, const StepTerms<T>& terms) {
  using Rule = kernel::Step::Rule;
  if (terms.rule == Rule::Sgd) {
    sgd(run, terms);
  } else if (terms.rule == Rule::RmsProp || terms.rule == Rule::Adagrad) {
    rms_prop(run, terms);
  } else if (terms.rule == Rule::Adam && terms.sign > 0 && terms.weight_decay == 0 &&
             run.third == nullptr) {
    adam<T, true>(run, terms);
  } else {
    adam<T, false>(run, terms);
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
