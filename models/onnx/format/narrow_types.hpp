// The types that have no dtype. Their values are held exactly, in a wider one.
#pragma once

#include <span>

#include "models/onnx/format/element_types.hpp"

namespace wick::onnx {

/// Unpacks a narrow type's elements, which fill each byte from its lowest bit. `packed` must have
/// them all.
Tensor widen(std::span<const std::byte> packed, const Shape& shape, ElementType type);

/// The attributes of Cast.
struct Narrowing {
  /// Whether a float8 that is out of range becomes the largest one, rather than NaN or infinity.
  bool saturate = true;
  /// "up", "down" or "nearest". It concerns only E8M0: other floats round to nearest, ties to even.
  std::string_view round_mode = "up";
};

/// Rounds `x` to the values of a narrow type, in the dtype that holds it. Integers wrap around.
Tensor narrowed(const Tensor& x, ElementType type, const Narrowing& how = {});

}  // namespace wick::onnx
