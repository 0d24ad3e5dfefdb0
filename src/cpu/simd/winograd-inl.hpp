// The transforms of Winograd F(2×2, 3×3), from Lavin and Gray, "Fast algorithms for convolutional
// neural networks". Each applies one small matrix down the columns of a square and then along its
// rows, with vectors along the channels. In the paper's terms, `from_patch` is Bᵀ d B,
// `from_filter` is G g Gᵀ, and `to_results` is Aᵀ m A.

#if defined(WICK_CPU_SIMD_WINOGRAD_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_WINOGRAD_INL_HPP
#undef WICK_CPU_SIMD_WINOGRAD_INL_HPP
#else
#define WICK_CPU_SIMD_WINOGRAD_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Applies the 1-d transform `line` in both directions. `load(i)` returns element i of the input
/// square, and `store(i, v)` takes element i of the result, both in row-major order.
template <std::size_t Side, class Line, class Load, class Store>
HWY_INLINE void transform_square(const Line& line, const Load& load, const Store& store) {
  using Run = std::array<Vec<float>, Side>;
  using Image = decltype(line(Run()));
  constexpr std::size_t kResults = std::tuple_size_v<Image>;
  std::array<Run, kResults> halfway;
  WICK_UNROLLED
  for (std::size_t j = 0; j < Side; ++j) {
    Run column;
    WICK_UNROLLED
    for (std::size_t i = 0; i < Side; ++i) column[i] = load(i * Side + j);
    const Image image = line(column);
    WICK_UNROLLED
    for (std::size_t i = 0; i < kResults; ++i) halfway[i][j] = image[i];
  }
  WICK_UNROLLED
  for (std::size_t i = 0; i < kResults; ++i) {
    const Image image = line(halfway[i]);
    WICK_UNROLLED
    for (std::size_t j = 0; j < kResults; ++j) store(i * kResults + j, image[j]);
  }
}

/// Detects a value that is NaN or so large that its square overflows, at one FMA for each vector.
struct RangeCheck {
  HWY_INLINE Vec<float> operator()(Vec<float> v) {
    squares = hn::MulAdd(v, v, squares);
    return v;
  }
  [[nodiscard]] HWY_INLINE bool passed() const {
    return hn::AllTrue(Tag<float>(), hn::IsFinite(squares));
  }

  Vec<float> squares;
};

template <std::size_t Side, class Line>
HWY_INLINE void from_pixels(const Line& line, float* planes, int64_t plane,
                            const float* const* pixels, int64_t count) {
  for_each_vector<float>(count, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
    transform_square<Side>(
        line, [&](std::size_t i) WICK_INLINE_LAMBDA { return access.load(pixels[i] + c); },
        [&](int64_t i, Vec<float> v)
            WICK_INLINE_LAMBDA { Whole().store(planes + i * plane + c, v); });
  });
}

template <std::size_t Side, class Line, class Check>
HWY_INLINE void between_runs(const Line& line, float* to, int64_t to_stride, const float* from,
                             int64_t from_stride, int64_t count, Check& check) {
  for (int64_t c = 0; c < count; c += kLanes<float>) {
    transform_square<Side>(
        line,
        [&](int64_t i) WICK_INLINE_LAMBDA { return Whole().load(from + i * from_stride + c); },
        [&](int64_t i, Vec<float> v)
            WICK_INLINE_LAMBDA { Whole().store(to + i * to_stride + c, check(v)); });
  }
}

inline void from_patch(float* planes, int64_t plane, const float* const* pixels, int64_t count) {
  const auto line = [](const std::array<Vec<float>, 4>& d) WICK_INLINE_LAMBDA {
    return std::array{hn::Sub(d[0], d[2]), hn::Add(d[1], d[2]), hn::Sub(d[2], d[1]),
                      hn::Sub(d[3], d[1])};
  };
  from_pixels<4>(line, planes, plane, pixels, count);
}

inline void from_filter(float* planes, int64_t plane, const float* taps, int64_t tap,
                        int64_t count) {
  const auto line = [](const std::array<Vec<float>, 3>& g) WICK_INLINE_LAMBDA {
    const Vec<float> half = splat(0.5F);
    const Vec<float> ends = hn::Mul(hn::Add(g[0], g[2]), half);
    return std::array{g[0], hn::MulAdd(g[1], half, ends), hn::NegMulAdd(g[1], half, ends), g[2]};
  };
  const auto unchecked = [](Vec<float> v) WICK_INLINE_LAMBDA { return v; };
  between_runs<3>(line, planes, plane, taps, tap, count, unchecked);
}

inline bool to_results(float* const* pixels, const float* planes, int64_t plane, const float* bias,
                       int64_t count) {
  const auto line = [](const std::array<Vec<float>, 4>& m) WICK_INLINE_LAMBDA {
    return std::array{hn::Add(hn::Add(m[1], m[2]), m[0]), hn::Add(hn::Sub(m[1], m[2]), m[3])};
  };
  RangeCheck check{zero<float>()};
  for_each_vector<float>(count, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
    const Vec<float> shift = bias != nullptr ? access.load(bias + c) : zero<float>();
    transform_square<4>(
        line, [&](int64_t i) WICK_INLINE_LAMBDA { return access.load(planes + i * plane + c); },
        [&](std::size_t i, Vec<float> v)
            WICK_INLINE_LAMBDA { access.store(pixels[i] + c, hn::Add(check(v), shift)); });
  });
  return check.passed();
}

inline void from_results(float* planes, int64_t plane, const float* const* pixels, int64_t count) {
  const auto line = [](const std::array<Vec<float>, 2>& y) WICK_INLINE_LAMBDA {
    return std::array{y[0], hn::Add(y[0], y[1]), hn::Sub(y[0], y[1]), y[1]};
  };
  from_pixels<2>(line, planes, plane, pixels, count);
}

inline bool to_filter(float* taps, int64_t tap, const float* planes, int64_t plane, int64_t count) {
  const auto line = [](const std::array<Vec<float>, 4>& u) WICK_INLINE_LAMBDA {
    const Vec<float> half = splat(0.5F);
    const Vec<float> middle = hn::Add(u[1], u[2]);
    return std::array{hn::MulAdd(middle, half, u[0]), hn::Mul(hn::Sub(u[1], u[2]), half),
                      hn::MulAdd(middle, half, u[3])};
  };
  RangeCheck check{zero<float>()};
  between_runs<4>(line, taps, tap, planes, plane, count, check);
  return check.passed();
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
