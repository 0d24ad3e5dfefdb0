#pragma once

#include <wick/dtype.hpp>

#include <array>
#include <optional>
#include <string>

namespace wick::onnx {

/// None for one of ONNX's codes that Wick has no dtype for.
inline std::optional<DType> dtype_from(std::int64_t code) {
  using enum DType;
  constexpr std::array<std::optional<DType>, 17> kDTypes{{{},
                                                          Float32,
                                                          UInt8,
                                                          Int8,
                                                          UInt16,
                                                          Int16,
                                                          Int32,
                                                          Int64,
                                                          {},
                                                          Bool,
                                                          DType::Float16,
                                                          Float64,
                                                          UInt32,
                                                          UInt64,
                                                          Complex64,
                                                          Complex128,
                                                          DType::BFloat16}};
  return code >= 0 && code < std::ssize(kDTypes) ? kDTypes[code] : std::nullopt;
}

/// What an error calls such a code.
inline std::string unsupported_dtype(std::int64_t code) {
  const auto named = [](const char* name) { return std::string("the dtype ") + name; };
  if (code == 8) return named("string");
  if (code >= 17 && code <= 26) return "dtypes of 8-bit floats or of fewer bits";
  return named("number ") + std::to_string(code);
}

}  // namespace wick::onnx
