// Helpers on top of Highway for loops over vectors: full and masked loads and stores, and
// prefetching. A loop body is written once, against an `access` that is `Whole` for full vectors
// and `Part` for the tail. Like every -inl.hpp, this file is compiled once for each instruction
// set.

#if defined(WICK_CPU_SIMD_LANES_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_LANES_INL_HPP
#undef WICK_CPU_SIMD_LANES_INL_HPP
#else
#define WICK_CPU_SIMD_LANES_INL_HPP
#endif

#include <hwy/highway.h>
#include <algorithm>
#include <array>
#include <bit>
#include "cpu/simd/routines.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Tag = hn::ScalableTag<T>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr int64_t kLanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vec<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}

template <class T>
HWY_INLINE Vec<T> zero() {
  return hn::Zero(Tag<T>());
}

/// Access to a whole vector.
struct Whole {
  template <class T>
  [[nodiscard]] HWY_INLINE Vec<T> load(const T* from) const {
    return hn::LoadU(Tag<T>(), from);
  }
  template <class T>
  HWY_INLINE void store(T* to, Vec<T> v) const {
    hn::StoreU(v, Tag<T>(), to);
  }
  template <class V>
  [[nodiscard]] HWY_INLINE V pad(V v, V /*padding*/) const {
    return v;
  }
};

/// Access to a vector's first `count` lanes. The others load as zeros, and touch no memory.
struct Part {
  int64_t count;

  template <class T>
  [[nodiscard]] HWY_INLINE Vec<T> load(const T* from) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    return hn::MaskedLoad(hn::FirstN(Tag<T>(), count), Tag<T>(), from);
#else
    std::array<T, kLanes<T>> lanes{};
    std::copy_n(from, count, lanes.data());
    return Whole().load(lanes.data());
#endif
  }
  template <class T>
  HWY_INLINE void store(T* to, Vec<T> v) const {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    hn::BlendedStore(v, hn::FirstN(Tag<T>(), count), Tag<T>(), to);
#else
    std::array<T, kLanes<T>> lanes;
    Whole().store(lanes.data(), v);
    std::copy_n(lanes.data(), count, to);
#endif
  }
  /// Replaces the lanes beyond `count`.
  template <class V>
  [[nodiscard]] HWY_INLINE V pad(V v, V padding) const {
    return hn::IfThenElse(hn::FirstN(hn::DFromV<V>(), count), v, padding);
  }
};

#define WICK_INLINE_LAMBDA __attribute__((always_inline))
// A loop over an array of vectors must be unrolled. Otherwise the array lives in memory instead of
// registers, and the code runs five times slower.
#define WICK_UNROLLED _Pragma("GCC unroll 16")

/// Prefetches a cache line into L2. The address need not be valid.
HWY_INLINE void prefetch(std::uintptr_t address) {
  __builtin_prefetch(std::bit_cast<const void*>(address), 0, 2);
}
HWY_INLINE void prefetch(const void* base, int64_t bytes_after) {
  prefetch(reinterpret_cast<std::uintptr_t>(base) + bytes_after);
}

/// How many bytes ahead a streaming loop prefetches. The hardware prefetcher does not go that far.
constexpr int64_t kPrefetchDistance = 2048;

/// Calls `body(i, access)` for each vector of an array of `count` elements.
template <class T, class Body>
HWY_INLINE void for_each_vector(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes<T> <= count; i += kLanes<T>) body(i, Whole());
  if (i < count) body(i, Part{count - i});
}

template <class V>
HWY_INLINE auto lane_sum(V v) {
  return hn::GetLane(hn::SumOfLanes(hn::DFromV<V>(), v));
}

/// max(x, 0), keeping NaN.
template <class V>
HWY_INLINE V relu(V x) {
  return hn::IfThenZeroElse(hn::Lt(x, hn::Zero(hn::DFromV<V>())), x);
}

/// Cuts `x` off at 0 and at `ceiling`, keeping NaN.
template <class V>
HWY_INLINE V clamped(V x, V ceiling) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  // These instructions return their second operand if either is NaN.
  return hn::Min(ceiling, hn::Max(hn::Zero(hn::DFromV<V>()), x));
#else
  return hn::IfThenElse(hn::Gt(x, ceiling), ceiling, relu(x));
#endif
}

/// The address that lies `bytes` from `x`, in another array.
template <class T>
HWY_INLINE const T* bytes_from(const T* x, int64_t bytes) {
  return std::bit_cast<const T*>(reinterpret_cast<std::uintptr_t>(x) + bytes);
}

template <class V>
HWY_INLINE V relu_grad(V grad, V y) {
  return hn::IfThenZeroElse(hn::Le(y, hn::Zero(hn::DFromV<V>())), grad);
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
