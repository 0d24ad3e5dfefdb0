// Loads a vector of float32 from half floats or int8, and stores one as half floats.

#if defined(WICK_CPU_SIMD_WIDENING_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_WIDENING_INL_HPP
#undef WICK_CPU_SIMD_WIDENING_INL_HPP
#else
#define WICK_CPU_SIMD_WIDENING_INL_HPP
#endif

#include <wick/dtype.hpp>
#include "cpu/simd/dispatch.hpp"
#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

HWY_INLINE Vec<float> load_wide(const BFloat16* from) {
  const auto bits = hn::LoadU(hn::Rebind<std::uint16_t, Tag<float>>(),
                              reinterpret_cast<const std::uint16_t*>(from));
  return hn::BitCast(Tag<float>(), hn::ShiftLeft<16>(hn::PromoteTo(Tag<std::uint32_t>(), bits)));
}

HWY_INLINE Vec<float> load_wide(const Float16* from) {
  const hn::Rebind<hwy::float16_t, Tag<float>> d;
  return hn::PromoteTo(Tag<float>(), hn::LoadU(d, reinterpret_cast<const hwy::float16_t*>(from)));
}

HWY_INLINE Vec<float> load_wide(const std::int8_t* from) {
  const auto bytes = hn::LoadU(hn::Rebind<std::int8_t, Tag<float>>(), from);
  return hn::ConvertTo(Tag<float>(), hn::PromoteTo(Tag<std::int32_t>(), bytes));
}

/// Loads floats as they are, and widens half floats.
template <std::floating_point T, class Access>
HWY_INLINE Vec<T> load_stored(const T* from, Access access) {
  return access.load(from);
}
template <detail::HalfFloat Half>
HWY_INLINE Vec<float> load_stored(const Half* from, Whole access) {
  if constexpr (WICK_HAS_VECTORS) return load_wide(from);
  // Highway's emulated conversion turns a float16 infinity into a number.
  std::array<float, kLanes<float>> lanes;
  std::copy_n(from, lanes.size(), lanes.data());
  return access.load(lanes.data());
}
template <detail::HalfFloat Half>
HWY_INLINE Vec<float> load_stored(const Half* from, Part access) {
  std::array<Half, kLanes<float>> lanes{};
  std::copy_n(from, access.count, lanes.data());
  return load_stored(lanes.data(), Whole());
}

// These round to the nearest value, with ties to even, and give the NaN that `BFloat16` and
// `Float16` do.

HWY_INLINE void store_rounded(BFloat16* to, Vec<float> x) {
  const hn::Rebind<std::uint16_t, Tag<float>> halves;
  const auto bits = hn::BitCast(Tag<std::uint32_t>(), x);
  const auto odd = hn::And(hn::ShiftRight<16>(bits), splat(1U));
  const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, splat(0x7fffU)), odd));
  const auto kept =
      hn::IfThenElse(hn::RebindMask(Tag<std::uint32_t>(), hn::IsNaN(x)), splat(0x7fc0U), rounded);
  hn::StoreU(hn::DemoteTo(halves, hn::BitCast(Tag<std::int32_t>(), kept)), halves,
             reinterpret_cast<std::uint16_t*>(to));
}

HWY_INLINE void store_rounded(Float16* to, Vec<float> x) {
  const hn::Rebind<hwy::float16_t, Tag<float>> halves;
  const Vec<float> quiet = hn::CopySignToAbs(splat(std::bit_cast<float>(0x7fc00000U)), x);
  hn::StoreU(hn::DemoteTo(halves, hn::IfThenElse(hn::IsNaN(x), quiet, x)), halves,
             reinterpret_cast<hwy::float16_t*>(to));
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
