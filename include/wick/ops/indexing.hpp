// Indexing
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// Chosen elements, and where each stands in the input.
struct ValuesIndices {
  Tensor values;
  Tensor indices;
};

struct RepeatInterleaveOptions {
  /// The sum of the repeats. Giving it saves a wait for the device.
  std::optional<std::int64_t> output_size = {};
};

/// Python's `x[...]`. Positions, slices, new axes and an ellipsis give a view. Tensors of positions
/// and masks give a copy, and a mask waits for the device.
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

/// The elements of the flattened `x` that `index` lists, in the shape of `index`.
WICK_OP(take, keep)
Tensor take(const Tensor& x, const Tensor& index);

/// `gather`, with `x` and `indices` broadcast off `dim`. With no `dim`, both are flattened.
WICK_OP(take_along_dim, keep)
Tensor take_along_dim(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> dim = {});

/// The elements where `mask` is true, in one dimension. It waits for the device.
WICK_OP(masked_select, keep)
Tensor masked_select(const Tensor& x, const Tensor& mask);

/// Each position along `dim`, or each element, `repeats` times in a row. A tensor gives a count for
/// each.
WICK_OP(repeat_interleave, keep)
Tensor repeat_interleave(const Tensor& x, const Operand& repeats,
                         std::optional<std::int64_t> dim = {},
                         const RepeatInterleaveOptions& options = {});

}  // namespace wick
