// The quantized micro-kernels for AVX-512 with VNNI, whose `vpdpbusd` multiplies unsigned bytes by
// signed ones.
#if defined(__x86_64__)

#include <immintrin.h>

#include "cpu/quantized/lanes.hpp"

WICK_BEGIN_TARGET("avx2,fma,f16c,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni")
namespace wick::cpu::vnni {
namespace {

constexpr int64_t kLanes = 16;
// 16 vectors of levels, 4 of scales and minimums, 8 sums and a broadcast fill 29 of 32 registers.
constexpr int kVectors = 2;
constexpr int kStepTokens = 4;
constexpr int kByteZeroPoint = 128;

#include "cpu/quantized/vectors-inl.hpp"

// The masked forms of two intrinsics stand in for plain ones, about which GCC 12 warns wrongly.
constexpr __mmask16 kAllLanes = 0xFFFF;

WICK_LANES Floats load_halves(const void* from) {
  return _mm512_maskz_cvtph_ps(kAllLanes, load<__m256i>(from));
}
WICK_LANES Words load_quads(const std::byte* from, int64_t stride) {
  __m512i quads{};
  WICK_EACH(i, 4)
  quads = _mm512_mask_broadcast_i32x4(quads, 15U << 4 * i, load<__m128i>(from + i * stride));
  return as<Words>(quads);
}
WICK_LANES Floats splat(float x) { return _mm512_set1_ps(x); }
WICK_LANES Floats multiply_add(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
WICK_LANES Words from_signed(Words bytes) { return bytes ^ 0x80808080; }

WICK_LANES Words non_linear_levels(Words codes) {
  const __m512i table =
      _mm512_maskz_broadcast_i32x4(kAllLanes, load<__m128i>(kernel::kNonLinearLevels.data()));
  return as<Words>(_mm512_shuffle_epi8(table, as<__m512i>(codes)));
}

template <int Bits>
struct Dot {
  WICK_LANES void add(Words levels, Words activations, int /*word*/) {
    sum = as<Ints>(
        _mm512_dpbusd_epi32(as<__m512i>(sum), as<__m512i>(levels), as<__m512i>(activations)));
  }

  Ints sum;
};

#include "cpu/quantized/micro_kernel-inl.hpp"

// 24 sums, 4 vectors of weights and a broadcast fill 29 of 32 registers.
constexpr int kIntegerRows = 6;
constexpr int kIntegerVectors = 4;
using Level = std::uint8_t;

WICK_LANES Words load_weights(const std::int8_t* from) { return load<Words>(from); }
WICK_LANES void add_dot(Ints& sum, Words levels, Words weights) {
  // With the intrinsic, GCC 12 copies each sum to another register and back.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(levels), "v"(weights));
}
WICK_LANES void add_product(Ints& sum, Words levels, Words weights) {
  asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(levels), "vm"(weights));
}
WICK_LANES Words load_bytes(const std::uint8_t* from) {
  return as<Words>(_mm512_maskz_cvtepu8_epi32(kAllLanes, load<__m128i>(from)));
}
WICK_LANES void store_bytes(std::uint8_t* to, Words levels) {
  store(to, _mm512_maskz_cvtepi32_epi8(kAllLanes, as<__m512i>(levels)));
}

#include "cpu/quantized/integer_kernel-inl.hpp"

}  // namespace
}  // namespace wick::cpu::vnni
WICK_END_TARGET

const wick::cpu::QuantizedRoutines& wick::cpu::vnni_routines() { return vnni::kRoutines; }

#endif
