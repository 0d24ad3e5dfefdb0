// Indexing
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// Python's `x[...]` with positions, slices, new axes and an ellipsis.
WICK_VIEW(index) Tensor index(const Tensor& x, const std::vector<Index>& indices);

/// One position along `dim`, which goes away.
WICK_VIEW(select) Tensor select(const Tensor& x, std::int64_t dim, std::int64_t index);

/// `length` positions along `dim`, from `start`.
WICK_VIEW(narrow)
Tensor narrow(const Tensor& x, std::int64_t dim, std::int64_t start, std::int64_t length);

/// Pieces of `split_size` along `dim`. The last may be shorter.
WICK_VIEW(split)
std::vector<Tensor> split(const Tensor& x, std::int64_t split_size, std::int64_t dim = 0);

/// Cuts `x` along `dim` into views of these sizes.
WICK_VIEW(split_with_sizes)
std::vector<Tensor> split_with_sizes(const Tensor& x, const Shape& split_sizes,
                                     std::int64_t dim = 0);

/// At most `chunks` pieces of equal size along `dim`. The last may be shorter.
WICK_VIEW(chunk)
std::vector<Tensor> chunk(const Tensor& x, std::int64_t chunks, std::int64_t dim = 0);

/// Each position along `dim`.
WICK_VIEW(unbind) std::vector<Tensor> unbind(const Tensor& x, std::int64_t dim = 0);

/// A copy of the positions along `dim` that the 1-d `index` lists.
WICK_OP(index_select, keep)
Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index);

/// For `dim` 0, `result[i][j] = x[index[i][j]][j]`.
WICK_OP(gather, keep) Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index);

/// For `dim` 0, a copy of `x` with `src[i][j]` added at `[index[i][j]][j]`, in a fixed order.
WICK_OP(scatter_add, gpu_promote)
Tensor scatter_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src);
WICK_IN_PLACE(scatter_add_)
Tensor scatter_add_(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& src);

}  // namespace wick
