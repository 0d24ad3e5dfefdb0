// Weighted sums of some positions along a dimension, which is what resampling and embedding bags
// compute. They are products of a sparse matrix and a dense one.
#pragma once

#include "ops/op.hpp"

namespace wick {

/// A position that is left out of its sum.
constexpr int64_t kAbsentPosition = kernel::SparseProduct::kAbsent;

/// Where the entries of a batch of sparse matrices are. All are int64, and sorted by row.
struct SparsePattern {
  /// [batch, rows + 1]: the first entry of each row, and then the end of the last.
  Tensor starts;
  /// Both are [batch, entries].
  Tensor rows;
  Tensor columns;
};

/// The pattern in which every row has the same number of entries: `columns` is [batch, rows, taps].
SparsePattern pattern_of_taps(const Tensor& columns);

/// Takes x[batch, outer, length, inner] to [batch, outer, rows, inner], with weights[batch,
/// entries] of the same floating dtype.
Tensor sparse_product(const Tensor& x, const SparsePattern& pattern, const Tensor& weights);

}  // namespace wick
