// ONNX's element types, and the dtypes that hold them.
#pragma once

#include <wick/tensor.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace wick::onnx {

/// These have ONNX's own codes.
enum class ElementType : std::uint8_t {
  Undefined,
  Float32,
  UInt8,
  Int8,
  UInt16,
  Int16,
  Int32,
  Int64,
  String,
  Bool,
  Float16,
  Float64,
  UInt32,
  UInt64,
  Complex64,
  Complex128,
  BFloat16,
  Float8E4M3FN,
  Float8E4M3FNUZ,
  Float8E5M2,
  Float8E5M2FNUZ,
  UInt4,
  Int4,
  Float4E2M1,
  Float8E8M0,
  UInt2,
  Int2,
  Float6E2M3,
  Float6E3M2
};

/// Undefined for a code that Wick does not know.
constexpr ElementType element_type_from(std::int64_t code) {
  const bool known = code >= 0 && code <= static_cast<std::int64_t>(ElementType::Float6E3M2);
  return known ? static_cast<ElementType>(code) : ElementType::Undefined;
}
ElementType element_type_of(DType dtype);
/// The type of that name in onnx.proto, such as "FLOAT", or else Undefined.
ElementType element_type_named(std::string_view name);

/// Whether it has no dtype of its own: a float of 8 bits or fewer, or an integer of under 8.
constexpr bool is_narrow(ElementType type) { return type >= ElementType::Float8E4M3FN; }

/// The dtype that holds a type: int64 for the codes of strings, float32 for a narrow float, and
/// int8 or uint8 for a narrow integer. There is none for Undefined.
std::optional<DType> dtype_from(ElementType type);
inline std::optional<DType> dtype_from(std::int64_t code) {
  return dtype_from(element_type_from(code));
}

/// The bits that one element takes in a file.
int stored_bits(ElementType type);

/// The least and the greatest value of an integer type of up to 32 bits.
std::pair<std::int64_t, std::int64_t> integer_range(ElementType type);

/// What an error calls a code that has no dtype.
inline std::string unsupported_dtype(std::int64_t code) {
  return "the dtype number " + std::to_string(code);
}

}  // namespace wick::onnx
