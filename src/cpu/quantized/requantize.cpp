// Affine quantization, dequantization, and the sum of two quantized tensors, in one pass each.
#include "cpu/quantized/requantize.hpp"

#include <cmath>

#include "cpu/families.hpp"
#include "cpu/parallel.hpp"
#include "cpu/quantized/routines.hpp"

namespace wick::cpu {
namespace {

std::int32_t unsigned_zero_point(kernel::Grid grid, DType dtype) {
  return grid.zero_point + sign_flip(dtype);
}

/// The levels of y that the clamp leaves, counted from the zero point.
LevelRange steps_allowed(const kernel::Requantize& requantize, DType dtype) {
  const auto zero_point = static_cast<float>(unsigned_zero_point(requantize.y, dtype));
  const auto step_of = [&](float bound) {
    return std::clamp(std::nearbyint(bound / requantize.y.scale), -zero_point, 255 - zero_point);
  };
  return {step_of(requantize.lowest), step_of(requantize.highest)};
}

}  // namespace

Rescaling rescaling_of(const kernel::Requantize& requantize, DType y, DType x, const View& addend) {
  const auto zero_point = [](kernel::Grid grid, DType dtype) {
    return static_cast<float>(unsigned_zero_point(grid, dtype));
  };
  const float x_factor = requantize.x.scale / requantize.y.scale;
  const float addend_factor = addend.present ? requantize.addend.scale / requantize.y.scale : 0;
  const std::uint32_t odd_part = static_cast<std::uint32_t>(requantize.y.zero_point) % 2;
  const float centre = zero_point(requantize.y, y) - static_cast<float>(odd_part);
  const LevelRange steps = steps_allowed(requantize, y);
  return {x_factor,
          addend_factor,
          centre - (x_factor * zero_point(requantize.x, x) +
                    addend_factor * zero_point(requantize.addend, addend.dtype)),
          {centre + steps.lowest, centre + steps.highest},
          odd_part};
}

void run(const kernel::Requantize& requantize, const Operands& operands) {
  const IntegerKernel& kernel = quantized_routines().integers;
  const View& y = operands.out();
  const View& x = operands.in();
  const View& addend = operands.in(1);
  parallel_runs(y.count, 1, [&](int64_t first, int64_t count) {
    if (x.dtype == DType::Float32) {
      kernel.quantize(byte_rows(y, first), x.as<float>() + first, count, requantize.y.scale,
                      unsigned_zero_point(requantize.y, y.dtype),
                      steps_allowed(requantize, y.dtype));
    } else if (y.dtype == DType::Float32) {
      kernel.dequantize(y.as<float>() + first, byte_rows(x, first), count, requantize.x.scale,
                        unsigned_zero_point(requantize.x, x.dtype));
    } else {
      kernel.rescale(byte_rows(y, first), byte_rows(x, first), byte_rows(addend, first), 1, count,
                     rescaling_of(requantize, y.dtype, x.dtype, addend));
    }
  });
}

}  // namespace wick::cpu
