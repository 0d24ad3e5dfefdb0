// SIMD versions of the Philox 4x32-10 generator and the Box-Muller transform. kernel/philox.hpp has
// the scalar versions.

#if defined(WICK_CPU_SIMD_RANDOM_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef WICK_CPU_SIMD_RANDOM_INL_HPP
#undef WICK_CPU_SIMD_RANDOM_INL_HPP
#else
#define WICK_CPU_SIMD_RANDOM_INL_HPP
#endif

#include <cstring>
#include "cpu/simd/trigonometry-inl.hpp"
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

/// Uniform draws from [0, 1), as `kernel::unit_draw` makes them.
HWY_INLINE Lanes<float> unit_draws(Vec<std::uint32_t> words) {
  const auto numerators = hn::BitCast(Tag<std::int32_t>(), hn::ShiftRight<8>(words));
  return Lanes<float>(hn::ConvertTo(Tag<float>(), numerators)) * 0x1p-24;
}

inline void normals(float* values, const std::uint32_t* words, int64_t count, float mean,
                    float deviation) {
  for (int64_t i = 0; i < count; i += 2 * kLanes<float>) {
    Vec<std::uint32_t> first;
    Vec<std::uint32_t> second;
    hn::LoadInterleaved2(Tag<std::uint32_t>(), words + i, first, second);
    const Lanes<float> radius = sqrt(-2 * log(1 - unit_draws(first)));
    const ReducedAngle<float> angle = reduced_angle(2 * std::numbers::pi * unit_draws(second));
    const auto draw = [&](int turns) WICK_INLINE_LAMBDA {
      return (mean + deviation * (radius * angle.sine_after(turns))).v;
    };
    hn::StoreInterleaved2(draw(1), draw(0), Tag<float>(), values + i);
  }
}

template <class T>
void drop_out(T* x, const std::uint32_t* words, int64_t count, float kept, T factor) {
  if constexpr (std::same_as<T, float>) {
    for_each_vector<float>(count, [=](int64_t i, auto access) WICK_INLINE_LAMBDA {
      const Lanes<float> factors = where(unit_draws(access.load(words + i)) < kept, factor, 0);
      access.store(x + i, hn::Mul(access.load(x + i), factors.v));
    });
  } else {
    // Indexing a table avoids an unpredictable branch.
    const std::array factors{T(0), factor};
    for (int64_t i = 0; i < count; ++i)
      x[i] *= factors[static_cast<float>(words[i] >> 8U) * 0x1p-24F < kept ? 1 : 0];
  }
}

}  // namespace wick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
