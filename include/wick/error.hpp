#pragma once

#include <wick/api.hpp>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace wick {

/// The category of an error. C and Go use the same values.
enum class ErrorKind : std::uint8_t {
  Shape = 1,
  DType = 2,
  Device = 3,
  Value = 4,
  Index = 5,
  Autograd = 6,
  Memory = 7,
  Io = 8,
  Format = 9,
  Freed = 10,
  Cancelled = 11,
};

/// The library's only exception type. Its message names the op and the offending values.
class WICK_API Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const noexcept { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace wick
