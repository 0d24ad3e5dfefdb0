// Indexing
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The selected values, and their indices in the input.
struct ValuesIndices {
  Tensor values;
  Tensor indices;
};

struct RepeatInterleaveOptions {
  /// The sum of the repeats. Passing it avoids a synchronisation with the GPU.
  std::optional<std::int64_t> output_size = {};
};

/// Python's `x[...]`. Integers, slices, new axes and an ellipsis give a view. Index tensors and
/// masks give a copy, and a mask synchronises with the GPU.
WICK_VIEW(index) Tensor index(const Tensor& x, const std::vector<Index>& indices);

/// The slice at `index` along `dim`, with that dimension removed.
WICK_VIEW(select) Tensor select(const Tensor& x, std::int64_t dim, std::int64_t index);

/// The range of `length` elements along `dim` that begins at `start`.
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

/// All the slices along `dim`, each with that dimension removed.
WICK_VIEW(unbind) std::vector<Tensor> unbind(const Tensor& x, std::int64_t dim = 0);

/// A copy of the slices along `dim` that the 1-d `index` lists.
WICK_OP(index_select, keep)
Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index);

/// For `dim` 0, `result[i][j] = x[index[i][j]][j]`.
WICK_OP(gather, keep) Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index);

/// The elements of the flattened `x` that `index` lists, in the shape of `index`.
WICK_OP(take, keep)
Tensor take(const Tensor& x, const Tensor& index);

/// `gather`, with `x` and `indices` broadcast in every dimension but `dim`. With no `dim`, both are
/// flattened.
WICK_OP(take_along_dim, keep)
Tensor take_along_dim(const Tensor& x, const Tensor& indices, std::optional<std::int64_t> dim = {});

/// The elements where `mask` is true, as a 1-d tensor. It synchronises with the GPU.
WICK_OP(masked_select, keep)
Tensor masked_select(const Tensor& x, const Tensor& mask);

/// Repeats each slice along `dim` consecutively, or with no `dim` each element. `repeats` is one
/// count, or a tensor with a count for each.
WICK_OP(repeat_interleave, keep)
Tensor repeat_interleave(const Tensor& x, const Operand& repeats,
                         std::optional<std::int64_t> dim = {},
                         const RepeatInterleaveOptions& options = {});

/// Python's `start:end:step` along `dim`.
WICK_VIEW(slice)
Tensor slice(const Tensor& x, std::int64_t dim = 0, std::optional<std::int64_t> start = {},
             std::optional<std::int64_t> end = {}, std::int64_t step = 1);

/// The coordinates in `shape` of each flat index, as one tensor for each dimension.
WICK_OP(unravel_index, keep)
std::vector<Tensor> unravel_index(const Tensor& indices, const Shape& shape);

}  // namespace wick
