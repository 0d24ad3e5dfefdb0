// Philox, a counter-based random number generator. Each draw depends only on the seed and its
// position, so threads and devices can generate any part of a sequence independently.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernel/host_device.hpp"

namespace wick::kernel {

using PhiloxBlock = std::array<std::uint32_t, 4>;

constexpr int kPhiloxRounds = 10;
constexpr std::uint32_t kPhiloxFirstFactor = 0xD2511F53;
constexpr std::uint32_t kPhiloxSecondFactor = 0xCD9E8D57;
/// The Weyl constants, which each round adds to the two halves of the key.
constexpr std::uint32_t kPhiloxFirstStep = 0x9E3779B9;
constexpr std::uint32_t kPhiloxSecondStep = 0xBB67AE85;

/// Philox 4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
WICK_HOST_DEVICE inline PhiloxBlock philox(std::uint64_t seed, std::uint64_t counter,
                                           std::uint64_t stream = 0) {
  const auto low = [](std::uint64_t x) { return static_cast<std::uint32_t>(x); };
  const auto high = [](std::uint64_t x) { return static_cast<std::uint32_t>(x >> 32U); };
  PhiloxBlock block{low(counter), high(counter), low(stream), high(stream)};
  std::uint32_t key0 = low(seed);
  std::uint32_t key1 = high(seed);
  WICK_UNROLL(10)
  for (int round = 0; round < kPhiloxRounds; ++round) {
    const std::uint64_t first = std::uint64_t{kPhiloxFirstFactor} * block[0];
    const std::uint64_t second = std::uint64_t{kPhiloxSecondFactor} * block[2];
    block = {high(second) ^ block[1] ^ key0, low(second), high(first) ^ block[3] ^ key1,
             low(first)};
    key0 += kPhiloxFirstStep;
    key1 += kPhiloxSecondStep;
  }
  return block;
}

/// A block gives four draws of a 32-bit type, or two of a 64-bit one.
template <class T>
constexpr int kDrawsPerBlock = sizeof(PhiloxBlock) / sizeof(T);

WICK_HOST_DEVICE inline std::uint64_t wide_word(const PhiloxBlock& block, std::size_t draw) {
  return std::uint64_t{block[2 * draw]} << 32U | block[2 * draw + 1];
}

/// A uniform draw from [0, 1) with `bits` of precision, so that rounding can never make it 1.
template <class T>
WICK_HOST_DEVICE T unit_draw(const PhiloxBlock& block, int draw, int bits) {
  const std::uint64_t word =
      sizeof(T) == 4 ? std::uint64_t{block[draw]} << 32U : wide_word(block, draw);
  const auto numerator = static_cast<std::int64_t>(word >> (64 - bits));
  return static_cast<T>(numerator) / static_cast<T>(std::int64_t{1} << bits);
}

/// Two standard normal draws from two uniform ones, by the Box-Muller transform.
template <class T>
WICK_HOST_DEVICE std::array<T, 2> normal_pair(T first, T second) {
  const T radius = std::sqrt(-2 * std::log(1 - first));
  const T angle = 2 * std::numbers::pi_v<T> * second;
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

/// Maps 64 random bits to [0, range) by a multiply and a shift. The bias is at most range / 2^64.
WICK_HOST_DEVICE inline std::uint64_t bounded_draw(std::uint64_t word, std::uint64_t range) {
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(word) * range >> 64U);
}

}  // namespace wick::kernel
