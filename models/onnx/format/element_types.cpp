#include "models/onnx/format/element_types.hpp"

#include <algorithm>
#include <array>

namespace wick::onnx {
namespace {

struct TypeRow {
  std::string_view name;
  DType dtype;
  int bits;
};

/// In the order of the codes, from 1.
constexpr std::array<TypeRow, 28> kTypeRows{{
    {"FLOAT", DType::Float32, 32},
    {"UINT8", DType::UInt8, 8},
    {"INT8", DType::Int8, 8},
    {"UINT16", DType::UInt16, 16},
    {"INT16", DType::Int16, 16},
    {"INT32", DType::Int32, 32},
    {"INT64", DType::Int64, 64},
    {"STRING", DType::Int64, 64},
    {"BOOL", DType::Bool, 8},
    {"FLOAT16", DType::Float16, 16},
    {"DOUBLE", DType::Float64, 64},
    {"UINT32", DType::UInt32, 32},
    {"UINT64", DType::UInt64, 64},
    {"COMPLEX64", DType::Complex64, 64},
    {"COMPLEX128", DType::Complex128, 128},
    {"BFLOAT16", DType::BFloat16, 16},
    {"FLOAT8E4M3FN", DType::Float32, 8},
    {"FLOAT8E4M3FNUZ", DType::Float32, 8},
    {"FLOAT8E5M2", DType::Float32, 8},
    {"FLOAT8E5M2FNUZ", DType::Float32, 8},
    {"UINT4", DType::UInt8, 4},
    {"INT4", DType::Int8, 4},
    {"FLOAT4E2M1", DType::Float32, 4},
    {"FLOAT8E8M0", DType::Float32, 8},
    {"UINT2", DType::UInt8, 2},
    {"INT2", DType::Int8, 2},
    {"FLOAT6E2M3", DType::Float32, 6},
    {"FLOAT6E3M2", DType::Float32, 6},
}};

const TypeRow& row_of(ElementType type) { return kTypeRows.at(static_cast<std::size_t>(type) - 1); }

template <class T>
ElementType first_type_with(T TypeRow::* member, T value) {
  const auto place = std::ranges::find(kTypeRows, value, member) - kTypeRows.begin();
  return element_type_from(place + 1);
}

}  // namespace

ElementType element_type_of(DType dtype) { return first_type_with(&TypeRow::dtype, dtype); }

ElementType element_type_named(std::string_view name) {
  return first_type_with(&TypeRow::name, name);
}

std::optional<DType> dtype_from(ElementType type) {
  return type == ElementType::Undefined ? std::nullopt : std::optional(row_of(type).dtype);
}

int stored_bits(ElementType type) { return row_of(type).bits; }

std::pair<std::int64_t, std::int64_t> integer_range(ElementType type) {
  const std::int64_t count = std::int64_t{1} << std::min(stored_bits(type), 32);
  const std::int64_t least = row_of(type).name.starts_with("INT") ? -count / 2 : 0;
  return {least, least + count - 1};
}

}  // namespace wick::onnx
