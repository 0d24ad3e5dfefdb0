#pragma once

#include <complex>

#include "base/convert.hpp"
#include "base/fail.hpp"

namespace wick {

/// Calls `visitor` with a zero of the dtype's element type.
template <class Visitor>
decltype(auto) visit_dtype(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    case DType::UInt8: return visitor(std::uint8_t{});
    case DType::Int8: return visitor(std::int8_t{});
    case DType::Int16: return visitor(std::int16_t{});
    case DType::Int32: return visitor(std::int32_t{});
    case DType::Int64: return visitor(std::int64_t{});
    case DType::Float16: return visitor(Float16{});
    case DType::Float32: return visitor(float{});
    case DType::Float64: return visitor(double{});
    case DType::Complex32: return visitor(Complex32{});
    case DType::Complex64: return visitor(std::complex<float>{});
    case DType::Complex128: return visitor(std::complex<double>{});
    case DType::Bool: return visitor(bool{});
    case DType::BFloat16: return visitor(BFloat16{});
    case DType::UInt16: return visitor(std::uint16_t{});
    case DType::UInt32: return visitor(std::uint32_t{});
    case DType::UInt64: return visitor(std::uint64_t{});
  }
  fail(ErrorKind::DType, "{} is not the code of a dtype", static_cast<int>(dtype));
}

}  // namespace wick
