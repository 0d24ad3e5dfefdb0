// Scatter and indexed writes
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// How `scatter_reduce` combines values that have the same index.
enum class ScatterReduction : std::uint8_t { Sum = 0, Prod = 1, Mean = 2, Amax = 3, Amin = 4 };

struct ScatterReduceOptions {
  /// Whether an element's original value is included in its reduction.
  bool include_self = true;
};

struct IndexAddOptions {
  /// The source is multiplied by this.
  Scalar alpha = 1;
};

struct IndexPutOptions {
  /// Adds the values to the existing elements, instead of replacing them.
  bool accumulate = false;
};

/// For `dim` 0, a copy of `x` with `src[i][j]` at `[index[i][j]][j]`. If an index repeats, the last
/// write wins.
WICK_OP(scatter, keep)
Tensor scatter(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& src);
WICK_IN_PLACE(scatter_)
Tensor scatter_(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& src);

/// For `dim` 0, a copy of `x` with `src[i][j]` added at `[index[i][j]][j]`. It is deterministic.
WICK_OP(scatter_add, gpu_promote)
Tensor scatter_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src);
WICK_IN_PLACE(scatter_add_)
Tensor scatter_add_(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src);

/// `scatter`, but values that have the same index are combined by `reduce`. It is deterministic.
WICK_OP(scatter_reduce, keep)
Tensor scatter_reduce(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& src,
                      ScatterReduction reduce, const ScatterReduceOptions& options = {});
WICK_IN_PLACE(scatter_reduce_)
Tensor scatter_reduce_(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& src,
                       ScatterReduction reduce, const ScatterReduceOptions& options = {});

/// A copy of `x` with the slices of `source` added at the positions along `dim` that `index` lists.
WICK_OP(index_add, keep)
Tensor index_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                 const IndexAddOptions& options = {});
WICK_IN_PLACE(index_add_)
Tensor index_add_(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                  const IndexAddOptions& options = {});

/// A copy of `x` with the slices of `source` at the positions along `dim` that `index` lists.
WICK_OP(index_copy, keep)
Tensor index_copy(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source);
WICK_IN_PLACE(index_copy_)
Tensor index_copy_(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source);

/// A copy of `x` with `value` at the positions along `dim` that `index` lists.
WICK_OP(index_fill, keep)
Tensor index_fill(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& value);
WICK_IN_PLACE(index_fill_)
Tensor index_fill_(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& value);

/// A copy of `x` after Python's `x[indices] = values`. It takes the same indices as `index`.
WICK_OP(index_put, keep)
Tensor index_put(const Tensor& x, const std::vector<Index>& indices, const Operand& values,
                 const IndexPutOptions& options = {});
WICK_IN_PLACE(index_put_)
Tensor index_put_(const Tensor& x, const std::vector<Index>& indices, const Operand& values,
                  const IndexPutOptions& options = {});

/// A copy of `x` with the elements of `source`, one after another, where `mask` is true.
WICK_OP(masked_scatter, keep)
Tensor masked_scatter(const Tensor& x, const Tensor& mask, const Tensor& source);
WICK_IN_PLACE(masked_scatter_)
Tensor masked_scatter_(const Tensor& x, const Tensor& mask, const Tensor& source);

/// `index_add`, but slices that have the same index are combined by `reduce`.
WICK_OP(index_reduce, keep)
Tensor index_reduce(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                    ScatterReduction reduce, const ScatterReduceOptions& options = {});
WICK_IN_PLACE(index_reduce_)
Tensor index_reduce_(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                     ScatterReduction reduce, const ScatterReduceOptions& options = {});

/// A copy of `x` with the elements of `source` at the flat positions that `index` lists.
WICK_OP(put, keep)
Tensor put(const Tensor& x, const Tensor& index, const Tensor& source,
           const IndexPutOptions& options = {});
WICK_IN_PLACE(put_)
Tensor put_(const Tensor& x, const Tensor& index, const Tensor& source,
            const IndexPutOptions& options = {});

/// A copy of `x` with `src` in the place of its `select`.
WICK_OP(select_scatter, keep)
Tensor select_scatter(const Tensor& x, const Tensor& src, std::int64_t dim, std::int64_t index);

/// A copy of `x` with `src` in the place of its `slice`.
WICK_OP(slice_scatter, keep)
Tensor slice_scatter(const Tensor& x, const Tensor& src, std::int64_t dim = 0,
                     std::optional<std::int64_t> start = {}, std::optional<std::int64_t> end = {},
                     std::int64_t step = 1);

/// A copy of `x` with `src` in the place of its `diagonal`.
WICK_OP(diagonal_scatter, keep)
Tensor diagonal_scatter(const Tensor& x, const Tensor& src, std::int64_t offset = 0,
                        std::int64_t dim1 = 0, std::int64_t dim2 = 1);

}  // namespace wick
