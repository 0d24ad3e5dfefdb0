// Sorting and searching
#pragma once

#include <wick/ops/indexing.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct SortOptions {
  /// Puts the largest values first.
  bool descending = false;
  /// Ignored: every sort is stable.
  bool stable = false;
};

struct TopkOptions {
  /// Takes the largest elements. If it is false, it takes the smallest.
  bool largest = true;
  /// Ignored: the result is always sorted.
  bool sorted = true;
};

struct SearchSortedOptions {
  bool out_int32 = false;
  /// Gives the insertion point after any equal elements, not before them.
  bool right = false;
  /// The indices that sort the sequence, if it is not sorted itself.
  OptionalTensor sorter = {};
};

struct BucketizeOptions {
  bool out_int32 = false;
  /// Puts a value that equals a boundary into the bucket on its right.
  bool right = false;
};

struct IsInOptions {
  /// Ignored: the inputs may always have duplicates.
  bool assume_unique = false;
  /// Tests for absence instead.
  bool invert = false;
};

struct UniqueOptions {
  /// Also gives each element's position among the unique values.
  bool return_inverse = false;
  /// Also gives how often each value occurs.
  bool return_counts = false;
};

/// `inverse` and `counts` are undefined tensors unless the options ask for them.
struct UniqueValues {
  Tensor values;
  /// For each element of the input, its index in `values`.
  Tensor inverse;
  Tensor counts;
};

/// The values sorted along `dim`, and their original indices. NaN sorts as the largest value.
WICK_OP(sort, keep)
ValuesIndices sort(const Tensor& x, std::int64_t dim = -1, const SortOptions& options = {});

/// The indices of `sort`.
WICK_OP(argsort, keep)
Tensor argsort(const Tensor& x, std::int64_t dim = -1, const SortOptions& options = {});

/// The `k` largest values along `dim`, sorted, and their indices. Ties keep their original order.
WICK_OP(topk, keep)
ValuesIndices topk(const Tensor& x, std::int64_t k, std::int64_t dim = -1,
                   const TopkOptions& options = {});

/// The `k`th smallest value along `dim`, counted from 1, and its index.
WICK_OP(kthvalue, keep)
ValuesIndices kthvalue(const Tensor& x, std::int64_t k, std::int64_t dim = -1,
                       Flag keepdim = false);

/// The insertion point of each value in the last dimension of `sorted_sequence`. The sequence is
/// 1-d, or has the same leading dimensions as `values`.
WICK_OP(searchsorted, keep)
Tensor searchsorted(const Tensor& sorted_sequence, const Operand& values,
                    const SearchSortedOptions& options = {});

/// The index of each element's bucket, among the sorted, 1-d `boundaries`.
WICK_OP(bucketize, keep)
Tensor bucketize(const Tensor& x, const Tensor& boundaries, const BucketizeOptions& options = {});

/// Whether each of `elements` is among `test_elements`.
WICK_OP(isin, keep)
Tensor isin(const Operand& elements, const Operand& test_elements, const IsInOptions& options = {});

/// The indices of the nonzero elements, with one row for each. It synchronises with the GPU.
WICK_OP(nonzero, keep)
Tensor nonzero(const Tensor& x);

/// The result of `nonzero` as one index tensor for each dimension, which can index `x`.
WICK_OP(nonzero_as_tuple, keep)
std::vector<Tensor> nonzero_as_tuple(const Tensor& x);

/// NumPy's name for `nonzero`.
WICK_OP(argwhere, keep)
Tensor argwhere(const Tensor& x);

/// The distinct elements, sorted, or the distinct slices along `dim`. It synchronises with the GPU.
WICK_OP(unique, keep)
UniqueValues unique(const Tensor& x, std::optional<std::int64_t> dim = {},
                    const UniqueOptions& options = {});

/// Removes consecutive duplicates of elements, or of slices along `dim`. It synchronises with the
/// GPU.
WICK_OP(unique_consecutive, keep)
UniqueValues unique_consecutive(const Tensor& x, std::optional<std::int64_t> dim = {},
                                const UniqueOptions& options = {});

/// PyTorch reads this bool as `sorted`, and it would be a dimension here. Leave it out.
template <std::same_as<bool> Bool>
UniqueValues unique(const Tensor& x, Bool sorted) = delete;
/// libtorch reads this bool as `return_inverse`, and it would be a dimension here. Use the option.
template <std::same_as<bool> Bool>
UniqueValues unique_consecutive(const Tensor& x, Bool return_inverse) = delete;
/// libtorch reads this bool as `stable`, and it would be a dimension here. Every sort is stable.
template <std::same_as<bool> Bool>
Tensor argsort(const Tensor& x, Bool stable) = delete;

}  // namespace wick
