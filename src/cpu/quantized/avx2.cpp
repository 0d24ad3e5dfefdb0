// The quantized micro-kernels for AVX2, whose `vpmaddubsw` multiplies unsigned bytes by signed
// ones, and adds pairs of the products in 16 bits.
#if defined(__x86_64__)

#include <immintrin.h>

#include "cpu/quantized/lanes.hpp"

WICK_BEGIN_TARGET("avx2,fma,f16c")
namespace wick::cpu::avx2 {
namespace {

constexpr int64_t kLanes = 8;
// 8 vectors of levels, a scale, a minimum and two tokens' sums leave few of the 16 registers.
constexpr int kVectors = 1;
constexpr int kStepTokens = 2;
constexpr int kByteZeroPoint = 0;

#include "cpu/quantized/vectors-inl.hpp"

WICK_LANES Floats load_halves(const void* from) { return _mm256_cvtph_ps(load<__m128i>(from)); }
WICK_LANES Words load_quads(const std::byte* from, int64_t stride) {
  return as<Words>(_mm256_set_m128i(load<__m128i>(from + stride), load<__m128i>(from)));
}
WICK_LANES Floats splat(float x) { return _mm256_set1_ps(x); }
WICK_LANES Floats multiply_add(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
WICK_LANES Words from_signed(Words bytes) { return bytes; }

WICK_LANES Words non_linear_levels(Words codes) {
  const __m256i table = _mm256_broadcastsi128_si256(load<__m128i>(kernel::kNonLinearLevels.data()));
  return as<Words>(_mm256_shuffle_epi8(table, as<__m256i>(codes)));
}

template <int Bits>
struct Dot {
  /// This many pairs of products fit in 16 bits, as an activation is at most 127.
  static constexpr int kPairs = Bits == 8 ? 1 : 128 >> Bits;

  WICK_LANES void add(Words levels, Words activations, int word) {
    auto left = as<__m256i>(levels);
    auto right = as<__m256i>(activations);
    if constexpr (Bits == 8) {
      // The weight's sign moves to the activation, which is never -128.
      right = _mm256_sign_epi8(right, left);
      left = _mm256_abs_epi8(left);
    }
    const __m256i pair = _mm256_maddubs_epi16(left, right);
    pairs = word % kPairs == 0 ? pair : _mm256_add_epi16(pairs, pair);
    if ((word + 1) % kPairs == 0) sum += as<Ints>(_mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
    // This keeps GCC from putting off the additions, and spilling their operands.
    if ((word + 1) % kPairs == 0) {
      asm("" : "+x"(sum));
    } else {
      asm("" : "+x"(pairs));
    }
  }

  Ints sum;
  __m256i pairs;
};

#include "cpu/quantized/micro_kernel-inl.hpp"

// 12 sums, 2 vectors of weights, a broadcast and a product fill the 16 registers.
constexpr int kIntegerRows = 6;
constexpr int kIntegerVectors = 2;
/// `vpmaddubsw` would saturate on levels and weights that have all 8 bits.
using Level = std::int16_t;

WICK_LANES Words load_weights(const std::int8_t* from) {
  return as<Words>(_mm256_cvtepi8_epi16(load<__m128i>(from)));
}
WICK_LANES void add_dot(Ints& sum, Words levels, Words weights) {
  const __m256i products = _mm256_madd_epi16(as<__m256i>(levels), as<__m256i>(weights));
  sum = as<Ints>(_mm256_add_epi32(as<__m256i>(sum), products));
  asm("" : "+x"(sum));
}
WICK_LANES void add_product(Ints& sum, Words levels, Words weights) {
  add_dot(sum, levels, weights);
}
WICK_LANES Words load_bytes(const std::uint8_t* from) {
  return as<Words>(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(load<std::int64_t>(from))));
}
WICK_LANES void store_bytes(std::uint8_t* to, Words levels) {
  const auto low = as<__m256i>(levels & 255);
  const __m128i shorts =
      _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256(low, 1));
  store(to, _mm_cvtsi128_si64(_mm_packus_epi16(shorts, shorts)));
}

#include "cpu/quantized/integer_kernel-inl.hpp"

}  // namespace
}  // namespace wick::cpu::avx2
WICK_END_TARGET

const wick::cpu::QuantizedRoutines& wick::cpu::avx2_routines() { return avx2::kRoutines; }

#endif
