// SIMD versions of the Philox 4x32-10 generator and the Box-Muller transform. kernel/philox.hpp has
// the scalar versions.

#if defined(WICK_CPU_SIMD_RANDOM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_RANDOM_INL_HPP
#undef WICK_CPU_SIMD_RANDOM_INL_HPP
#else
#define WICK_CPU_SIMD_RANDOM_INL_HPP
#endif

#include <cstring>
#include "cpu/simd/math-inl.hpp"
#include "kernel/philox.hpp"

HWY_BEFORE_NAMESPACE();
namespace wick::cpu::HWY_NAMESPACE {

inline void philox(std::uint32_t* words, int64_t count, std::uint64_t seed, std::uint64_t counter) {
#if HWY_TARGET == HWY_SCALAR
  for (int64_t i = 0; i < count; i += 4)
    std::ranges::copy(kernel::philox(seed, counter + i / 4), words + i);
#else
  // Each 64-bit lane works on its own block, and holds a word in its low half. No step reads the
  // high halves.
  using Words = Vec<std::uint64_t>;
  const Tag<std::uint64_t> d;
  const auto times = [](Words x, std::uint32_t factor) WICK_INLINE_LAMBDA {
    return hn::MulEven(hn::BitCast(Tag<std::uint32_t>(), x), splat(factor));
  };
  const auto joined = [](Words low, Words high) WICK_INLINE_LAMBDA {
    return hn::Or(hn::And(low, splat(std::uint64_t{UINT32_MAX})), hn::ShiftLeft<32>(high));
  };
  for (int64_t i = 0; i < count; i += 4 * kLanes<std::uint64_t>) {
    const Words counters = hn::Add(hn::Iota(d, 0), splat<std::uint64_t>(counter + i / 4));
    std::array block{counters, hn::ShiftRight<32>(counters), hn::Zero(d), hn::Zero(d)};
    std::array keys{seed, seed >> 32U};
    WICK_UNROLLED
    for (int round = 0; round < kernel::kPhiloxRounds; ++round) {
      const Words first = times(block[0], kernel::kPhiloxFirstFactor);
      const Words second = times(block[2], kernel::kPhiloxSecondFactor);
      block = {hn::Xor(hn::Xor(hn::ShiftRight<32>(second), block[1]), splat(keys[0])), second,
               hn::Xor(hn::Xor(hn::ShiftRight<32>(first), block[3]), splat(keys[1])), first};
      keys = {keys[0] + kernel::kPhiloxFirstStep, keys[1] + kernel::kPhiloxSecondStep};
    }
    std::array<std::uint64_t, 2 * kLanes<std::uint64_t>> pairs;
    hn::StoreInterleaved2(joined(block[0], block[1]), joined(block[2], block[3]), d, pairs.data());
    std::memcpy(words + i, pairs.data(), sizeof pairs);
  }
#endif
}

/// The cosine and the sine of an angle from 0 to 2 pi, by Taylor series after reduction to a
/// quadrant.
HWY_INLINE std::array<Floats, 2> cos_and_sin(Floats angle) {
  // pi / 2 in two parts. The first has so few bits that its product with a quadrant is exact.
  constexpr float kQuarterHigh = 201.0F / 128;
  constexpr auto kQuarterLow = static_cast<float>(std::numbers::pi / 2 - kQuarterHigh);
  const Integers quadrant =
      hn::NearestInt(hn::Mul(angle, splat(2 * std::numbers::inv_pi_v<float>)));
  const Floats n = hn::ConvertTo(Tag<float>(), quadrant);
  const Floats r =
      hn::NegMulAdd(n, splat(kQuarterLow), hn::NegMulAdd(n, splat(kQuarterHigh), angle));
  const Floats r2 = hn::Mul(r, r);
  const Floats sine =
      hn::Mul(r, polynomial(r2, 1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880));
  const Floats cosine = polynomial(r2, 1, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320);
  const auto odd = hn::RebindMask(Tag<float>(), hn::TestBit(quadrant, splat(1)));
  const auto negated_by_bit_1 = [](Floats x, Integers bits) WICK_INLINE_LAMBDA {
    return hn::Xor(x, from_bits(hn::ShiftLeft<30>(hn::And(bits, splat(2)))));
  };
  return {negated_by_bit_1(hn::IfThenElse(odd, sine, cosine), hn::Add(quadrant, splat(1))),
          negated_by_bit_1(hn::IfThenElse(odd, cosine, sine), quadrant)};
}

inline void normals(float* values, const std::uint32_t* words, int64_t count, float mean,
                    float deviation) {
  const auto unit = [](Vec<std::uint32_t> word) WICK_INLINE_LAMBDA {
    const Integers numerator = hn::BitCast(Tag<std::int32_t>(), hn::ShiftRight<8>(word));
    return hn::Mul(hn::ConvertTo(Tag<float>(), numerator), splat(0x1p-24F));
  };
  for (int64_t i = 0; i < count; i += 2 * kLanes<float>) {
    Vec<std::uint32_t> first;
    Vec<std::uint32_t> second;
    hn::LoadInterleaved2(Tag<std::uint32_t>(), words + i, first, second);
    const Floats radius = hn::Sqrt(hn::Mul(splat(-2.0F), log(hn::Sub(splat(1.0F), unit(first)))));
    const auto [x, y] = cos_and_sin(hn::Mul(splat(2 * std::numbers::pi_v<float>), unit(second)));
    const auto draw = [&](Floats along) WICK_INLINE_LAMBDA {
      return hn::Add(splat(mean), hn::Mul(splat(deviation), hn::Mul(radius, along)));
    };
    hn::StoreInterleaved2(draw(x), draw(y), Tag<float>(), values + i);
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
