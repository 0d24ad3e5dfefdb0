// The FFT's butterflies and pointwise products, compiled once for each instruction set.

// Under a sanitizer, Highway's Reverse asserts through libhwy, which Wick does not link.
#define HWY_IS_DEBUG_BUILD 0

#include "cpu/simd/fft.hpp"

#include "cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/fft.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {
namespace {

/// A complex number in each lane.
template <class T>
struct Phasors {
  Vec<T> re;
  Vec<T> im;
};

template <class T>
HWY_INLINE Phasors<T> plus(const Phasors<T>& a, const Phasors<T>& b) {
  return {hn::Add(a.re, b.re), hn::Add(a.im, b.im)};
}

template <class T>
HWY_INLINE Phasors<T> minus(const Phasors<T>& a, const Phasors<T>& b) {
  return {hn::Sub(a.re, b.re), hn::Sub(a.im, b.im)};
}

template <class T>
HWY_INLINE Phasors<T> times(const Phasors<T>& a, const Phasors<T>& b) {
  return {hn::NegMulAdd(a.im, b.im, hn::Mul(a.re, b.re)),
          hn::MulAdd(a.im, b.re, hn::Mul(a.re, b.im))};
}

/// a + i b.
template <class T>
HWY_INLINE Phasors<T> plus_i(const Phasors<T>& a, const Phasors<T>& b) {
  return {hn::Sub(a.re, b.im), hn::Add(a.im, b.re)};
}

/// a - i b.
template <class T>
HWY_INLINE Phasors<T> minus_i(const Phasors<T>& a, const Phasors<T>& b) {
  return {hn::Add(a.re, b.im), hn::Sub(a.im, b.re)};
}

/// a * factor + sum, for a real factor.
template <class T>
HWY_INLINE Phasors<T> add_scaled(const Phasors<T>& sum, const Phasors<T>& a, T factor) {
  return {hn::MulAdd(a.re, splat(factor), sum.re), hn::MulAdd(a.im, splat(factor), sum.im)};
}

template <class T>
HWY_INLINE Phasors<T> conjugate_if(bool wanted, const Phasors<T>& a) {
  return {a.re, wanted ? hn::Neg(a.im) : a.im};
}

template <class T>
HWY_INLINE Phasors<T> in_each_lane(const std::complex<T>& value) {
  return {splat(value.real()), splat(value.imag())};
}

/// The numbers of `T` in one element of a bundle.
template <class T>
constexpr int64_t kElement = 2 * kLanes<T>;

template <class T>
HWY_INLINE Phasors<T> load_element(const T* bundle, int64_t i) {
  const T* element = bundle + i * kElement<T>;
  return {Whole().load(element), Whole().load(element + kLanes<T>)};
}

template <class T>
HWY_INLINE void store_element(T* bundle, int64_t i, const Phasors<T>& value) {
  T* element = bundle + i * kElement<T>;
  Whole().store(element, value.re);
  Whole().store(element + kLanes<T>, value.im);
}

/// Loads `count` complex numbers of a row into the first lanes, and zeros into the others.
template <class T>
HWY_INLINE Phasors<T> load_run(const T* row, int64_t count) {
  std::array<T, kElement<T>> padded;
  if (count < kLanes<T>) {
    padded.fill(0);
    std::copy_n(row, 2 * count, padded.data());
  }
  Phasors<T> value;
  hn::LoadInterleaved2(Tag<T>(), count < kLanes<T> ? padded.data() : row, value.re, value.im);
  return value;
}

template <class T>
HWY_INLINE void store_run(T* row, int64_t count, const Phasors<T>& value) {
  std::array<T, kElement<T>> padded;
  hn::StoreInterleaved2(value.re, value.im, Tag<T>(), count < kLanes<T> ? padded.data() : row);
  if (count < kLanes<T>) std::copy_n(padded.data(), 2 * count, row);
}

/// Like `load_run`, but it reads backwards from the complex number at `last`.
template <class T>
HWY_INLINE Phasors<T> load_reversed_run(const T* last, int64_t count) {
  if (count == kLanes<T>) {
    const Phasors<T> run = load_run(last - 2 * (count - 1), count);
    return {hn::Reverse(Tag<T>(), run.re), hn::Reverse(Tag<T>(), run.im)};
  }
  std::array<T, kElement<T>> reversed{};
  for (int64_t i = 0; i < count; ++i) std::copy_n(last - 2 * i, 2, reversed.data() + 2 * i);
  return load_run(reversed.data(), kLanes<T>);
}

/// A butterfly of an odd radix. Outputs k and radix - k share their sums: one of the inputs' even
/// part with cosines, and one of the odd part with sines. `Most` bounds the radix.
template <class T, int Most, class Load, class Store>
HWY_INLINE void odd_butterfly(int radix, const std::complex<T>* roots, const Load& load,
                              const Store& store) {
  const int half = radix / 2;
  std::array<Phasors<T>, Most / 2> even;
  std::array<Phasors<T>, Most / 2> odd;
  const Phasors<T> first = load(0);
  Phasors<T> total = first;
  _Pragma("GCC unroll 3") for (int r = 0; r < half; ++r) {
    const Phasors<T> low = load(r + 1);
    const Phasors<T> high = load(radix - 1 - r);
    even[r] = plus(low, high);
    odd[r] = minus(low, high);
    total = plus(total, even[r]);
  }
  store(0, total);
  _Pragma("GCC unroll 3") for (int k = 1; k <= half; ++k) {
    Phasors<T> cosines = first;
    Phasors<T> sines{zero<T>(), zero<T>()};
    int turn = 0;
    _Pragma("GCC unroll 3") for (int r = 0; r < half; ++r) {
      turn = turn + k < radix ? turn + k : turn + k - radix;
      cosines = add_scaled(cosines, even[r], roots[turn].real());
      sines = add_scaled(sines, odd[r], roots[turn].imag());
    }
    store(k, plus_i(cosines, sines));
    store(radix - k, minus_i(cosines, sines));
  }
}

/// A `Radix` of 0 stands for any odd one.
template <class T, int Radix, class Load, class Store>
HWY_INLINE void butterfly(const FftPass<T>& pass, const Load& load, const Store& store) {
  if constexpr (Radix == 2) {
    const Phasors<T> a = load(0);
    const Phasors<T> b = load(1);
    store(0, plus(a, b));
    store(1, minus(a, b));
  } else if constexpr (Radix == 4) {
    const Phasors<T> even_sum = plus(load(0), load(2));
    const Phasors<T> even_difference = minus(load(0), load(2));
    const Phasors<T> odd_sum = plus(load(1), load(3));
    const Phasors<T> odd_difference = minus(load(1), load(3));
    store(0, plus(even_sum, odd_sum));
    store(1, minus_i(even_difference, odd_difference));
    store(2, minus(even_sum, odd_sum));
    store(3, plus_i(even_difference, odd_difference));
  } else if constexpr (Radix == 0) {
    odd_butterfly<T, kLargestRadix>(pass.radix, pass.roots, load, store);
  } else {
    odd_butterfly<T, Radix>(Radix, pass.roots, load, store);
  }
}

// The forward transform of a signal whose real and imaginary parts are exchanged is its inverse
// transform, with the parts exchanged. So both directions share the butterflies and the twiddles.
template <class T, int Radix>
HWY_NOINLINE void pass_of_radix(T* __restrict y, const T* __restrict x, const FftPass<T> pass,
                                bool inverse) {
  const int radix = Radix != 0 ? Radix : pass.radix;
  const int64_t re = inverse ? kLanes<T> : 0;
  const int64_t im = kLanes<T> - re;
  const int64_t output_step = pass.stride * kElement<T>;
  const int64_t input_step = pass.groups * output_step;
  for (int64_t j = 0; j < pass.groups; ++j) {
    const std::complex<T>* twiddles = pass.twiddles + j * (radix - 1);
    for (int64_t q = 0; q < output_step; q += kElement<T>) {
      const T* inputs = x + j * output_step + q;
      T* outputs = y + j * radix * output_step + q;
      const auto load = [&](int r) WICK_INLINE_LAMBDA {
        return Phasors<T>{Whole().load(inputs + r * input_step + re),
                          Whole().load(inputs + r * input_step + im)};
      };
      const auto store = [&](int k, Phasors<T> value) WICK_INLINE_LAMBDA {
        if (k != 0 && j != 0) value = times(value, in_each_lane(twiddles[k - 1]));
        Whole().store(outputs + k * output_step + re, value.re);
        Whole().store(outputs + k * output_step + im, value.im);
      };
      butterfly<T, Radix>(pass, load, store);
    }
  }
}

template <class T>
void run_pass(T* y, const T* x, const FftPass<T>& pass, bool inverse) {
  switch (pass.radix) {
    case 2: pass_of_radix<T, 2>(y, x, pass, inverse); break;
    case 3: pass_of_radix<T, 3>(y, x, pass, inverse); break;
    case 4: pass_of_radix<T, 4>(y, x, pass, inverse); break;
    case 5: pass_of_radix<T, 5>(y, x, pass, inverse); break;
    case 7: pass_of_radix<T, 7>(y, x, pass, inverse); break;
    default: pass_of_radix<T, 0>(y, x, pass, inverse);
  }
}

template <class T>
HWY_INLINE Phasors<T> load_factors(const FftFactors<T>& factors, int64_t k, int64_t count) {
  return conjugate_if(factors.conjugated,
                      load_run(reinterpret_cast<const T*>(factors.values + k), count));
}

template <class T>
HWY_INLINE Phasors<T> broadcast_factor(const FftFactors<T>& factors, int64_t k) {
  return conjugate_if(factors.conjugated, in_each_lane(factors.values[k]));
}

template <class T>
void multiply_row(T* x, const FftFactors<T>& factors) {
  for (int64_t k = 0; k < factors.count; k += kLanes<T>) {
    const int64_t count = std::min(kLanes<T>, factors.count - k);
    store_run(x + 2 * k, count, times(load_run(x + 2 * k, count), load_factors(factors, k, count)));
  }
}

template <class T>
void multiply_bundle(T* x, const FftFactors<T>& factors) {
  for (int64_t k = 0; k < factors.count; ++k)
    store_element(x, k, times(load_element(x, k), broadcast_factor(factors, k)));
}

template <class T>
void multiply_lanes(T* x, const T* factors, int64_t count, bool conjugated) {
  for (int64_t k = 0; k < count; ++k)
    store_element(x, k,
                  times(load_element(x, k), conjugate_if(conjugated, load_element(factors, k))));
}

template <class T>
HWY_INLINE Phasors<T> untangled(const Phasors<T>& own, const Phasors<T>& opposite,
                                const Phasors<T>& factor) {
  const Phasors<T> mirrored = conjugate_if(true, opposite);
  return plus(mirrored, times(minus(own, mirrored), factor));
}

template <class T>
void untangle_row(T* y, const T* x, int64_t half, const FftFactors<T>& factors) {
  for (int64_t k = 0; k < factors.count; k += kLanes<T>) {
    const int64_t count = std::min(kLanes<T>, factors.count - k);
    store_run(y + 2 * k, count,
              untangled(load_run(x + 2 * k, count), load_reversed_run(x + 2 * (half - k), count),
                        load_factors(factors, k, count)));
  }
}

template <class T>
void untangle_bundle(T* y, const T* x, int64_t half, const FftFactors<T>& factors) {
  for (int64_t k = 0; k < factors.count; ++k) {
    store_element(
        y, k,
        untangled(load_element(x, k), load_element(x, half - k), broadcast_factor(factors, k)));
  }
}

template <class T>
void bundle_columns(T* bundle, const T* matrix, const FftColumns& columns) {
  for (int64_t row = 0; row < columns.rows; ++row)
    store_element(bundle, row, load_run(matrix + 2 * row * columns.stride, columns.columns));
}

template <class T>
void unbundle_columns(T* matrix, const T* bundle, const FftColumns& columns) {
  for (int64_t row = 0; row < columns.rows; ++row)
    store_run(matrix + 2 * row * columns.stride, columns.columns, load_element(bundle, row));
}

template <class T>
FftRoutines<T> make_fft_routines() {
  return {.pass = run_pass<T>,
          .rows = {multiply_row<T>, untangle_row<T>},
          .bundles = {multiply_bundle<T>, untangle_bundle<T>},
          .bundle_columns = bundle_columns<T>,
          .unbundle_columns = unbundle_columns<T>,
          .multiply_lanes = multiply_lanes<T>};
}

}  // namespace
}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {

template <class T>
const FftRoutines<T>& fft_routines() {
  static const FftRoutines<T> chosen = WICK_FOR_TARGET(make_fft_routines<T>)();
  return chosen;
}

template const FftRoutines<float>& fft_routines();
template const FftRoutines<double>& fft_routines();

}  // namespace wick::cpu

#endif
