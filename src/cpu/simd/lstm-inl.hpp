// The pointwise part of an LSTM cell, for one row of a batch, and its gradient:
//
//   c = sigmoid(forget) * previous_c + sigmoid(input) * tanh(candidate)
//   h = sigmoid(output) * tanh(c)

#if defined(WICK_CPU_SIMD_LSTM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_LSTM_INL_HPP
#undef WICK_CPU_SIMD_LSTM_INL_HPP
#else
#define WICK_CPU_SIMD_LSTM_INL_HPP
#endif

#include "cpu/simd/exponential-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Prefetches the same place in the next row, which has `parts` parts of `width` elements. The
/// parts are too short for the hardware prefetcher to follow.
template <class T>
HWY_INLINE void prefetch_next_row(const T* at, int64_t width, int64_t parts) {
  WICK_UNROLLED
  for (int64_t part = 0; part < parts; ++part)
    prefetch(at + part * width, parts * width * sizeof(T));
}

template <class T>
void lstm_gates(T* gates, T* c, T* h, const T* from_input, const T* from_state, const T* previous_c,
                int64_t width) {
  for_each_vector<T>(width, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    for (const T* sums : {from_input, from_state}) prefetch_next_row(sums + i, width, 4);
    for (const T* states : {c, h}) prefetch_next_row(states + i, width, 1);
    const auto sum_of = [&](int gate) WICK_INLINE_LAMBDA {
      return hn::Add(access.load(from_input + gate * width + i),
                     access.load(from_state + gate * width + i));
    };
    const Vec<T> input = sigmoid(sum_of(0));
    const Vec<T> forget = sigmoid(sum_of(1));
    const Vec<T> candidate = tanh(sum_of(2));
    const Vec<T> output = sigmoid(sum_of(3));
    const Vec<T> cell = hn::MulAdd(forget, access.load(previous_c + i), hn::Mul(input, candidate));
    access.store(gates + i, input);
    access.store(gates + width + i, forget);
    access.store(gates + 2 * width + i, candidate);
    access.store(gates + 3 * width + i, output);
    access.store(c + i, cell);
    access.store(h + i, hn::Mul(output, tanh(cell)));
  });
}

template <class T>
void lstm_gates_grad(T* dsums, T* dprevious_c, const T* gates, const T* previous_c, const T* c,
                     const T* dh, const T* dc, int64_t width) {
  const Vec<T> one = splat(T(1));
  for_each_vector<T>(width, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
    prefetch_next_row(gates + i, width, 4);
    prefetch_next_row(dsums + i, width, 4);
    for (const T* states : {previous_c, dh}) prefetch_next_row(states + i, width, 1);
    const auto before_sigmoid = [&](Vec<T> grad, Vec<T> y) WICK_INLINE_LAMBDA {
      return hn::Mul(grad, hn::Mul(hn::Sub(one, y), y));
    };
    const auto before_tanh = [&](Vec<T> grad, Vec<T> y) WICK_INLINE_LAMBDA {
      return hn::Mul(grad, hn::NegMulAdd(y, y, one));
    };
    const Vec<T> input = access.load(gates + i);
    const Vec<T> forget = access.load(gates + width + i);
    const Vec<T> candidate = access.load(gates + 2 * width + i);
    const Vec<T> output = access.load(gates + 3 * width + i);
    const Vec<T> squashed = tanh(access.load(c + i));
    const Vec<T> dstate = access.load(dh + i);
    const Vec<T> dcell =
        hn::Add(access.load(dc + i), before_tanh(hn::Mul(dstate, output), squashed));
    access.store(dsums + i, before_sigmoid(hn::Mul(dcell, candidate), input));
    access.store(dsums + width + i,
                 before_sigmoid(hn::Mul(dcell, access.load(previous_c + i)), forget));
    access.store(dsums + 2 * width + i, before_tanh(hn::Mul(dcell, input), candidate));
    access.store(dsums + 3 * width + i, before_sigmoid(hn::Mul(dstate, squashed), output));
    access.store(dprevious_c + i, hn::Mul(dcell, forget));
  });
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
