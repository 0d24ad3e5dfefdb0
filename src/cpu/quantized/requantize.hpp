// What the products share with the `Requantize` kernel, which they run as their last step.
#pragma once

#include "cpu/quantized/integer_routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// The arithmetic of a `Requantize` whose operands all have 8 bits. The addend may be absent.
Rescaling rescaling_of(const kernel::Requantize& requantize, DType y, DType x,
                       const kernel::View& addend);

/// The bytes of an operand, from its element `first` on. They are null if it is absent.
inline ByteRows byte_rows(const kernel::View& view, int64_t first, int64_t stride = 0) {
  if (!view.present) return {};
  return {view.as<std::uint8_t>() + first, sign_flip(view.dtype), stride};
}

}  // namespace wick::cpu
