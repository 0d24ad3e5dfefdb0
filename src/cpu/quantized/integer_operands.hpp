// The operands of an `IntegerProduct`, as one GEMM for each matrix of a batch or each group of a
// convolution. A row of a convolution's A is one patch, in the order (row, column, channel).
#pragma once

#include <vector>

#include "cpu/pack_cache.hpp"
#include "cpu/quantized/integer_routines.hpp"
#include "kernel/kernels.hpp"

namespace wick::cpu {

class IntegerOperands {
 public:
  IntegerOperands(const kernel::IntegerProduct& product, const kernel::Operands& operands);

  /// Copies the rows of A from `first` on. Taps in the padding get A's zero point.
  void gather(std::uint8_t* to, int64_t stride, int64_t matrix, int64_t first, int64_t count) const;
  /// Lists the input pixel under each tap of those rows' patches, or `outside`.
  void list_sources(const std::uint8_t** to, int64_t first, int64_t count,
                    const std::uint8_t* outside) const;
  /// Row 0 of a matrix of A, or null if its rows are not in memory as they are.
  [[nodiscard]] const std::uint8_t* rows_in_place(int64_t matrix) const;
  [[nodiscard]] int64_t stride_in_place() const;

  /// B as int8 panels, [matrices, panels, words, width, depth], padded with zeros. The int32 sum of
  /// each of the panels' columns comes after them all.
  [[nodiscard]] Pack packed_panels(const IntegerKernel& kernel) const;
  /// A depthwise filter as int32 [taps + 1, channels], less the zero points. The last row has the
  /// sums of the others.
  [[nodiscard]] Pack packed_filter(const std::vector<std::int32_t>& zero_points) const;

  const kernel::IntegerProduct& product;
  const kernel::View& a;
  const kernel::View& b;
  /// M, N and K of each GEMM.
  int64_t rows;
  int64_t columns;
  int64_t depth;
  int64_t matrices;

 private:
  /// Calls `visit` with each row's image, and the top and left of its patch.
  template <class Visit>
  void for_each_patch(int64_t first, int64_t count, const Visit& visit) const;
  /// Where each of K's elements is in a column of B.
  [[nodiscard]] std::vector<int64_t> depth_offsets() const;
  [[nodiscard]] Pack packed(bool may_cache, const Shape& tag, int64_t bytes,
                            const std::function<void(std::byte*)>& fill) const;

  const kernel::View& y_;
};

}  // namespace wick::cpu
