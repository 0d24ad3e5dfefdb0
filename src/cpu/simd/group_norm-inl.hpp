// The inner loops of group norm that batch norm does not have: those over channels that are
// contiguous planes, and the gradient, whose terms the weight does not scale alike.

#if defined(WICK_CPU_SIMD_GROUP_NORM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_GROUP_NORM_INL_HPP
#undef WICK_CPU_SIMD_GROUP_NORM_INL_HPP
#else
#define WICK_CPU_SIMD_GROUP_NORM_INL_HPP
#endif

#include "cpu/simd/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
void normalize_planes(T* y, const T* x, int64_t positions, const ChannelAffine<T>& affine) {
  for (int64_t c = 0; c < affine.channels; ++c, x += positions, y += positions) {
    const Vec<T> mean = splat(affine.mean[c]);
    const Vec<T> scale = splat(affine.scale[c]);
    const Vec<T> shift = splat(affine.shift[c]);
    for_each_vector<T>(positions, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
      access.store(y + i, hn::MulAdd(hn::Sub(access.load(x + i), mean), scale, shift));
    });
  }
}

template <class T>
void plane_grad_sums(double* sums, const T* dy, const T* x, int64_t positions,
                     const ChannelAffine<T>& affine) {
  for (int64_t c = 0; c < affine.channels; ++c, x += positions, dy += positions) {
    const Vec<T> mean = splat(affine.mean[c]);
    sums[affine.channels + c] = sum_terms<T>(positions, [=](int64_t i,
                                                            auto access) WICK_INLINE_LAMBDA {
      return access.pad(hn::Mul(access.load(dy + i), hn::Sub(access.load(x + i), mean)), zero<T>());
    });
    sums[c] = sum(dy, positions);
  }
}

/// `term(values)` gives a vector of one of the per-channel arrays.
template <class T, class Term>
HWY_INLINE Vec<T> group_norm_grad(Vec<T> dy, Vec<T> x, const ChannelAffine<T>& affine,
                                  const T* slopes, const Term& term) {
  return hn::NegMulAdd(hn::Sub(x, term(affine.mean)), term(slopes),
                       hn::MulSub(dy, term(affine.scale), term(affine.shift)));
}

template <class T>
void group_norm_plane_grad(T* dx, const T* dy, const T* x, int64_t positions,
                           const ChannelAffine<T>& terms, const T* slopes) {
  const ChannelAffine<T> affine = terms;
  for (int64_t c = 0, at = 0; c < affine.channels; ++c, at += positions) {
    const auto term = [=](const T* values) WICK_INLINE_LAMBDA { return splat(values[c]); };
    for_each_vector<T>(positions, [&](int64_t i, auto access) WICK_INLINE_LAMBDA {
      access.store(dx + at + i, group_norm_grad<T>(access.load(dy + at + i),
                                                   access.load(x + at + i), affine, slopes, term));
    });
  }
}

template <class T>
void group_norm_row_grad(T* dx, const T* dy, const T* x, int64_t positions,
                         const ChannelAffine<T>& terms, const T* slopes) {
  const ChannelAffine<T> affine = terms;
  for (int64_t at = 0; at < positions * affine.channels; at += affine.channels) {
    for_each_vector<T>(affine.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const auto term = [=](const T* values) WICK_INLINE_LAMBDA { return access.load(values + c); };
      access.store(dx + at + c, group_norm_grad<T>(access.load(dy + at + c),
                                                   access.load(x + at + c), affine, slopes, term));
    });
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
