// Rounds activations to int8 by block, for quantized products.

// Under a sanitizer, some of Highway's ops assert through libhwy, which Wick does not link.
#define HWY_IS_DEBUG_BUILD 0

#include "cpu/quantized/routines.hpp"
#include "cpu/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/activation_blocks.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/widening-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE void quantize_block(ActivationBlock& block, const float* x, ActivationLayout layout) {
  constexpr int64_t kStep = kLanes<float>;
  const Tag<std::int32_t> ints;
  // Compared as integers, a NaN is the largest magnitude, so it reaches the result through the
  // scale.
  auto magnitudes = hn::Zero(ints);
  WICK_UNROLLED
  for (int64_t i = 0; i < kActivationBlock; i += kStep)
    magnitudes = hn::Max(magnitudes, hn::BitCast(ints, hn::Abs(Whole().load(x + i))));
  const auto largest = std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(ints, magnitudes)));
  block.scale = largest * (1.0F / 127);
  // Below this, the inverse of the scale would overflow.
  constexpr float kNegligible = 1e-36F;
  if (!(largest > kNegligible && largest <= std::numeric_limits<float>::max())) {
    block = {.levels = {}, .scale = block.scale, .total = 0, .starts = {}};
    return;
  }
  const Vec<float> inverse = splat(127 / largest);
  const hn::Rebind<std::int8_t, Tag<float>> bytes;
  std::array sums{hn::Zero(ints), hn::Zero(ints)};
  WICK_UNROLLED
  for (int64_t i = 0; i < kActivationBlock; i += kStep) {
    const auto levels = hn::NearestInt(hn::Mul(Whole().load(x + i), inverse));
    hn::StoreU(hn::DemoteTo(bytes, levels), bytes, block.levels.data() + i);
    sums[i / 16] = hn::Add(sums[i / 16], levels);
  }
  const std::int32_t sum = lane_sum(hn::Add(sums[0], sums[1]));
  const std::int32_t second = layout.half_groups ? lane_sum(sums[1]) : 0;
  block.total = block.scale * static_cast<float>(sum);
  block.starts = {-layout.zero_point * (sum - second), -layout.zero_point * second};
}

void quantize_activations(ActivationBlock* blocks, int64_t stride, const float* x, int64_t features,
                          ActivationLayout layout) {
  std::array<float, kActivationBlock> padded;
  for (int64_t i = 0; i < features; i += kActivationBlock) {
    const bool is_whole = i + kActivationBlock <= features;
    if (!is_whole) std::fill(std::copy(x + i, x + features, padded.begin()), padded.end(), 0);
    const float* features_of_block = is_whole ? x + i : padded.data();
    ActivationBlock* block = blocks + i / kActivationBlock * layout.terms * stride;
    quantize_block(*block, features_of_block, layout);
    if (layout.terms == 1) continue;
    for (int64_t j = 0; j < kActivationBlock; j += kLanes<float>) {
      Whole().store(padded.data() + j,
                    hn::NegMulAdd(load_wide(block->levels.data() + j), splat(block->scale),
                                  Whole().load(features_of_block + j)));
    }
    quantize_block(block[stride], padded.data(), layout);
  }
}

}  // namespace
}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace wick::cpu {

ActivationQuantizer activation_quantizer() {
  static const ActivationQuantizer chosen = WICK_FOR_TARGET(quantize_activations);
  return chosen;
}

}  // namespace wick::cpu

#endif
