// The quantized micro-kernels for NEON with the dot product extension, whose `sdot` multiplies
// signed bytes.
#if defined(__aarch64__)

#include <arm_neon.h>

#include "cpu/quantized/lanes.hpp"

#if defined(__clang__)
WICK_BEGIN_TARGET("dotprod")
#else
WICK_BEGIN_TARGET("arch=armv8.2-a+dotprod")
#endif
namespace wick::cpu::neon {
namespace {

constexpr int64_t kLanes = 4;
// 16 vectors of levels, 4 of scales and minimums, 8 sums and a broadcast fill 29 of 32 registers.
constexpr int kVectors = 2;
constexpr int kStepTokens = 4;
constexpr int kByteZeroPoint = 0;

#include "cpu/quantized/vectors-inl.hpp"

WICK_LANES Floats load_halves(const void* from) {
  return as<Floats>(vcvt_f32_f16(load<float16x4_t>(from)));
}
WICK_LANES Words load_quads(const std::byte* from, int64_t /*stride*/) { return load<Words>(from); }
WICK_LANES Floats splat(float x) { return Floats{x, x, x, x}; }
WICK_LANES Floats multiply_add(Floats a, Floats b, Floats c) {
  return as<Floats>(vfmaq_f32(as<float32x4_t>(c), as<float32x4_t>(a), as<float32x4_t>(b)));
}
WICK_LANES Words from_signed(Words bytes) { return bytes; }

WICK_LANES Words non_linear_levels(Words codes) {
  return as<Words>(vqtbl1q_s8(vld1q_s8(kernel::kNonLinearLevels.data()), as<uint8x16_t>(codes)));
}

template <int Bits>
struct Dot {
  WICK_LANES void add(Words levels, Words activations, int /*word*/) {
    sum =
        as<Ints>(vdotq_s32(as<int32x4_t>(sum), as<int8x16_t>(levels), as<int8x16_t>(activations)));
  }

  Ints sum;
};

#include "cpu/quantized/micro_kernel-inl.hpp"

// 24 sums, 4 vectors of weights and a broadcast fill 29 of 32 registers.
constexpr int kIntegerRows = 6;
constexpr int kIntegerVectors = 4;
using Level = std::int8_t;

WICK_LANES Words load_weights(const std::int8_t* from) { return load<Words>(from); }
WICK_LANES void add_dot(Ints& sum, Words levels, Words weights) {
  sum = as<Ints>(vdotq_s32(as<int32x4_t>(sum), as<int8x16_t>(weights), as<int8x16_t>(levels)));
}
WICK_LANES void add_product(Ints& sum, Words levels, Words weights) {
  sum = as<Ints>(as<Words>(sum) + levels * weights);
}
WICK_LANES Words load_bytes(const std::uint8_t* from) {
  return as<Words>(vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(load<std::uint32_t>(from))))));
}
WICK_LANES void store_bytes(std::uint8_t* to, Words levels) {
  const uint16x4_t shorts = vmovn_u32(as<uint32x4_t>(levels));
  store(to, vget_lane_u32(vreinterpret_u32_u8(vmovn_u16(vcombine_u16(shorts, shorts))), 0));
}

#include "cpu/quantized/integer_kernel-inl.hpp"

}  // namespace
}  // namespace wick::cpu::neon
WICK_END_TARGET

const wick::cpu::QuantizedRoutines& wick::cpu::neon_routines() { return neon::kRoutines; }

#endif
