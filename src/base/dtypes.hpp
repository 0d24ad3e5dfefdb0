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

/// The dtypes that PyTorch supports only in part, and promotes only with floats.
constexpr bool is_wide_unsigned(DType dtype) {
  return dtype >= DType::UInt16 && dtype <= DType::UInt64;
}

constexpr bool is_unsigned(DType dtype) { return dtype == DType::UInt8 || is_wide_unsigned(dtype); }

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

/// The least or the greatest value of an integer dtype, or of bool. Kernels compute with uint64 as
/// int64, so its greatest value is given as -1, which has the same bits.
constexpr std::int64_t integer_limit(DType dtype, bool greatest) {
  switch (dtype) {
    case DType::Bool: return greatest ? 1 : 0;
    case DType::UInt8: return greatest ? UINT8_MAX : 0;
    case DType::UInt16: return greatest ? UINT16_MAX : 0;
    case DType::UInt32: return greatest ? UINT32_MAX : 0;
    case DType::UInt64: return greatest ? -1 : 0;
    case DType::Int8: return greatest ? INT8_MAX : INT8_MIN;
    case DType::Int16: return greatest ? INT16_MAX : INT16_MIN;
    case DType::Int32: return greatest ? INT32_MAX : INT32_MIN;
    default: return greatest ? INT64_MAX : INT64_MIN;
  }
}

Scalar negated(const Scalar& number);

/// (end - start) / steps, as a float or a complex number.
Scalar step_between(const Scalar& start, const Scalar& end, std::int64_t steps);

/// Throws unless `number` is within the range of `dtype`.
void check_fits(const Scalar& number, DType dtype);

/// Writes `number` as one element of `dtype`. Integers wrap, and floats round.
void store_scalar(void* element, DType dtype, const Scalar& number);

}  // namespace wick
