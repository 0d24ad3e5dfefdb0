// The quantized micro-kernel for NEON with the dot product extension, whose `sdot` multiplies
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

}  // namespace
}  // namespace wick::cpu::neon
WICK_END_TARGET

wick::cpu::QuantizedKernel wick::cpu::neon_quantized_kernel(std::optional<std::uint8_t> format) {
  return neon::kernel_for(format);
}

#endif
