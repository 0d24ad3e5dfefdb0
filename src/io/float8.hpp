#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace wick::detail {

/// The 8-bit floats, named by their exponent and mantissa bits. "FN" has no infinity, and "UZ" no
/// negative zero. E8M0 is an unsigned power of two. Every value is exact in bfloat16 and float32.
enum class Float8 : uint8_t { E4M3FN, E4M3FNUZ, E5M2, E5M2FNUZ, E8M0 };

inline float decode_float8(Float8 format, uint8_t bits) {
  constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  if (format == Float8::E8M0) return bits == 0xff ? kNan : std::ldexp(1.0F, bits - 127);

  const bool unsigned_zero = format == Float8::E4M3FNUZ || format == Float8::E5M2FNUZ;
  const int mantissa_bits = format == Float8::E4M3FN || format == Float8::E4M3FNUZ ? 3 : 2;
  const int bias = (1 << (6 - mantissa_bits)) - (unsigned_zero ? 0 : 1);
  const int magnitude = bits & 0x7f;
  const int exponent = magnitude >> mantissa_bits;
  const int mantissa = magnitude & ((1 << mantissa_bits) - 1);
  const float sign = bits & 0x80 ? -1.0F : 1.0F;

  if (unsigned_zero && bits == 0x80) return kNan;
  if (format == Float8::E4M3FN && magnitude == 0x7f) return kNan;
  if (format == Float8::E5M2 && exponent == 31)
    return mantissa == 0 ? sign * std::numeric_limits<float>::infinity() : kNan;
  // A subnormal number has no leading 1, and the exponent of the smallest normal one.
  const int significand = exponent == 0 ? mantissa : mantissa + (1 << mantissa_bits);
  const int power = (exponent == 0 ? 1 : exponent) - bias - mantissa_bits;
  return sign * std::ldexp(static_cast<float>(significand), power);
}

/// The bits of each byte's value as a bfloat16, for widening a whole tensor by look-up.
inline std::array<uint16_t, 256> float8_to_bfloat16_table(Float8 format) {
  std::array<uint16_t, 256> table{};
  for (size_t bits = 0; bits < table.size(); ++bits) {
    const float value = decode_float8(format, static_cast<uint8_t>(bits));
    table[bits] = static_cast<uint16_t>(std::bit_cast<uint32_t>(value) >> 16);
  }
  return table;
}

}  // namespace wick::detail
