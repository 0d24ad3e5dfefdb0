#pragma once

#include <wick/api.hpp>
#include <wick/dtype.hpp>

#include <concepts>
#include <cstdint>
#include <string>

namespace wick {

/// A plain number given to an op: a bool, an integer, a float or a complex number.
class WICK_API Scalar {
 public:
  template <std::integral T>
  constexpr Scalar(T value)
      : dtype_(std::same_as<T, bool> ? DType::Bool : DType::Int64),
        integer_(static_cast<std::int64_t>(+value)),
        real_(static_cast<double>(value)) {
    if (std::unsigned_integral<T> && integer_ < 0) reject_beyond_int64();
  }

  template <class T>
    requires std::floating_point<T> || detail::HalfFloat<T>
  constexpr Scalar(T value) : dtype_(DType::Float64), real_(static_cast<double>(value)) {}

  template <detail::ComplexNumber T>
  constexpr Scalar(T value) : dtype_(DType::Complex128), real_(value.real()), imag_(value.imag()) {}

  /// The widest dtype of the number's kind: `Bool`, `Int64`, `Float64` or `Complex128`.
  [[nodiscard]] constexpr DType dtype() const { return dtype_; }

  /// The exact value of a bool or an integer, and 0 for the other kinds.
  [[nodiscard]] constexpr std::int64_t integer() const { return integer_; }
  [[nodiscard]] constexpr double real() const { return real_; }
  [[nodiscard]] constexpr double imag() const { return imag_; }

 private:
  [[noreturn]] void reject_beyond_int64() const;

  DType dtype_;
  std::int64_t integer_ = 0;
  double real_;
  double imag_ = 0;
};

[[nodiscard]] WICK_API std::string to_string(const Scalar& scalar);

}  // namespace wick
