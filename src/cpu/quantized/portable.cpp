// The quantized micro-kernels for any CPU, in vectors of 128 bits that the compiler lowers.
#include <wick/half.hpp>

#include "cpu/quantized/lanes.hpp"

namespace wick::cpu::portable {
namespace {

constexpr int64_t kLanes = 4;
constexpr int kVectors = 1;
constexpr int kStepTokens = 1;
constexpr int kByteZeroPoint = 0;

#include "cpu/quantized/vectors-inl.hpp"

using Shorts = std::int16_t __attribute__((vector_size(16)));
using UnsignedShorts = std::uint16_t __attribute__((vector_size(16)));

Floats load_halves(const void* from) {
  const auto halves = load<std::array<Float16, kLanes>>(from);
  return Floats{halves[0], halves[1], halves[2], halves[3]};
}
WICK_LANES Words load_quads(const std::byte* from, int64_t /*stride*/) { return load<Words>(from); }
WICK_LANES Floats splat(float x) { return Floats{x, x, x, x}; }
WICK_LANES Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
WICK_LANES Words from_signed(Words bytes) { return bytes; }

Words non_linear_levels(Words codes) {
  auto bytes = load<std::array<std::uint8_t, sizeof codes>>(&codes);
  for (std::uint8_t& byte : bytes) byte = kernel::kNonLinearLevels[byte];
  return load<Words>(bytes.data());
}

template <int Bits>
struct Dot {
  static WICK_LANES Shorts even(Words x) { return as<Shorts>(as<UnsignedShorts>(x) << 8) >> 8; }
  static WICK_LANES Shorts odd(Words x) { return as<Shorts>(x) >> 8; }

  WICK_LANES void add(Words levels, Words activations, int /*word*/) {
    // Two products fit in 16 bits, as an activation is never -128.
    const auto pairs = as<Words>(even(levels) * even(activations) + odd(levels) * odd(activations));
    sum += (as<Ints>(pairs << 16) >> 16) + (as<Ints>(pairs) >> 16);
  }

  Ints sum;
};

#include "cpu/quantized/micro_kernel-inl.hpp"

constexpr int kIntegerRows = 4;
constexpr int kIntegerVectors = 2;
using Level = std::int16_t;
using EightBytes = std::int8_t __attribute__((vector_size(8)));

WICK_LANES Words load_weights(const std::int8_t* from) {
  return as<Words>(__builtin_convertvector(load<EightBytes>(from), Shorts));
}
WICK_LANES void add_dot(Ints& sum, Words levels, Words weights) {
  // The product of a uint8 and an int8 fits in 16 bits.
  const auto products = as<Words>(as<Shorts>(levels) * as<Shorts>(weights));
  const Ints pairs = (as<Ints>(products << 16) >> 16) + (as<Ints>(products) >> 16);
  sum = as<Ints>(as<Words>(sum) + as<Words>(pairs));
}
WICK_LANES void add_product(Ints& sum, Words levels, Words weights) {
  sum = as<Ints>(as<Words>(sum) + levels * weights);
}
WICK_LANES Words load_bytes(const std::uint8_t* from) {
  return Words{from[0], from[1], from[2], from[3]};
}
WICK_LANES void store_bytes(std::uint8_t* to, Words levels) {
  WICK_EACH(i, kLanes) to[i] = static_cast<std::uint8_t>(levels[i]);
}

#include "cpu/quantized/integer_kernel-inl.hpp"

}  // namespace
}  // namespace wick::cpu::portable

const wick::cpu::QuantizedRoutines& wick::cpu::portable_routines() { return portable::kRoutines; }
