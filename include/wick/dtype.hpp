#pragma once

#include <wick/api.hpp>
#include <wick/half.hpp>

#include <concepts>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

namespace wick {

/// The type of a tensor's elements. The values are PyTorch's codes.
enum class DType : std::uint8_t {
  UInt8 = 0,
  Int8 = 1,
  Int16 = 2,
  Int32 = 3,
  Int64 = 4,
  Float16 = 5,
  Float32 = 6,
  Float64 = 7,
  Complex32 = 8,
  Complex64 = 9,
  Complex128 = 10,
  Bool = 11,
  BFloat16 = 15,
  UInt16 = 27,
  UInt32 = 28,
  UInt64 = 29,
};

/// Returns the size of one element in bytes.
[[nodiscard]] WICK_API std::int64_t element_size(DType dtype);

/// PyTorch's name for the dtype, such as "float32".
[[nodiscard]] WICK_API std::string_view to_string(DType dtype);
WICK_API std::ostream& operator<<(std::ostream& stream, DType dtype);

/// Returns the result dtype of an op on `a` and `b`, by PyTorch's type promotion rules. As there,
/// it is an error to mix uint16, uint32 or uint64 with any other dtype but a floating one.
[[nodiscard]] WICK_API DType promote_types(DType a, DType b);

[[nodiscard]] constexpr bool is_floating_point(DType dtype) {
  return (dtype >= DType::Float16 && dtype <= DType::Float64) || dtype == DType::BFloat16;
}

[[nodiscard]] constexpr bool is_complex(DType dtype) {
  return dtype >= DType::Complex32 && dtype <= DType::Complex128;
}

namespace detail {

// Matches std::complex by its members, because <complex> is slow to compile.
template <class T>
concept ComplexNumber = requires(const T& z) {
  { z.real() } -> std::same_as<typename T::value_type>;
  { z.imag() } -> std::same_as<typename T::value_type>;
};

template <class T>
concept HalfFloat = std::same_as<T, Float16> || std::same_as<T, BFloat16>;

}  // namespace detail

/// A C++ type with the same memory layout as one of the dtypes.
template <class T>
concept Element =
    std::same_as<T, bool> || std::same_as<T, std::uint8_t> ||
    (std::signed_integral<T> && sizeof(T) <= 8) ||
    (std::unsigned_integral<T> && sizeof(T) > 1 && sizeof(T) <= 8) || std::same_as<T, float> ||
    std::same_as<T, double> || detail::HalfFloat<T> ||
    (detail::ComplexNumber<T> && !std::integral<typename T::value_type> && sizeof(T) <= 16);

/// The dtype whose elements are `T`.
template <Element T>
[[nodiscard]] consteval DType dtype_of() {
  using enum DType;
  if (std::same_as<T, bool>) return Bool;
  if (std::same_as<T, std::uint8_t>) return UInt8;
  if (std::same_as<T, wick::Float16>) return Float16;
  if (std::same_as<T, wick::BFloat16>) return BFloat16;
  if (std::floating_point<T>) return sizeof(T) == 4 ? Float32 : Float64;
  if (std::unsigned_integral<T> && sizeof(T) == 2) return UInt16;
  if (std::unsigned_integral<T>) return sizeof(T) == 4 ? UInt32 : UInt64;
  const DType first = detail::ComplexNumber<T> ? Complex32 : Int8;
  const auto doublings = std::countr_zero(detail::ComplexNumber<T> ? sizeof(T) / 4 : sizeof(T));
  return static_cast<DType>(static_cast<int>(first) + doublings);
}

}  // namespace wick
