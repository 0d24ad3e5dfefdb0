// Operands for AVX-512's bfloat16 dot product, `vdpbf16ps`, which multiplies two pairs of bfloat16
// and adds both products to a float32. Each pair of neighbours along K is treated as one 32-bit
// element, so the float32 GEMM's blocking and packing apply unchanged, with half the K.
#pragma once

#include <optional>

#include "cpu/allocator.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

/// Whether a `Gemm` takes its A and B as `PackedBFloat16`.
bool uses_packed_bfloat16(const kernel::Operands& operands);

/// A batch of bfloat16 matrices, viewed as matrices of pairs. The view uses the original memory if
/// each pair is already adjacent and aligned, and a copy otherwise.
class PackedBFloat16 {
 public:
  /// `depth` says which dimension is K: -1 for A, and -2 for B.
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
