// Copies and fills of raw memory. Unlike the C library's, these do not switch to string
// instructions, which on some CPUs are a third slower for data that is in the cache.

#if defined(WICK_CPU_SIMD_BYTES_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_BYTES_INL_HPP
#undef WICK_CPU_SIMD_BYTES_INL_HPP
#else
#define WICK_CPU_SIMD_BYTES_INL_HPP
#endif

#include <cstring>
#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

/// Calls `move(offset)` for vectors that cover `bytes`, which must be a vector or more. The last
/// may overlap the one before it.
template <class Move>
HWY_INLINE void cover_bytes(int64_t bytes, const Move& move) {
  constexpr int64_t kVector = kLanes<std::uint8_t>;
  int64_t at = 0;
#pragma GCC unroll 4
  for (; at + kVector <= bytes; at += kVector) move(at);
  if (at < bytes) move(bytes - kVector);
}

inline void copy_bytes(void* to, const void* from, int64_t bytes) {
  if (!WICK_HAS_VECTORS || bytes < kLanes<std::uint8_t>) {
    std::memmove(to, from, bytes);
    return;
  }
  cover_bytes(bytes, [=](int64_t at) WICK_INLINE_LAMBDA {
    Whole().store(static_cast<std::uint8_t*>(to) + at,
                  Whole().load(static_cast<const std::uint8_t*>(from) + at));
  });
}

template <std::size_t Size>
HWY_INLINE void fill_with(std::uint8_t* to, const void* value, int64_t count) {
  std::array<std::uint8_t, Size> element;
  std::memcpy(element.data(), value, Size);
#if WICK_HAS_VECTORS
  if (count * int64_t{Size} >= kLanes<std::uint8_t>) {
    Vec<std::uint8_t> pattern;
    if constexpr (Size == 16) {
      alignas(16) const auto aligned = element;
      pattern = hn::LoadDup128(Tag<std::uint8_t>(), aligned.data());
    } else {
      pattern = hn::BitCast(Tag<std::uint8_t>(),
                            splat(std::bit_cast<hwy::UnsignedFromSize<Size>>(element)));
    }
    cover_bytes(count * Size,
                [=](int64_t at) WICK_INLINE_LAMBDA { Whole().store(to + at, pattern); });
    return;
  }
#endif
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * Size, element.data(), Size);
}

inline void fill_elements(void* to, const void* value, int64_t size, int64_t count) {
  auto* bytes = static_cast<std::uint8_t*>(to);
  switch (size) {
    case 1: fill_with<1>(bytes, value, count); break;
    case 2: fill_with<2>(bytes, value, count); break;
    case 4: fill_with<4>(bytes, value, count); break;
    case 8: fill_with<8>(bytes, value, count); break;
    default: fill_with<16>(bytes, value, count); break;
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
