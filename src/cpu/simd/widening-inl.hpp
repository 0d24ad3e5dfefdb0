// SIMD dtype conversions: float16, bfloat16 and int8 to float32, and float32 to bfloat16.

#if defined(WICK_CPU_SIMD_WIDENING_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_WIDENING_INL_HPP
#undef WICK_CPU_SIMD_WIDENING_INL_HPP
#else
#define WICK_CPU_SIMD_WIDENING_INL_HPP
#endif

#include "cpu/simd/lanes-inl.hpp"
#include "cpu/simd/widening.hpp"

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

template <class Narrow>
void widen(float* packed, const Block& block) {
  constexpr int64_t kLine = 64 / sizeof(Narrow);
  // Prefetching this many bytes ahead brings the next block into L2 while the caller multiplies
  // this one.
  constexpr int64_t kAhead = 8192;
  const int64_t columns = block.columns;
  const auto* from = reinterpret_cast<const Narrow*>(block.data);
  for (int64_t row = 0; row < block.rows; ++row, from += block.row_stride, packed += columns) {
    int64_t i = 0;
    for (; i + kLine <= columns; i += kLine) {
      prefetch(from + i, kAhead);
#pragma GCC unroll 8
      for (int64_t j = 0; j < kLine; j += kLanes<float>)
        Whole().store(packed + i + j, load_wide(from + i + j));
    }
    for (; i < columns; ++i) packed[i] = from[i];
  }
}

/// Rounds to the nearest value, with ties to even, as `BFloat16` does.
inline void round_to_bfloat16(const float* packed, const Block& block) {
  const hn::Rebind<std::uint16_t, Tag<float>> halves;
  const int64_t columns = block.columns;
  auto* to = reinterpret_cast<BFloat16*>(block.data);
  for (int64_t row = 0; row < block.rows; ++row, to += block.row_stride, packed += columns) {
    int64_t i = 0;
    for (; i + kLanes<float> <= columns; i += kLanes<float>) {
      const Vec<float> x = Whole().load(packed + i);
      const auto bits = hn::BitCast(Tag<std::uint32_t>(), x);
      const auto odd = hn::And(hn::ShiftRight<16>(bits), splat(1U));
      const auto rounded = hn::ShiftRight<16>(hn::Add(hn::Add(bits, splat(0x7fffU)), odd));
      const auto kept = hn::IfThenElse(hn::RebindMask(Tag<std::uint32_t>(), hn::IsNaN(x)),
                                       splat(0x7fc0U), rounded);
      hn::StoreU(hn::DemoteTo(halves, hn::BitCast(Tag<std::int32_t>(), kept)), halves,
                 reinterpret_cast<std::uint16_t*>(to + i));
    }
    for (; i < columns; ++i) to[i] = BFloat16(packed[i]);
  }
}

inline Converter<float> converter_of(DType dtype) {
  if (dtype == DType::Int8) return {widen<std::int8_t>, nullptr};
  if (dtype == DType::BFloat16) return {widen<BFloat16>, round_to_bfloat16};
  // On targets with no float16 instruction, Highway turns infinities and NaNs into finite numbers.
  constexpr bool kHasFloat16 =
      HWY_ARCH_X86 ? HWY_TARGET <= HWY_AVX2 : HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128;
  return {kHasFloat16 && dtype == DType::Float16 ? widen<Float16> : nullptr, nullptr};
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
