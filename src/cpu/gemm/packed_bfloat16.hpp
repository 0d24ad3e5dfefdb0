// AVX-512 multiplies bfloat16 two at a time, along the depth. With each pair taken as one 32-bit
// element, such a product is blocked and packed just as one of floats is.
#pragma once

#include <optional>

#include "cpu/allocator.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// Whether a `Gemm` takes its a and b as `PackedBFloat16`.
bool uses_packed_bfloat16(const kernel::Operands& operands);

/// A batch of bfloat16 matrices as one of pairs: where it lies if it can, and otherwise a copy.
class PackedBFloat16 {
 public:
  /// `depth` is the summed dimension, -1 or -2.
  PackedBFloat16(const kernel::View& matrices, int64_t depth);

  [[nodiscard]] const kernel::View& view() const { return view_; }

 private:
  void copy(const kernel::View& matrices, int64_t along);

  Shape sizes_;
  Shape strides_;
  std::optional<Buffer<std::uint32_t>> copy_;
  kernel::View view_;
};

}  // namespace wick::cpu
