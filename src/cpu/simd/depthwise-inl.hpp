// Direct depthwise convolution and its weight's gradient, over channels-last images. Each channel
// has its own filter, so there is no GEMM to form, and the vectors run along the channels.

#if defined(WICK_CPU_SIMD_DEPTHWISE_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_DEPTHWISE_INL_HPP
#undef WICK_CPU_SIMD_DEPTHWISE_INL_HPP
#else
#define WICK_CPU_SIMD_DEPTHWISE_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
void depthwise(const Taps<T>& given, const T* weights, const T* bias, T* const* y) {
  const Taps<T> x = given;
  // Four pixels share each load of a weight, and their independent sums hide the FMA's latency.
  constexpr int kPixels = 4;
  const int64_t count = std::ssize(x.pixels);
  for (int64_t first = 0; first < count; first += kPixels) {
    std::array<const T*, kPixels> from;
    std::array<T*, kPixels> to;
    for (int p = 0; p < kPixels; ++p) {
      // A last group of fewer than four repeats its last pixel.
      from[p] = x.pixels[std::min(first + p, count - 1)];
      to[p] = y[std::min(first + p, count - 1)];
    }
    for_each_vector<T>(x.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      std::array<Vec<T>, kPixels> sums;
      WICK_UNROLLED
      for (Vec<T>& sum : sums) sum = bias != nullptr ? access.load(bias + c) : zero<T>();
      int64_t at = c;
      for (const Segment& tap : x.taps) {
        const Vec<T> weight = access.load(weights + at);
        at += x.channels;
        WICK_UNROLLED
        for (int p = 0; p < kPixels; ++p) {
          sums[p] = hn::MulAdd(access.load(from[p] + tap.offset + c), weight, sums[p]);
        }
      }
      WICK_UNROLLED
      for (int p = 0; p < kPixels; ++p) {
        prefetch(x.to_prefetch + ((first + p) * x.channels + c) * sizeof(T));
        prefetch(to[p] + c, kPrefetchDistance);
        access.store(to[p] + c, sums[p]);
      }
    });
  }
}

template <class T>
void add_depthwise_weight_grad(const Taps<T>& x, const T* dy, T* dweights) {
  for (const Segment& tap : x.taps) {
    for_each_vector<T>(x.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      Vec<T> sum = zero<T>();
      int64_t at = c;
      for (const T* pixel : x.pixels) {
        sum = hn::MulAdd(access.load(pixel + tap.offset + c), access.load(dy + at), sum);
        at += x.channels;
      }
      access.store(dweights + c, hn::Add(access.load(dweights + c), sum));
    });
    dweights += x.channels;
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
