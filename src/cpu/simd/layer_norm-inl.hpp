// Layer norm and RMS norm of one row, and their gradients. The variance comes from the two-pass
// algorithm: first the mean, and then the squared distances from it.

#if defined(WICK_CPU_SIMD_LAYER_NORM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_LAYER_NORM_INL_HPP
#undef WICK_CPU_SIMD_LAYER_NORM_INL_HPP
#else
#define WICK_CPU_SIMD_LAYER_NORM_INL_HPP
#endif

#include "cpu/simd/reduce-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

template <class T>
HWY_INLINE RowMoments<T> row_moments(const T* x, const RowNorm<T>& norm, double eps) {
  const auto count = static_cast<double>(norm.length);
  T mean = 0;
  if (norm.centred) {
    // The mean is taken relative to the first element, so that a large common offset costs no
    // precision.
    const Vec<T> first = splat(std::isfinite(x[0]) ? x[0] : T(0));
    const double distance =
        sum_terms<T>(norm.length, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
          return access.pad(hn::Sub(access.load(x + i), first), zero<T>());
        });
    mean = static_cast<T>(hn::GetLane(first) + distance / count);
  }
  const double squares = sum_terms<T>(norm.length, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> centred = access.pad(hn::Sub(access.load(x + i), splat(mean)), zero<T>());
    return hn::Mul(centred, centred);
  });
  return {mean, static_cast<T>(1 / std::sqrt(squares / count + eps))};
}

template <class T>
RowMoments<T> centred_moments(const T* x, int64_t count, double eps) {
  return row_moments<T>(x, {nullptr, nullptr, count, /*centred=*/true}, eps);
}

template <class T>
RowMoments<T> layer_norm(T* y, const T* x, const RowNorm<T>& given, double eps) {
  const RowNorm<T> norm = given;
  const RowMoments<T> moments = row_moments(x, norm, eps);
  const T mean = moments.mean;
  const T invstd = moments.invstd;
  for_each_vector<T>(norm.length, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    Vec<T> value = hn::Mul(hn::Sub(access.load(x + i), splat(mean)), splat(invstd));
    if (norm.weight != nullptr) value = hn::Mul(value, access.load(norm.weight + i));
    if (norm.bias != nullptr) value = hn::Add(value, access.load(norm.bias + i));
    access.store(y + i, value);
  });
  return moments;
}

/// With x̂ the normalised input and g = dy * weight, dx = (g - mean(g) - x̂ * mean(g * x̂)) *
/// invstd. RMS norm leaves out mean(g).
template <class T>
void layer_norm_grad(T* dx, T* dweight, T* dbias, const T* dy, const T* x, const RowNorm<T>& given,
                     RowMoments<T> moments) {
  const RowNorm<T> norm = given;
  const auto unit = [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> centred = hn::Sub(access.load(x + i), splat(moments.mean));
    return access.pad(hn::Mul(centred, splat(moments.invstd)), zero<T>());
  };
  const auto weighted = [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> grad = access.load(dy + i);
    return norm.weight != nullptr ? hn::Mul(grad, access.load(norm.weight + i)) : grad;
  };
  const auto mean_of = [&](const auto& term) WICK_INLINE_LAMBDA {
    return splat(
        static_cast<T>(sum_terms<T>(norm.length, term) / static_cast<double>(norm.length)));
  };
  const Vec<T> offset = norm.centred ? mean_of(weighted) : zero<T>();
  const Vec<T> slope = mean_of([=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    return hn::Mul(weighted(i, access), unit(i, access));
  });
  for_each_vector<T>(norm.length, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
    const Vec<T> normal = unit(i, access);
    const Vec<T> across = hn::NegMulAdd(normal, slope, hn::Sub(weighted(i, access), offset));
    access.store(dx + i, hn::Mul(across, splat(moments.invstd)));
    if (dweight == nullptr) return;
    const Vec<T> grad = access.load(dy + i);
    access.store(dweight + i, hn::MulAdd(grad, normal, access.load(dweight + i)));
    access.store(dbias + i, hn::Add(grad, access.load(dbias + i)));
  });
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
