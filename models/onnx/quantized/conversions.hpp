// Conversions between real numbers and the levels of ONNX's linear quantization.
#pragma once

#include "models/onnx/operators/axes.hpp"
#include "ops/affine.hpp"

namespace wick::onnx {

/// A level q stands for scale * (q - zero_point). The defaults are 1 and 0.
struct Scaling {
  OptionalTensor scale = {};
  OptionalTensor zero_point = {};
  /// The axis along which they vary, unless they have one element.
  int64_t axis = 1;
  /// If not 0, they have the tensor's rank, and each serves this many places along the axis.
  int64_t block_size = 0;
};

using affine::has_8_bits;

/// An optional input on the CPU, where the integer kernels run.
inline OptionalTensor on_cpu(const Call& c, std::size_t input) {
  if (!c.has(input)) return {};
  const Tensor& x = c.given(input);
  return x.device().is_cpu() ? x : x.to(Device::cpu());
}

/// The grid of levels of that dtype, if the integer kernels can take it.
std::optional<affine::Grid> grid_of(const Scaling& scaling, DType dtype);

/// `saturate` concerns only float8.
Tensor quantized(const Tensor& x, const Scaling& scaling, ElementType type, bool saturate = true);
Tensor dequantized(const Tensor& levels, const Scaling& scaling, DType dtype = DType::Float32);

/// Rounds `x` to uint8, on the grid that spans its range and 0.
std::pair<Tensor, Scaling> dynamically_quantized(const Tensor& x);

/// Splits each byte along the last axis into levels of 2, 4 or 8 bits, the lowest bits first.
Tensor unpacked_levels(const Tensor& bytes, int64_t bits);

/// The inputs of FusedRequantize. Each scale is followed by its zero point.
enum RequantizeInput : std::uint8_t {
  kTerm,
  kTermScale,
  kTermZeroPoint,
  kSecondTerm,
  kSecondTermScale,
  kSecondTermZeroPoint,
  kTotalScale,
  kTotalZeroPoint,
  kRequantizeInputs
};

/// Reads the last step of a fused node: an addend, the attributes `lowest` and `highest`, and the
/// grid of the result. Fusion has checked the grids.
affine::Requantization requantization_of(const Call& c, std::size_t addend,
                                         std::size_t addend_scale, std::size_t result_scale);

}  // namespace wick::onnx
