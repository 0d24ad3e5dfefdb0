// The inner loops of batch normalisation, over [rows, channels] with vectors along the channels:
// the sums for the statistics, the affine transform with a fused ReLU, and their gradients.

#if defined(WICK_CPU_SIMD_BATCH_NORM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_BATCH_NORM_INL_HPP
#undef WICK_CPU_SIMD_BATCH_NORM_INL_HPP
#else
#define WICK_CPU_SIMD_BATCH_NORM_INL_HPP
#endif

#include "cpu/simd/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
void centred_sums(T* sums, const T* x, int64_t rows, const T* mean, int64_t channels) {
  sum_terms_by_column<T, 2>(
      sums, rows, channels, [=](int64_t row, int64_t c, auto access) WICK_INLINE_LAMBDA {
        const Vec<T> centred = hn::Sub(access.load(x + row * channels + c), access.load(mean + c));
        return std::array{centred, hn::Mul(centred, centred)};
      });
}

template <class T>
struct Normalized {
  Vec<T> centred;
  Vec<T> y;
};

// Backward recomputes this, bit for bit, to find the ReLU's mask without reading y.
template <class T, class Access>
HWY_INLINE Normalized<T> normalized(const T* row, int64_t c, const ChannelAffine<T>& affine,
                                    Access access) {
  const Vec<T> centred = hn::Sub(access.load(row + c), access.load(affine.mean + c));
  return {centred,
          hn::MulAdd(centred, access.load(affine.scale + c), access.load(affine.shift + c))};
}

template <class T>
void normalize(T* y, const T* x, int64_t rows, const ChannelAffine<T>& terms) {
  const ChannelAffine<T> affine = terms;
  for (int64_t row = 0; row < rows; ++row, x += affine.channels, y += affine.channels) {
    for_each_vector<T>(affine.channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const Vec<T> value = normalized(x, c, affine, access).y;
      access.store(y + c, affine.relu ? relu(value) : value);
    });
  }
}

template <class T>
void normalize_grad_sums(T* sums, const T* dy, const T* x, int64_t rows,
                         const ChannelAffine<T>& terms) {
  const ChannelAffine<T> affine = terms;
  sum_terms_by_column<T, 2>(
      sums, rows, affine.channels, [&](int64_t row, int64_t c, auto access) WICK_INLINE_LAMBDA {
        const auto [centred, y] = normalized(x + row * affine.channels, c, affine, access);
        Vec<T> grad = access.load(dy + row * affine.channels + c);
        if (affine.relu) grad = relu_grad(grad, y);
        return std::array{grad, hn::Mul(grad, centred)};
      });
}

template <class T>
void normalize_grad(T* dx, const T* dy, const T* x, int64_t rows, const ChannelAffine<T>& forward,
                    const T* terms) {
  const ChannelAffine<T> affine = forward;
  const int64_t channels = affine.channels;
  for (int64_t at = 0; at < rows * channels; at += channels) {
    for_each_vector<T>(channels, [&](int64_t c, auto access) WICK_INLINE_LAMBDA {
      const auto [centred, y] = normalized(x + at, c, affine, access);
      Vec<T> grad = access.load(dy + at + c);
      if (affine.relu) grad = relu_grad(grad, y);
      if (terms != nullptr) {
        grad = hn::Sub(grad, access.load(terms + c));
        grad = hn::NegMulAdd(centred, access.load(terms + channels + c), grad);
      }
      access.store(dx + at + c, hn::Mul(grad, access.load(affine.scale + c)));
    });
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
