// What the engine knows about dtypes, beyond the public header.
#pragma once

#include <wick/dtype.hpp>
#include <wick/scalar.hpp>

#include <cstdint>

namespace wick {

/// The kinds of dtype, in the order of type promotion.
enum class Category : std::uint8_t { Bool, Integer, Float, Complex };

constexpr Category category(DType dtype) {
  if (dtype == DType::Bool) return Category::Bool;
  if (is_floating_point(dtype)) return Category::Float;
  return is_complex(dtype) ? Category::Complex : Category::Integer;
}

/// Floating or complex: the dtypes that can have a gradient.
constexpr bool is_inexact(DType dtype) { return category(dtype) >= Category::Float; }

/// The dtype in which sums and products of `dtype` are accumulated.
constexpr DType accumulator_dtype(DType dtype) {
  if (dtype == DType::Float16 || dtype == DType::BFloat16) return DType::Float32;
  if (dtype == DType::Complex32) return DType::Complex64;
  return is_inexact(dtype) ? dtype : DType::Int64;
}

/// The dtype of a complex dtype's parts. Others stay as they are.
constexpr DType real_dtype(DType dtype) {
  if (dtype == DType::Complex32) return DType::Float16;
  if (dtype == DType::Complex64) return DType::Float32;
  return dtype == DType::Complex128 ? DType::Float64 : dtype;
}

/// The narrowest complex dtype whose parts hold the floating `dtype`.
constexpr DType complex_dtype(DType dtype) {
  if (dtype == DType::Float16) return DType::Complex32;
  return dtype == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

/// The dtype of a tensor made from `number` alone.
constexpr DType default_dtype(const Scalar& number) {
  if (number.dtype() == DType::Float64) return DType::Float32;
  return number.dtype() == DType::Complex128 ? DType::Complex64 : number.dtype();
}

/// The bits of precision in a floating dtype, the implicit one included.
constexpr int significand_bits(DType dtype) {
  if (dtype == DType::BFloat16) return 8;
  if (dtype == DType::Float16) return 11;
  return dtype == DType::Float32 ? 24 : 53;
}

Scalar negated(const Scalar& number);

/// (end - start) / steps, as a float or a complex number.
Scalar step_between(const Scalar& start, const Scalar& end, std::int64_t steps);

/// Throws unless `number` is within the range of `dtype`.
void check_fits(const Scalar& number, DType dtype);

/// Writes `number` as one element of `dtype`. Integers wrap, and floats round.
void store_scalar(void* element, DType dtype, const Scalar& number);

}  // namespace wick
