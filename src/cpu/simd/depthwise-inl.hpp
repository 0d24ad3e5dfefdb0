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

/// Computes `Pixels` pixels from `first` on. They share each load of a weight, and their
/// independent sums hide the FMA's latency. If too few are left, the last one is repeated.
template <int Pixels, class T>
HWY_INLINE void depthwise_group(const DepthwisePixels<T>& x, int64_t first) {
  std::array<const T*, Pixels> from;
  std::array<T*, Pixels> to;
  WICK_UNROLLED
  for (int p = 0; p < Pixels; ++p) {
    const int64_t pixel = std::min<int64_t>(first + p, std::ssize(x.sources) - 1);
    from[p] = x.sources[pixel];
    to[p] = x.results[pixel];
  }
  const int64_t last_tap = x.taps.empty() ? 0 : x.taps.back().source;
  for_each_vector<T>(x.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
    std::array<Vec<T>, Pixels> sums;
    const Vec<T> bias = x.bias != nullptr ? access.load(x.bias + c) : zero<T>();
    WICK_UNROLLED
    for (Vec<T>& sum : sums) sum = bias;
    for (const DepthwiseTap& tap : x.taps) {
      const Vec<T> weight = access.load(x.weights + tap.weight + c);
      int64_t at = tap.source + c;
      // This hides how the offset is made. Otherwise each pixel gets a pointer of its own to
      // update.
      asm("" : "+r"(at));
      WICK_UNROLLED
      for (int p = 0; p < Pixels; ++p)
        sums[p] = hn::MulAdd(access.load(from[p] + at), weight, sums[p]);
    }
    if (x.finish.residual_offset != 0) {
      WICK_UNROLLED
      for (int p = 0; p < Pixels; ++p)
        sums[p] = hn::Add(sums[p], access.load(bytes_from(to[p] + c, x.finish.residual_offset)));
    }
    if (x.finish.clamps) {
      WICK_UNROLLED
      for (Vec<T>& sum : sums) sum = clamped(sum, splat(x.finish.ceiling));
    }
    WICK_UNROLLED
    for (int p = 0; p < Pixels; ++p) {
      // The last tap is the first to read a row of the source.
      prefetch(from[p] + last_tap + c, kPrefetchDistance);
      prefetch(to[p] + c, kPrefetchDistance);
      access.store(to[p] + c, sums[p]);
    }
  });
}

template <class T>
void depthwise(const DepthwisePixels<T>& given) {
  const DepthwisePixels<T> x = given;
  // Seven pointers are as many as x86 has registers for.
  constexpr int kPixels = 7;
  constexpr int kFewPixels = 2;
  int64_t first = 0;
  for (; first + kFewPixels < std::ssize(x.sources); first += kPixels)
    depthwise_group<kPixels>(x, first);
  if (first < std::ssize(x.sources)) depthwise_group<kFewPixels>(x, first);
}

/// Three taps at a time share each load of `dy`, and each has two sums, to hide the FMA's latency.
template <class T>
void add_depthwise_weight_grad(const Taps<T>& given, const T* dy, T* dweights) {
  const Taps<T> x = given;
  constexpr int kTaps = 3;
  const int64_t taps = std::ssize(x.taps);
  const int64_t pixels = std::ssize(x.pixels);
  for (int64_t first = 0; first < taps; first += kTaps) {
    for_each_vector<T>(x.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      std::array<int64_t, kTaps> offsets;
      std::array<std::array<Vec<T>, 2>, kTaps> sums;
      WICK_UNROLLED
      for (int t = 0; t < kTaps; ++t) {
        offsets[t] = x.taps[std::min(first + t, taps - 1)].offset + c;
        sums[t] = {zero<T>(), zero<T>()};
      }
      const auto add_pixel = [&](int64_t pixel, int half) WICK_INLINE_LAMBDA {
        const Vec<T> grad = access.load(dy + pixel * x.channels + c);
        WICK_UNROLLED
        for (int t = 0; t < kTaps; ++t)
          sums[t][half] =
              hn::MulAdd(access.load(x.pixels[pixel] + offsets[t]), grad, sums[t][half]);
      };
      for (int64_t pixel = 0; pixel + 1 < pixels; pixel += 2) {
        add_pixel(pixel, 0);
        add_pixel(pixel + 1, 1);
      }
      if (pixels % 2 != 0) add_pixel(pixels - 1, 0);
      WICK_UNROLLED
      for (int t = 0; t < kTaps; ++t) {
        if (first + t >= taps) break;
        T* to = dweights + (first + t) * x.channels + c;
        access.store(to, hn::Add(access.load(to), hn::Add(sums[t][0], sums[t][1])));
      }
    });
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
