// Conversion between element types.
#pragma once

#include <wick/dtype.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace wick {

/// `value` as a `To`, by PyTorch's rules: integers wrap, and a complex number loses its imaginary
/// part. Unlike a C++ cast, it is defined for every value.
template <class To, class From>
constexpr To convert(From value) {
  using detail::ComplexNumber;
  using detail::HalfFloat;
  if constexpr (std::same_as<To, From>) {
    return value;
  } else if constexpr (ComplexNumber<To> && ComplexNumber<From>) {
    using Part = typename To::value_type;
    return To(convert<Part>(value.real()), convert<Part>(value.imag()));
  } else if constexpr (ComplexNumber<To>) {
    using Part = typename To::value_type;
    return To(convert<Part>(value), Part(0));
  } else if constexpr (ComplexNumber<From> && std::same_as<To, bool>) {
    return value.real() != 0 || value.imag() != 0;
  } else if constexpr (ComplexNumber<From>) {
    return convert<To>(value.real());
  } else if constexpr (HalfFloat<From>) {
    return convert<To>(static_cast<float>(value));
  } else if constexpr (HalfFloat<To>) {
    return To(static_cast<float>(value));
  } else if constexpr (std::floating_point<From> && std::integral<To> && !std::same_as<To, bool>) {
    if (std::same_as<To, std::uint64_t> && value >= From(0x1p63) && value < From(0x1p64))
      return static_cast<To>(value);
    const bool fits = value > From(-0x1p63) && value < From(0x1p63);
    return static_cast<To>(fits ? static_cast<std::int64_t>(value)
                                : std::numeric_limits<std::int64_t>::min());
  } else {
    return static_cast<To>(+value);
  }
}

}  // namespace wick
