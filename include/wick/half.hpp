#pragma once

#include <bit>
#include <cstdint>

namespace wick {

/// An IEEE 754 half-precision number. Conversion from float rounds to nearest, ties to even.
class Float16 {
 public:
  Float16() = default;
  constexpr explicit Float16(float value) : bits_(encode(value)) {}

  constexpr operator float() const {
    const std::uint32_t sign = (bits_ & 0x8000U) << 16U;
    const std::uint32_t magnitude = bits_ & 0x7fffU;
    std::uint32_t wide = (magnitude << 13U) + kRebias;
    if (magnitude >= 0x7c00U) {
      wide |= 0x7f800000U;
    } else if (magnitude < 0x0400U) {
      wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    }
    return std::bit_cast<float>(sign | wide);
  }

 private:
  static constexpr std::uint32_t kRebias = (127U - 15U) << 23U;

  static constexpr std::uint16_t encode(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t sign = (wide >> 16U) & 0x8000U;
    const std::uint32_t magnitude = wide & 0x7fffffffU;
    std::uint32_t narrow = 0;
    if (magnitude > 0x7f800000U) {
      narrow = 0x7e00U;
    } else if (magnitude >= 0x47800000U) {
      narrow = 0x7c00U;
    } else if (magnitude < 0x38800000U) {
      // Floats near 0.5 are 2^-24 apart, like float16 subnormals, so adding 0.5 does the rounding.
      narrow = std::bit_cast<std::uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) & 0xffffU;
    } else {
      narrow = (magnitude - kRebias + 0xfffU + ((magnitude >> 13U) & 1U)) >> 13U;
    }
    return static_cast<std::uint16_t>(sign | narrow);
  }

  std::uint16_t bits_;
};

/// The upper 16 bits of a float. Conversion from float rounds to nearest, ties to even.
class BFloat16 {
 public:
  BFloat16() = default;
  constexpr explicit BFloat16(float value) : bits_(encode(value)) {}

  constexpr operator float() const { return std::bit_cast<float>(std::uint32_t{bits_} << 16U); }

 private:
  static constexpr std::uint16_t encode(float value) {
    const auto wide = std::bit_cast<std::uint32_t>(value);
    if ((wide & 0x7fffffffU) > 0x7f800000U) return 0x7fc0U;
    return static_cast<std::uint16_t>((wide + 0x7fffU + ((wide >> 16U) & 1U)) >> 16U);
  }

  std::uint16_t bits_;
};

/// A complex number made of two `Float16`.
class Complex32 {
 public:
  using value_type = Float16;

  Complex32() = default;
  constexpr Complex32(Float16 real, Float16 imag) : real_(real), imag_(imag) {}

  [[nodiscard]] constexpr Float16 real() const { return real_; }
  [[nodiscard]] constexpr Float16 imag() const { return imag_; }

 private:
  Float16 real_;
  Float16 imag_;
};

}  // namespace wick
